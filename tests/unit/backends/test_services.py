"""What nova.conf already says is not asked for again."""

import weakref
from unittest import mock

import pytest

from nova_tags.backends import services
from nova_tags.backends.services import CINDER, GLANCE, KEYSTONE, NEUTRON

CATALOG = [
    ('identity', 'one', 'public', 'http://one/identity'),
    *(
        (kind, region, interface, f'http://{region}-{interface}{path}')
        for kind, path in [('volumev3', '/v3/p'), ('image', ''), ('network', '/')]
        for region in ('one', 'two')
        for interface in ('public', 'internal')
    ),
]


@pytest.mark.parametrize(
    ('text', 'service', 'url'),
    [
        ('[cinder]\nos_region_name=two', CINDER, 'http://two-internal/v3/p'),
        ('[cinder]\nos_region_name=two', GLANCE, 'http://two-internal/v2'),
        ('[cinder]\nos_region_name=two', KEYSTONE, 'http://one/identity/v3'),
        ('[keystone_authtoken]\nregion_name=two', NEUTRON, 'http://two-internal/v2.0'),
        (
            '[keystone_authtoken]\nregion_name=one\n[placement]\nregion_name=two',
            GLANCE,
            'http://two-internal/v2',
        ),
        (
            '[glance]\nregion_name=one\n[ec2_tags]\nregion_name=two',
            GLANCE,
            'http://two-internal/v2',
        ),
        ('[glance]\nvalid_interfaces=public', GLANCE, 'http://one-public/v2'),
        (
            '[cinder]\ncatalog_info=volumev3::publicURL',
            CINDER,
            'http://one-public/v3/p',
        ),
        ('[neutron]\nendpoint_override=http://v2/n/', NEUTRON, 'http://v2/n/v2.0'),
        ('[keystone]\nendpoint_override=http://k/v2.0', KEYSTONE, 'http://k/v3'),
        (
            '[cinder]\nendpoint_template=http://c/v3/%(project_id)s',
            CINDER,
            'http://c/v3/p',
        ),
        ('[glance]\nregion_name=three', GLANCE, None),
    ],
)
def test_where_a_service_is(nova_conf, token, text, service, url):
    assert services.Location(nova_conf(text), service).url(token(*CATALOG)) == url


def test_each_tokens_catalog_is_searched_once(nova_conf, token):
    location = services.Location(nova_conf(''), GLANCE)
    full, empty = token(*CATALOG), token(CATALOG[0])
    catalog = type(full.service_catalog)
    with mock.patch.object(
        catalog,
        'normalize_catalog',
        autospec=True,
        side_effect=catalog.normalize_catalog,
    ) as copied:
        found = [location.url(each) for each in (full, empty) * 3]
    assert found == ['http://one-internal/v2', None] * 3
    assert copied.call_count == 2


def test_a_token_is_not_kept_for_its_url(nova_conf, token):
    location, given = services.Location(nova_conf(''), GLANCE), token(*CATALOG)
    assert location.url(given)
    kept = weakref.ref(given)
    del given
    assert kept() is None


@pytest.mark.parametrize(
    ('text', 'regions'),
    [
        ('', ['one', 'two']),
        ('[glance]\nregion_name=one\n[neutron]\nregion_name=two', ['one', 'two']),
        ('[neutron]\nregion_name=two', []),
        ('[cinder]\nendpoint_template=http://c/v3', []),
    ],
)
def test_when_the_region_is_a_guess(nova_conf, token, text, regions):
    location = services.Location(nova_conf(text), CINDER)
    assert location.candidate_regions(token(*CATALOG)) == regions


@pytest.mark.parametrize(
    ('text', 'verify', 'cert'),
    [
        ('', True, None),
        (
            '[keystone_authtoken]\ncafile=/k\ncertfile=/c\nkeyfile=/y',
            '/k',
            ('/c', '/y'),
        ),
        ('[keystone_authtoken]\ncafile=/k\n[cinder]\ncafile=/v', '/v', None),
        ('[cinder]\ncafile=/v\n[ec2_tags]\ncafile=/t', '/t', None),
        ('[keystone_authtoken]\ninsecure=true', False, None),
        ('[keystone_authtoken]\ninsecure=true\n[cinder]\ncafile=/v', '/v', None),
    ],
)
def test_whom_a_session_trusts(nova_conf, text, verify, cert):
    session = services.open_session(nova_conf(text), *CINDER.groups)
    assert (session.verify, session.cert) == (verify, cert)
