"""A new entry in a registry needs nothing but its declaration."""

import datetime

import pytest

from nova_tags import client
from nova_tags.model import meters, resource_types, times
from tests.support.cloud import ec2_id


@pytest.mark.parametrize('type_name', resource_types.TYPES)
def test_every_declared_type_takes_tags(project, stranger, type_name):
    made = project.create(type_name, {'k': 'v'})
    assert project.tags.get(type_name, ec2_id(made, type_name)) == {'k': 'v'}
    assert type_name in project.tags.info()['resource_types']
    with pytest.raises(client.NotFound):
        stranger.tags.get(type_name, made)


def test_a_meter_on_another_type_becomes_a_column(cloud, project, monkeypatch):
    meter = meters.Meter('test_hours', 'Test Hours', 'vpc', lambda size: size.disk_gb)
    monkeypatch.setitem(meters.METERS, meter.name, meter)
    end = times.now()
    start = end - datetime.timedelta(hours=2)
    project.create_metered('vpc', meters.Size(disk_gb=5), {'team': 'blue'}, start=start)
    cloud.run_jobs('meter')

    period = {'start': start.isoformat(), 'end': end.isoformat()}
    query = {'key': 'team', 'restate': 1, **period}
    (row,) = project.compute.get('/os-ec2-tags/usage', params=query).json()['usage']
    assert (row['value'], row['test_hours'], row['vcpu_hours']) == ('blue', 10, 0)
