"""Guards, against the real Nova, Cinder and Heat."""

import json
import re
import subprocess
import sys
import uuid

import pytest
import webob
from heatclient import exc as heat_exceptions

from nova_tags.api.native import guarded_calls as in_nova
from nova_tags.cinder_filter import guarded_calls as in_cinder
from tests.support import REPOSITORY, faults, stacks
from tests.support.cloud import ec2_error, ec2_id, wait_for
from tests.support.stacks import Stack, hot, resource

PROD = {'env': 'prod'}
UNGUARDED = REPOSITORY / 'tests' / 'functional' / 'unguarded_routes.txt'


def guard(user, **fields):
    rule = {'match': PROD, 'deny': ['delete', 'stop'], **fields}
    user.colleague('manager').tags.set_policy(
        'keep', {'mode': 'enforce', 'guards': [rule]}
    )


@pytest.fixture(scope='module')
def guarded(cloud):
    user = cloud.new_member()
    guard(user)
    return user


def is_refused(answer):
    (fault,) = answer.json().values()
    return (answer.status_code, fault.get('reason')) == (403, 'TagGuard')


def cinder(user, method, path, body=None):
    return user.sdk.block_storage.request(path, method, json=body, microversion='3.68')


@pytest.mark.parametrize(
    ('service', 'calls'), [('nova', in_nova), ('cinder', in_cinder)]
)
def test_every_route_is_guarded_or_known_to_be_harmless(sandbox, service, calls):
    command = [
        sys.executable,
        '-m',
        'tests.support.routers',
        service,
        sandbox.config_file(service),
    ]
    printed = subprocess.run(
        command, cwd=REPOSITORY, check=True, capture_output=True
    ).stdout
    verdicts = {}
    for method, template, action in json.loads(printed.splitlines()[-1]):
        path = re.sub(r'\{project_id[^}]*\}', 'a' * 32, '/' + template.lstrip('/'))
        path = re.sub(r'\.:\(format\)|\{\.format\}', '.json', path)
        path = re.sub(r':\(?\w+\)?|\{[^}]+\}', 'ID', path)
        named = {'volume_id': str(uuid.uuid4())}
        body = {action: None} if action else {'transfer': named, 'restore': named}
        request = webob.Request.blank(path, method=method, json=body)
        plain = path.removeprefix('/' + 'a' * 32).removesuffix('.json')
        route = ' '.join(filter(None, [service, method, plain, action]))
        verdicts.setdefault(route, set()).add(bool(calls.find(request.environ)))
    assert [route for route, found in verdicts.items() if len(found) > 1] == []
    assert sum(found == {True} for found in verdicts.values()) > 10
    passed = {route for route, found in verdicts.items() if found == {False}}
    assert sorted(passed - set(UNGUARDED.read_text().splitlines())) == []


def test_nova_refuses_by_every_url_and_for_an_admin(cloud, guarded, stranger):
    server = guarded.create_server(PROD)
    nova, path = guarded.compute, f'/servers/{server}'
    refusal = nova.delete(path).text
    assert all(words in refusal for words in ("'keep'", 'env=prod', 'To proceed'))
    answers = [
        cloud.admin.compute.delete(path),
        nova.delete(f'/{guarded.project_id}{path}.json'),
        nova.delete(f'/servers/{server.upper()}'),
        nova.delete(f'/os-volumes_boot/{server}'),
        nova.get(f'{path}?_method=delete'),
        nova.post(f'/os-volumes_boot/{server}/action', json={'forceDelete': None}),
        *(
            nova.post(f'{path}/action', json={name: {}})
            for name in ('rebuild', 'os-stop', 'shelve', 'pause', 'rescue')
        ),
    ]
    assert all(map(is_refused, answers))
    assert stranger.compute.delete(path).status_code == 404
    instance = {'InstanceId': ec2_id(server), 'Attribute': 'disableApiTermination'}
    assert guarded.ec2.describe_instance_attribute(**instance)['DisableApiTermination'][
        'Value'
    ]
    for call in (guarded.ec2.terminate_instances, guarded.ec2.stop_instances):
        assert (
            ec2_error(call, InstanceIds=[ec2_id(server)])[1] == 'OperationNotPermitted'
        )
    assert guarded.server_actions(server) == []
    guarded.tags.clear('instance', server)
    assert not guarded.ec2.describe_instance_attribute(**instance)[
        'DisableApiTermination'
    ]['Value']
    guarded.delete_server(server)


def test_an_allowed_role_passes(project):
    guard(project, deny=['delete'], allow_roles=['manager'])
    server = project.create_server(PROD)
    assert is_refused(project.compute.delete(f'/servers/{server}'))
    project.sdk.compute.stop_server(server)
    project.colleague('manager').delete_server(server)


def test_a_server_does_not_take_a_guarded_volume_with_it(guarded):
    volume = guarded.create_volume()
    guarded.tags.update('volume', volume, PROD)
    server = guarded.create_server_on(volume)
    attachment = f'/servers/{server}/os-volume_attachments/{volume}'

    def delete(takes_volume):
        body = {
            'volumeAttachment': {
                'volumeId': volume,
                'delete_on_termination': takes_volume,
            }
        }
        assert guarded.compute.put(attachment, json=body, microversion='2.85').ok
        return guarded.compute.delete(f'/servers/{server}')

    assert is_refused(delete(takes_volume=True))
    assert delete(takes_volume=False).status_code == 204


