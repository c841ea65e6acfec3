"""Django's test client, with enough of a browser to follow links and send forms."""

import csv
import io
import re
from urllib import parse

from django import test, urls
from django.core.files import uploadedfile
from django.utils import module_loading
from keystoneauth1 import access
from lxml import html
from openstack_auth import user as auth_user

from tests.support import in_process

PANEL = '/project/ec2_tags/'
ADMIN_PANEL = '/admin/ec2_tags/'
# Markup, an AngularJS expression in Horizon's brackets, and a spreadsheet's formula.
AWKWARD = '=<b id="x">{$ 6*7 $}</b>&amp;\'é'


def text_of(element):
    return ' '.join(element.text_content().split())


def _horizon_user(user):
    token = auth_user.Token(access.create(body=user.token, auth_token=user.name))
    return auth_user.User(
        id=user.user_id,
        token=token,
        user=user.name,
        project_id=user.project_id,
        project_name=user.project_name,
        service_catalog=token.serviceCatalog,
        roles=token.roles,
        services_region=in_process.REGION,
        endpoint=user.login['auth_url'],
        enabled=True,
        # Or each page would ask Keystone for them.
        authorized_tenants=[],
    )


class Visitor:
    def __init__(self, user):
        self.horizon_user = _horizon_user(user)
        self.client = test.Client(
            enforce_csrf_checks=True, **{'test.user': self.horizon_user}
        )
        self.url = '/'

    def go(self, url):
        self.url = parse.urljoin(self.url, url)
        self._show(self.client.get(self.url, follow=True))

    def open_tab(self, group_path, page_url, **arguments):
        """Render the Tags tab in one of Horizon's tab groups, as its script asks."""
        group_class = module_loading.import_string(
            f'openstack_dashboard.dashboards.{group_path}'
        )
        query = {'tab': f'{group_class.slug}__ec2_tags'}
        request = test.RequestFactory().get(page_url, query)
        request.user, request.session = self.horizon_user, {}
        request.META['CSRF_COOKIE'] = self.client.cookies['csrftoken'].value
        request.resolver_match = urls.resolve(page_url)
        tab = group_class(request, **arguments).get_tab('ec2_tags')
        self.url, self.page = page_url, html.document_fromstring(tab.render())
        return tab

    def find(self, xpath, **variables):
        """Return the elements that match, except those of a <template>."""
        found = self.page.xpath(xpath, **variables)
        return [element for element in found if not element.xpath('ancestor::template')]

    def texts(self, xpath):
        return [text_of(element) for element in self.find(xpath)]

    def sees(self, *texts):
        shown = text_of(self.page)
        for text in texts:
            assert text in shown

    def row(self, text):
        (row,) = [row for row in self.find('//tbody/tr') if text in text_of(row)]
        return row

    def names(self):
        return sorted(self.texts('//tbody/tr/td[2]/a'))

    def controls(self, name):
        return [link for link in self.find('//a|//button') if text_of(link) == name]

    def fields(self, label):
        found = self.find('//*[@aria-label=$label]', label=label)
        for element in self.find('//label'):
            if text_of(element) == label:
                target = element.get('for', '')
                found += element.xpath('.//input|//*[@id=$target]', target=target)
        return found

    def field(self, label):
        (field,) = self.fields(label)
        return field

    def fill(self, label, value):
        """Fill the last field with this label, which is that of the newest row."""
        self.fields(label)[-1].value = value

    def check(self, label):
        self.fields(label)[-1].checked = True

    def add_row(self):
        """Do what the script does for Another Tag and Another Key."""
        template = self.page.xpath('//template')[0]
        markup = html.tostring(template[0], encoding='unicode')
        for total in self.find('//input[@name="form-TOTAL_FORMS"]'):
            markup = markup.replace('__prefix__', total.value)
            total.value = str(int(total.value) + 1)
        template.addprevious(html.fragment_fromstring(markup))

    def follow(self, control, **files):
        """Click a link or a button, or the one of that name."""
        if isinstance(control, str):
            (control,) = self.controls(control)
        if control.tag == 'a':
            self.go(control.get('href'))
        else:
            self._show(self._submit(control, **files))

    def save(self):
        """Send the editor's form as its script does. Return the refusal, if any."""
        (button,) = self.controls('Save')
        response = self._submit(button)
        if response.status_code == 400:
            return response.json()['problem']
        self._show(response)
        return None

    def upload(self, text):
        file = uploadedfile.SimpleUploadedFile('a.csv', text.encode())
        self.follow('Preview', file=file)

    def download(self, label='Download CSV'):
        (control,) = self.controls(label)
        if not (url := control.get('href')):
            (form,) = control.xpath('ancestor::form')
            url = '?' + parse.urlencode(list(_form_values(form, control)))
        response = self.client.get(parse.urljoin(self.url, url))
        assert response['Content-Disposition'].startswith('attachment')
        return response.getvalue().decode('utf-8-sig')

    def download_rows(self):
        return list(csv.DictReader(io.StringIO(self.download())))

    def _submit(self, button, **files):
        if form_id := button.get('form'):
            form = self.page.get_element_by_id(form_id)
        else:
            (form,) = button.xpath('ancestor::form')
        data = {}
        for name, value in _form_values(form, button):
            data.setdefault(name, []).append(value)
        self.url = parse.urljoin(
            self.url, button.get('formaction') or form.get('action', '')
        )
        if form.method == 'GET':
            self.url = parse.urljoin(self.url, '?' + parse.urlencode(data, doseq=True))
            return self.client.get(self.url, follow=True)
        return self.client.post(self.url, data | files, follow=True)

    def _show(self, response):
        assert response.status_code == 200
        for url, _status in response.redirect_chain:
            self.url = parse.urljoin(self.url, url)
        self.page = html.document_fromstring(response.content.decode())


def _form_values(form, button):
    fields = form.xpath(
        '(.//input|.//select|.//textarea)[@name][not(ancestor::template)]'
    )
    for field in fields:
        kind = field.get('type')
        if kind == 'file' or (kind == 'checkbox' and not field.checked):
            continue
        if field.get('multiple') is not None:
            yield from ((field.name, chosen) for chosen in field.value)
            continue
        value = field.value or ''
        yield field.name, re.sub('[\r\n]', '', value) if kind == 'text' else value
    if button.get('name'):
        yield button.get('name'), button.get('value', '')
