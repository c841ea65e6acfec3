"""Runs the shell commands of a page of the manual."""

import os
import pathlib
import re
import subprocess
import sys

# A line, with the text that it takes up to EOF.
_COMMAND = re.compile(r"^.*<<'?EOF'?\n(?s:.*?)^EOF$|^.+$", re.M)


def replay(page, user, directory, **variables):
    """Return each command's output. Its comment says if it is to exit with 1."""
    environment = user.environment | {
        'PATH': f'{pathlib.Path(sys.executable).parent}:/usr/bin:/bin',
        'PYTHONPATH': os.environ.get('PYTHONPATH', ''),
        'HOME': str(directory),
        **variables,
    }
    outputs = []
    for command in _COMMAND.findall(''.join(re.findall('```sh\n(.*?)```', page, re.S))):
        result = subprocess.run(
            ['sh', '-c', command],
            cwd=directory,
            env=environment,
            capture_output=True,
            text=True,
        )
        outputs.append(result.stdout + result.stderr)
        assert result.returncode == ('# exits with 1' in command), (
            f'{command}\n{outputs[-1]}'
        )
    return outputs
