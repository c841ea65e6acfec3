"""``nova-tags-manage purge``, where another region would call everything gone."""

import re

import pytest
import sqlalchemy as sa

from nova_tags.sandbox import layout
from nova_tags.store import schema
from tests.production import other_region
from tests.support.cloud import wait_for


@pytest.fixture
def volumes(project):
    """A live volume and a deleted one, both with tags."""
    live, deleted = project.create_volume(), project.create_volume()
    for each in (live, deleted):
        project.tags.update('volume', each, {'k': 'v'})
    cinder = project.sdk.block_storage
    cinder.delete_volume(deleted)
    wait_for(lambda: cinder.get(f'/volumes/{deleted}').status_code == 404)
    return live, deleted


def stored(production):
    """Return the resources that have tags in Nova's API database."""
    engine = sa.create_engine(production.databases['api'], poolclass=sa.NullPool)
    with engine.connect() as connection:
        return set(connection.scalars(sa.select(schema.tags.c.resource_id)))


def test_only_the_deleted_volume_loses_its_tags(
    production, cloud, project, volumes, asked_elsewhere
):
    live, deleted = volumes
    assert {live, deleted} <= stored(production)

    cloud.manage('purge')

    assert deleted not in stored(production)
    assert project.tags.get('volume', live) == {'k': 'v'}
    assert asked_elsewhere == []


def test_with_no_region_named_it_refuses(
    production, cloud, volumes, asked_elsewhere, tmp_path
):
    settings = production.sandbox.config_file('nova').read_text()
    regionless = tmp_path / 'nova.conf'
    regionless.write_text(re.sub(r'(?m)^(os_)?region_name = .*', '', settings))
    before = stored(production)

    refusal = cloud.admin.run(
        'nova-tags-manage', f'--config-file={regionless}', 'purge', status=1
    ).stderr

    assert f'several regions ({other_region.NAME}, {layout.REGION})' in refusal
    assert 'Set [ec2_tags] region_name' in refusal
    assert set(volumes) <= stored(production) == before
    assert asked_elsewhere == []


def test_asked_on_purpose_the_other_region_calls_a_live_volume_gone(
    production, cloud, volumes, asked_elsewhere
):
    live, _ = volumes
    settings = f'[ec2_tags]\nregion_name = {other_region.NAME}\n'

    assert live in cloud.manage('purge', '--dry-run', settings=settings)

    assert any(live in each for each in asked_elsewhere)
    assert live in stored(production)
