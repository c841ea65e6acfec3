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


def test_another_region_that_shares_the_database_leaves_this_ones_tags(
    production, cloud, volumes, asked_elsewhere
):
    settings = f'[ec2_tags]\nregion_name = {other_region.NAME}\n'

    assert 'of other regions' in cloud.manage('purge', settings=settings)

    assert set(volumes) <= stored(production)
    assert asked_elsewhere == []


def test_a_resource_of_no_recorded_region_is_purged_only_on_request(
    production, cloud, volumes, asked_elsewhere
):
    live, _ = volumes
    row = schema.resources.c
    engine = sa.create_engine(production.databases['api'], poolclass=sa.NullPool)
    unmark = schema.resources.update().values(region_name=None, cell_uuid=None)
    with engine.begin() as connection:
        connection.execute(unmark.where(row.resource_id.in_(volumes)))
    settings = f'[ec2_tags]\nregion_name = {other_region.NAME}\n'

    for each in (settings, ''):
        assert '--include-unmarked' in cloud.manage('purge', settings=each)
        assert set(volumes) <= stored(production)
    assert any(live in each for each in asked_elsewhere)

    with engine.begin() as connection:
        region = sa.select(row.region_name).where(row.resource_id == live)
        assert connection.scalar(region) == layout.REGION
    cloud.manage('purge', '--include-unmarked')
    assert stored(production) & set(volumes) == {live}
