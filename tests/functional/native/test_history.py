"""The history and usage."""

import datetime

import pytest

from nova_tags import client
from nova_tags.model import meters, times
from tests.support.cloud import aws_tags, ec2_id


def test_every_path_is_on_record_and_outlives_the_server(cloud, project, stranger):
    server = project.create_server(ec2_tags={'k': 'born'}, metadata={'m': 'imported'})
    aws_id, me = ec2_id(server), project.sdk.current_user_id
    aws = project.ec2.create_tags(Resources=[aws_id], Tags=aws_tags({'k': 'é😀'}))
    then = times.now()
    project.with_service_token().update('instance', server, {'k': None})
    cloud.manage('import-metadata', '--key=m', '--project-id', project.project_id)
    project.delete_server(server)

    changes = list(project.tags.history(aws_id))
    assert [(c.key, c.before, c.after, c.via, c.user_id) for c in changes] == [
        ('m', None, 'imported', 'import', None),
        ('k', 'é😀', None, 'native', me),
        ('k', 'born', 'é😀', 'ec2', me),
        ('k', None, 'born', 'native', me),
    ]
    assert changes[1].service_user_id == cloud.service.sdk.current_user_id
    request_id = aws['ResponseMetadata']['RequestId']
    assert list(project.tags.history(request_id=request_id)) == changes[2:3]
    assert list(project.tags.history(since=then, user_id=me)) == changes[1:2]
    assert list(project.tags.history(until=then, key='k*')) == changes[2:]
    assert list(cloud.admin.tags.history(server, all_projects=True)) == changes
    first = project.compute.get('/os-ec2-tags/history?limit=3').json()
    rest = project.compute.get(first['changes_links'][0]['href']).json()
    assert [each['after'] for each in rest['changes']] == ['born']

    for reader in (project, cloud.admin):
        assert reader.tags.get('instance', aws_id, at=then) == {'k': 'é😀'}
    unescaped = then.astimezone(datetime.timezone(datetime.timedelta(hours=2)))
    path = f'/os-ec2-tags/instance/{server}?at='
    assert project.compute.get(path + unescaped.isoformat()).json()['tags'] == {
        'k': 'é😀'
    }
    assert project.compute.get(path + 'yesterday').status_code == 400
    assert stranger.compute.get(path + '2020-01-01').status_code == 404
    assert list(stranger.tags.history(server)) == []
    with pytest.raises(client.NotFound):
        stranger.tags.undo(request_id)
    with pytest.raises(client.Refused):
        list(stranger.tags.history(all_projects=True))


def novas_totals(user, start, end):
    period = {'start': f'{start:%FT%T.%f}', 'end': f'{end:%FT%T.%f}'}
    path = f'/os-simple-tenant-usage/{user.project_id}'
    totals = user.compute.get(path, params=period).json()['tenant_usage']
    return [
        totals['total_hours'],
        totals['total_vcpus_usage'],
        totals['total_memory_mb_usage'] / 1024,
        totals['total_local_gb_usage'],
    ]


def totals(report):
    names = [meter.name for meter in meters.of_type('instance')]
    return [sum(row.amounts[name] for row in report.rows) for name in names]


def seconds(report):
    return {each.value: each.instance_hours * 3600 for each in report.rows}


def test_hours_follow_the_tag_and_add_up_to_novas(cloud, project, stranger):
    start = times.now()
    moved, deleted, _ = (
        project.create_server(ec2_tags=tags)
        for tags in ({'team': 'red'}, {'team': 'gone'}, {})
    )
    middle = times.now()
    project.tags.update('instance', moved, {'team': 'blue'})
    changed = times.parse(next(project.tags.history()).changed_at, '')
    project.delete_server(deleted)
    end = times.now()

    report = project.tags.usage('team', start, end)
    assert list(seconds(report)) == ['blue', 'gone', 'red', None]
    assert seconds(report)['blue'] == pytest.approx((end - changed).total_seconds())
    # Nova's objects drop the microseconds of a server's launch and end.
    assert totals(report) == pytest.approx(
        novas_totals(project, start, end), abs=4 / 3600
    )
    restated = project.tags.usage('team', start, middle, restate=True)
    assert list(seconds(restated)) == ['blue', 'gone', None]
    everyones = cloud.admin.tags.usage('team', start, end, all_projects=True).rows
    mine = [
        (each.value, each.amounts)
        for each in everyones
        if each.project_id == project.project_id
    ]
    assert mine == [(each.value, each.amounts) for each in report.rows]
    assert 'blue' not in seconds(stranger.tags.usage('team'))
    with pytest.raises(client.Refused, match='not after the start'):
        project.tags.usage('team', end, start)
