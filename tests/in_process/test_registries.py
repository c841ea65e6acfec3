"""A new entry in a registry needs nothing but its declaration."""

import datetime

import pytest

from nova_tags import client
from nova_tags.model import meters, resource_types, times
from nova_tags.model.usage import Lifetime
from tests.support.cloud import ec2_id


@pytest.mark.parametrize('type_name', resource_types.TYPES)
def test_every_declared_type_takes_tags(project, stranger, type_name):
    made = project.create(type_name, {'k': 'v'})
    assert project.tags.get(type_name, ec2_id(made, type_name)) == {'k': 'v'}
    assert type_name in project.tags.info()['resource_types']
    with pytest.raises(client.NotFound):
        stranger.tags.get(type_name, made)


def test_a_meter_on_another_type_becomes_a_column(cloud, project, monkeypatch):
    volumes = resource_types.TYPES['volume']
    meter = meters.Meter('test_hours', 'Test Hours', volumes, lambda size: size.disk_gb)
    monkeypatch.setitem(meters.METERS, meter.name, meter)
    end = times.now()
    start = end - datetime.timedelta(hours=2)
    volume = project.create('volume', {'team': 'blue'})
    lifetime = Lifetime(project.project_id, volume, start, None, meters.Size(0, 0, 5))
    cloud.providers['volume'].known_lifetimes.append(lifetime)

    period = {'start': start.isoformat(), 'end': end.isoformat()}
    query = {'key': 'team', 'restate': 1, **period}
    (row,) = project.compute.get('/os-ec2-tags/usage', params=query).json()['usage']
    assert (row['value'], row['test_hours'], row['vcpu_hours']) == ('blue', 10, 0)
