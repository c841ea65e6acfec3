"""Stock Horizon with the plugin, in Chromium.

Set NOVA_TAGS_SCREENSHOTS to a directory to keep a picture of every screen.
"""

import fcntl
import re
import shutil

import pytest
from playwright import sync_api

from nova_tags.sandbox import layout, processes
from tests import conftest
from tests.dashboard import browsing


@pytest.fixture(scope='session')
def dashboard_url(sandbox):
    with conftest.locked('start', fcntl.LOCK_EX):
        if not processes.find(sandbox, layout.DASHBOARD):
            conftest.run_sandbox('up', sandbox.root, '--with', 'dashboard')
    variables = (sandbox.root / 'demo.env').read_text()
    (url,) = re.findall('^export DASHBOARD_URL=(.*)', variables, re.MULTILINE)
    return url


@pytest.fixture(scope='session')
def browser():
    sync_api.expect.set_options(timeout=browsing.TIMEOUT_MS)
    chromium = shutil.which('chromium')
    assert chromium, 'Install Chromium, as .ci/install-programs does.'
    with sync_api.sync_playwright() as playwright:
        # Playwright itself turns off background networking and updates.
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=[
                '--disable-gpu',
                '--disable-quic',
                f'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {layout.HOST}',
            ],
        )


@pytest.fixture
def visit(request, browser, dashboard_url):
    """Log a user in. No script may fail, and nothing may come from outside."""
    visitors = []

    def log_in(user, path=browsing.PANEL):
        visitors.append(browsing.Visitor(browser, dashboard_url))
        visitors[-1].log_in(user.sdk.config.config['auth']['username'], path)
        return visitors[-1]

    yield log_in
    for number, visitor in enumerate(visitors):
        visitor.picture(f'last-{request.node.name[:40]}-{number}')
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
