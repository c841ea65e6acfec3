"""Tag policies on every path that writes, and in every report."""

import json

import pytest

from tests.support import faults
from tests.support.cloud import aws_tags, ec2_error, ec2_id, unique
from tests.support.native import refusal

KEYS = {
    'env': {'required': True, 'values': ['prod', 'dev*']},
    'owner': {'required': True, 'default': '$user'},
    'cost-center': {'protected': True},
}
POLICY = {'mode': 'enforce', 'resource_types': ['instance'], 'keys': KEYS}


@pytest.fixture(scope='module')
def ruled(cloud):
    """A member under POLICY, its manager, and a server that predates the policy."""
    member = cloud.new_member()
    old = member.create_server({'Env': 'Prod'}, wait=False, name='old')
    manager = member.colleague('manager')
    manager.tags.set_policy('base', POLICY)
    return member, manager, old


def test_no_path_goes_around_a_policy(cloud, ruled):
    member, manager, _ = ruled
    server = member.create_server(
        ec2_tags={'env': 'prod', 'cost-center': '7'}, metadata={'ENV': 'x'}
    )
    before, aws_id = member.tags.get('instance', server), ec2_id(server)
    for call, *arguments in [
        (member.tags.update, 'instance', server, {'env': 'prd'}),
        (member.tags.update, 'instance', server, {'Env': 'prod'}),
        (member.tags.change, [('instance', server)], {'stage': 'prod'}, ['env']),
        (manager.tags.clear, 'instance', server),
        (cloud.admin.tags.update, 'instance', server, {'env': ''}),
    ]:
        assert refusal(call, *arguments) == (400, 'TagPolicyViolation')
    protected = ('instance', server, {'cost-center': None})
    assert refusal(member.tags.update, *protected) == (403, 'UnauthorizedOperation')

    status, code, message = ec2_error(
        member.ec2.create_tags, Resources=[aws_id], Tags=aws_tags({'env': 'prd'})
    )
    assert (status, code) == (400, 'TagPolicyViolation')
    assert all(each in message for each in ("'base'", "'env'", "nearest is 'prod'"))
    assert ec2_error(manager.ec2.delete_tags, Resources=[aws_id])[1] == code
    arn = f'arn:aws:ec2:RegionOne:{member.project_id}:instance/{aws_id}'
    answer = member.aws('resourcegroupstaggingapi').untag_resources(
        ResourceARNList=[arn], TagKeys=['env']
    )
    assert answer['FailedResourcesMap'][arn]['ErrorCode'] == code
    output = cloud.manage(
        'import-metadata', '--key=ENV', '--project-id', member.project_id
    )
    assert "spells the key 'ENV' as 'env'" in output
    previewed = member.tags.preview(
        [('instance', server, {'env': 'dev1'}), protected, ('volume', server, {})]
    )
    assert sorted(previewed) == [1, 2]
    assert member.tags.get('instance', server) == before
    assert 'cost-center' not in manager.tags.update(*protected)


def test_a_server_is_born_with_its_tags_or_not_at_all(cloud, ruled):
    member, _, _ = ruled
    name = unique()
    plain = {'name': name, 'imageRef': cloud.image, 'flavorRef': cloud.flavor}
    for method, path in [
        ('POST', '/servers'),
        ('POST', f'/{member.project_id}/servers/'),
        ('POST', '/servers%0A'),
        ('POST', '/os-volumes_boot'),
        ('PUT', '/servers?_method=POST'),
    ]:
        response = member.compute.request(path, method, json={'server': plain})
        assert response.json()['badRequest']['reason'] == 'TagPolicyViolation'
    twice = member.post_server(name=name, tags=['env=prod', 'env=dev'])
    assert 'several values' in twice.json()['badRequest']['message']
    assert member.compute.get(f'/servers?name={name}').json() == {'servers': []}

    member.openstack(
        *('--os-compute-api-version=2.67', 'server', 'create', name, '--no-network'),
        *('--image', cloud.image, '--flavor', cloud.flavor, '--tag', 'env=dev=1'),
    )
    user = member.sdk.config.config['auth']['username']
    assert member.tags.find(name).tags == {'env': 'dev=1', 'owner': user}

    strings = ['env=test', 'owner=ann', 'plain', 'aws:k=v', '=v']
    response = member.post_server(tags=strings, ec2_tags={'env': 'prod'})
    server = response.json()['server']['id']
    assert member.tags.get('instance', server) == {'env': 'prod', 'owner': 'ann'}
    assert response.headers['Warning'].count('made no tag') == 2
    member.wait_for_server(server)
    kept = member.compute.get(f'/servers/{server}/tags', microversion='2.67').json()
    assert sorted(kept['tags']) == sorted(strings)

    hinted = {'ec2_tags': json.dumps({'env': 'prod'})}
    body = {'server': {**plain, 'networks': 'none'}, 'os:scheduler_hints': hinted}
    response = member.compute.post('/servers', json=body, microversion='2.67')
    assert member.tags.get('instance', response.json()['server']['id'])['env'] == 'prod'


