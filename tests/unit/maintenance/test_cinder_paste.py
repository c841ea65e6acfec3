import pathlib
import sys

import pytest

from nova_tags.maintenance import cinder_paste
from nova_tags.maintenance.paste import PasteError, PasteFile

STOCK = pathlib.Path(sys.prefix, 'etc/cinder/api-paste.ini').read_text()


def test_an_install_is_repeatable_and_an_uninstall_restores_every_byte():
    installed = cinder_paste.install(STOCK)
    assert installed.count(' keystonecontext ec2_tags apiv3\n') == 2
    assert installed.count('ec2_tags') == 3
    assert cinder_paste.install(installed) == installed
    assert cinder_paste.uninstall(installed) == STOCK


def test_novas_file_is_not_taken_for_cinders():
    novas = pathlib.Path(sys.prefix, 'etc/nova/api-paste.ini').read_text()
    assert cinder_paste.is_cinders(PasteFile(STOCK))
    assert not cinder_paste.is_cinders(PasteFile(novas))


@pytest.mark.parametrize(
    ('pipeline', 'message'),
    [
        ('keystonecontext apiv3', 'missing from "keystone"'),
        ('ec2_tags keystonecontext apiv3', 'in the wrong place'),
    ],
)
def test_the_check_finds_a_pipeline_that_is_wrong(pipeline, message):
    text = cinder_paste.install(STOCK).replace(
        'keystonecontext ec2_tags apiv3', pipeline, 1
    )
    with pytest.raises(PasteError, match=message):
        cinder_paste.check(PasteFile(text))
