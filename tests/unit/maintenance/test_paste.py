import re

import pytest

from nova_tags.maintenance import paste
from tests.unit.maintenance.test_installing import INSTALLED, ROUTE, SECTIONS, STOCK

HARMFUL = ['request_log', 'faultwrap', 'sizelimit', 'authtoken', 'keystonecontext']


@pytest.mark.parametrize(
    ('cure', 'text'),
    [
        (
            r'missing from \[composite:ours_v21',
            STOCK.replace('openstack_compute_api', 'ours') + SECTIONS,
        ),
        (
            r'missing from \[composite:\w+legacy',
            INSTALLED.replace('compatible ec2_tags', 'compatible'),
        ),
        ('wrong place', INSTALLED.replace('ec2_tags osapi', 'ec2_tags cors osapi')),
        ('No route', re.sub(r'/v2(\.1)?/\+.*\n', '', INSTALLED)),
    ],
)
def test_a_filter_counts_only_where_it_is_served(cure, text):
    with pytest.raises(paste.PasteError, match=cure):
        paste.PasteFile(text).check_filter()


@pytest.mark.parametrize(
    ('cure', 'old', 'new'),
    [
        ('no route', ROUTE, ''),
        ('Put http_proxy_to_wsgi', 'http_proxy_to_wsgi ec2_tags_app', 'ec2_tags_app'),
        ('Put http_proxy_to_wsgi', ': ec2_tags_endpoint', ': ec2_tags_app'),
        *(
            (f'Take {name} out', ' ec2_tags_app', f' {name} ec2_tags_app')
            for name in HARMFUL
        ),
    ],
)
def test_a_faulty_ec2_pipeline_is_found(cure, old, new):
    with pytest.raises(paste.PasteError, match=cure):
        paste.PasteFile(INSTALLED.replace(old, new)).check_ec2_endpoint()