def test_cinder_refuses_by_every_route(cloud, guarded):
    volume, parent = guarded.create_volume(), guarded.create_volume()
    snapshot, backup = guarded.create_snapshot(parent), guarded.create_backup(volume)
    guarded.tags.change(
        [('volume', volume), ('snapshot', snapshot), ('backup', backup)], PROD
    )
    action, named = f'/volumes/{volume}/action', {'volume_id': volume}
    answers = [
        cinder(guarded, 'DELETE', f'/volumes/{volume}'),
        cinder(guarded, 'DELETE', f'/volumes/{parent}?cascade=true'),
        cinder(guarded, 'DELETE', f'/snapshots/{snapshot}'),
        cinder(guarded, 'DELETE', f'/backups/{backup}'),
        cinder(guarded, 'POST', action, {'os-reimage': {'image_id': cloud.image}}),
        cinder(guarded, 'POST', f'/backups/{backup}/restore', {'restore': named}),
        cinder(guarded, 'POST', '/volume-transfers', {'transfer': named}),
        cinder(cloud.admin, 'POST', action, {'os-force_delete': None}),
        cinder(cloud.admin, 'DELETE', f'/volumes/{parent}?cascade=true'),
        cinder(cloud.admin, 'DELETE', f'/backups/{backup}'),
        guarded.compute.delete(f'/os-volumes/{volume}', microversion='2.1'),
        cloud.admin.compute.delete(f'/os-snapshots/{snapshot}', microversion='2.1'),
    ]
    assert [is_refused(answer) for answer in answers] == [True] * len(answers)
    error = ec2_error(
        guarded.ec2.delete_snapshot, SnapshotId=ec2_id(snapshot, 'snapshot')
    )
    assert error[1] == 'OperationNotPermitted'
    guarded.tags.clear('snapshot', snapshot)
    assert (
        cinder(guarded, 'DELETE', f'/volumes/{parent}?cascade=true').status_code == 202
    )


def test_a_group_does_not_take_a_guarded_volume_with_it(cloud, guarded):
    group_type = cinder(
        cloud.admin, 'POST', '/group_types', {'group_type': {'name': str(uuid.uuid4())}}
    )
    types = ['__DEFAULT__']
    fields = {
        'group_type': group_type.json()['group_type']['id'],
        'volume_types': types,
    }
    group = cinder(guarded, 'POST', '/groups', {'group': fields}).json()['group']['id']
    wait_for(
        lambda: (
            cinder(guarded, 'GET', f'/groups/{group}').json()['group']['status']
            == 'available'
        )
    )
    body = {
        'volume': {
            'size': 1,
            'group_id': group,
            'volume_type': types[0],
            'metadata': {'tag:env': 'prod'},
        }
    }
    assert cinder(guarded, 'POST', '/volumes', body).status_code == 202
    assert is_refused(
        cinder(
            guarded,
            'POST',
            f'/groups/{group}/action',
            {'delete': {'delete-volumes': True}},
        )
    )


def test_a_stack_keeps_all_that_it_has(cloud, guarded):
    def template(**server):
        inner = hot({'db': stacks.server(ec2_tags=PROD, **server)})
        inner['resources']['db']['properties']['networks'] = [
            {'network': cloud.network}
        ]
        return {
            'template': hot({'disk': stacks.volume(), 'inner': resource('inner.yaml')}),
            'files': {'inner.yaml': inner},
        }

    stack = Stack(guarded, **template())
    (server,) = stack.members('inner').values()
    with pytest.raises(heat_exceptions.HTTPForbidden, match="policy 'keep' guards"):
        stack.delete()
    with pytest.raises(heat_exceptions.HTTPBadRequest, match="policy 'keep' guards"):
        stack.update(hot({'disk': stacks.volume()}))
    assert stack.status('disk') == 'CREATE_COMPLETE'
    stack.update(**template(user_data='new'), expect='UPDATE_FAILED')
    assert list(stack.members('inner').values()) == [server]
    assert guarded.server(server)['addresses']
    guarded.tags.clear('instance', server)
    stack.delete()


def test_a_scaling_group_scales_in_and_replaces_its_members(guarded):
    def template(user_data):
        group = stacks.scaling_group(
            [{'Key': 'env', 'Value': 'prod'}], DesiredCapacity=2
        )
        group['update_policy'] = {
            'AutoScalingRollingUpdate': {'MinInstancesInService': 0, 'MaxBatchSize': 2}
        }
        launch, shrink = (
            stacks.launch_configuration(UserData=user_data),
            stacks.scaling_policy(),
        )
        shrink['properties']['ScalingAdjustment'] = -1
        return hot(
            {
                'launch': launch,
                'group': group,
                'down': shrink,
            }
        )

    stack = Stack(guarded, template('1'))
    first = set(stack.members('group').values())
    assert is_refused(guarded.compute.delete(f'/servers/{min(first)}'))
    stack.update(template('2'))
    wait_for(lambda: not any(map(guarded.server, first)))
    stack.scale('down')
    stack.wait_for_size('group', 1)
    with pytest.raises(heat_exceptions.HTTPForbidden):
        stack.delete()


@pytest.mark.disruptive
def test_an_outage_stops_only_the_guarded_projects(sandbox, guarded, project):
    stack = Stack(guarded, hot({'disk': stacks.volume()}))
    made = {
        user: (user.create_server(), user.create_volume())
        for user in (guarded, project)
    }
    with faults.tag_table_missing(sandbox, 'ec2_tags_policies'):
        statuses = [
            (
                user.compute.delete(f'/servers/{server}').status_code,
                cinder(user, 'DELETE', f'/volumes/{volume}').status_code,
            )
            for user, (server, volume) in made.items()
        ]
        with pytest.raises(heat_exceptions.HTTPForbidden, match='not available'):
            stack.delete()
    assert statuses == [(503, 503), (204, 202)]