def test_one_rule_reports_on_every_api(cloud, ruled, stranger):
    member, _, old = ruled
    volume = member.create_volume()
    assert member.tags.update('instance', old, {'untouched': 'by the policy'})
    found = list(member.tags.compliance())
    assert [(v.resource_id, v.name, v.key, v.value, v.problem) for v in found] == [
        (old, 'old', 'env', 'Prod', 'case'),
        (old, 'old', 'owner', None, 'missing'),
    ]
    assert list(stranger.tags.compliance(resource_id=old)) == []
    everywhere = cloud.admin.tags.compliance('instance', all_projects=True)
    assert [v.key for v in everywhere if v.resource_id == old] == ['env', 'owner']

    tagging = member.aws('resourcegroupstaggingapi')
    (offender,) = tagging.get_resources(
        IncludeComplianceDetails=True, ExcludeCompliantResources=True
    )['ResourceTagMappingList']
    details = {
        'NoncompliantKeys': ['Env'],
        'KeysWithNoncompliantValues': [],
        'MissingTagKeys': ['owner'],
        'ComplianceStatus': False,
    }
    # An older botocore does not know of missing keys.
    known = tagging.meta.service_model.shape_for('ComplianceDetails').members
    assert offender['ComplianceDetails'] == {name: details[name] for name in known}

    draft = {'resource_types': ['volume'], 'keys': {'backup': {'required': True}}}
    assert [v.resource_id for v in member.tags.compliance(draft=draft)] == [volume]
    draft['projects'] = [member.project_id]
    as_admin = cloud.admin.tags.compliance(all_projects=True, draft=draft)
    assert [(v.resource_id, v.project_id) for v in as_admin] == [
        (volume, member.project_id)
    ]
    assert [each['name'] for each in member.tags.policies()] == ['base']
    for each in found:
        member.tags.update('instance', old, each.repair)
    assert list(member.tags.compliance()) == []


@pytest.mark.disruptive
def test_a_cloud_policy_binds_all_but_the_exempt_even_while_the_store_is_down(
    cloud, sandbox, project, stranger
):
    exempt_name = stranger.sdk.config.config['auth']['project_name']
    cloud_wide = {**POLICY, 'projects': '*', 'except_projects': [exempt_name]}
    mistyped = {**cloud_wide, 'except_projects': [f'{exempt_name}x']}
    assert refusal(cloud.admin.tags.set_policy, 'cloud', mistyped)[0] == 400
    stored, _ = cloud.admin.tags.set_policy('cloud', cloud_wide)
    try:
        assert stored['except_projects'] == [stranger.project_id]
        (seen,) = project.tags.policies()
        assert stranger.project_id not in json.dumps(seen)
        assert (
            refusal(project.colleague('manager').tags.delete_policy, 'cloud')[0] == 403
        )
        with faults.tag_table_missing(sandbox, 'ec2_tags_policies'):
            for fields in [{}, {'tags': ['env=prod']}]:
                assert project.post_server(**fields).status_code == 503
            assert stranger.post_server().status_code == 202
        assert project.compute.get('/servers').json() == {'servers': []}
    finally:
        cloud.admin.tags.delete_policy('cloud')
