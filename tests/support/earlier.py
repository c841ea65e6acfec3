"""Run the sandbox on an earlier commit of ours."""

import contextlib
import json
import os
import re
import subprocess
import sys
from unittest import mock

from tests.support import REPOSITORY


def install(commit, home):
    """Return a directory in ``home`` with the commit installed in it."""
    source, installed = home / 'source.tar', home / 'installed'
    archive = ['git', 'archive', '--prefix=source/', '-o', source, commit]
    subprocess.run(archive, cwd=REPOSITORY, check=True)
    pip = [sys.executable, '-m', 'pip', 'install', '--quiet', '--no-deps']
    subprocess.run(
        [*pip, '--target', installed, source],
        env={**os.environ, 'PBR_VERSION': '0.0.0'},
        check=True,
    )
    return installed


@contextlib.contextmanager
def in_place(sandbox, installed):
    """Have the processes that start meanwhile load the code in ``installed``."""
    heat_conf, paste = sandbox.config_file('heat'), sandbox.etc / 'api-paste.ini'
    todays = {
        path: path.read_text() for path in (heat_conf, paste, sandbox.settings_file)
    }
    plugins = f'{REPOSITORY}/heat_plugins', f'{installed}/heat_plugins'
    try:
        heat_conf.write_text(todays[heat_conf].replace(*plugins))
        # The first release has no metrics and no metadata filter.
        paste.write_text(re.sub('/metrics.*\n| ec2_tags_metadata', '', todays[paste]))
        # The first release's sandbox refuses a setting that it does not know.
        settings = json.loads(todays[sandbox.settings_file])
        del settings['has_dashboard'], settings['has_agent']
        sandbox.settings_file.write_text(json.dumps(settings))
        with mock.patch.dict(os.environ, PYTHONPATH=str(installed)):
            yield
    finally:
        for path, text in todays.items():
            path.write_text(text)
