import os
import pathlib

from playwright.sync_api import expect

from nova_tags.sandbox import layout

PANEL = 'project/ec2_tags/'
ADMIN_PANEL = 'admin/ec2_tags/'
TIMEOUT_MS = 30_000
_MAX_TAB_STOPS = 80
# Markup, an AngularJS expression in Horizon's brackets, and a spreadsheet's formula.
AWKWARD = '=<b id="x">{$ 6*7 $}</b>&amp;\'é'


class Visitor:
    def __init__(self, browser, url):
        self.url = url
        self.faults = []
        self.page = browser.new_page(viewport={'width': 1360, 'height': 800})
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.on('pageerror', self.faults.append)
        self.page.on('request', self._note_stranger)
        self.ours = self.page.locator('.ec2-tags')

    def _note_stranger(self, request):
        if not request.url.startswith((self.url, 'data:', 'blob:')):
            self.faults.append(request.url)

    def log_in(self, name, path):
        self.go(path)
        self.page.fill('#id_username', name)
        self.page.fill('#id_password', layout.PASSWORD)
        with self.page.expect_navigation():
            self.page.click('#loginBtn')

    def go(self, path):
        assert self.page.goto(self.url + path).ok

    def control(self, name):
        button, link = (
            self.ours.get_by_role(role, name=name, exact=True)
            for role in ('button', 'link')
        )
        return button.or_(link)

    def follow(self, target):
        """Click a control, or one of that name, and wait for the next page."""
        with self.page.expect_navigation():
            (self.control(target) if isinstance(target, str) else target).click()

    def tab_to(self, control):
        for _ in range(_MAX_TAB_STOPS):
            if control.evaluate('control => control === document.activeElement'):
                return
            self.page.keyboard.press('Tab')
        raise AssertionError(f'Tab never reaches {control}')

    def field(self, label):
        return self.ours.get_by_label(label, exact=True)

    def row(self, text):
        return self.ours.locator('tbody tr', has_text=text)

    def sees(self, *texts):
        for text in texts:
            expect(self.ours).to_contain_text(text)

    def names(self):
        return sorted(self.ours.locator('tbody td:nth-child(2) a').all_inner_texts())

    def open_tab(self):
        self.page.click('.nav-tabs a[data-target$=__ec2_tags]')
        expect(self.ours).to_be_visible()

    def download(self, label='Download CSV'):
        with self.page.expect_download() as started:
            self.control(label).click()
        return started.value.path().read_text('utf-8-sig')

    def picture(self, name):
        if directory := os.environ.get('NOVA_TAGS_SCREENSHOTS'):
            path = pathlib.Path(directory, f'{name}.png')
            self.page.screenshot(path=path, full_page=True, animations='disabled')
