from tests.in_process.commands.support import PORT, rows, table, tag, undo_id
from tests.support.cloud import unique

POLICY = """\
mode: enforce
resource_types: [port]
keys:
  env: {required: yes, values: [007, no]}
  owner: {required: true, default: ops}
"""


def test_a_policy_from_draft_to_repair(project, tmp_path):
    manager = project.colleague('manager')
    misspelt, wrong = project.create_ports(2)
    project.tags.update(PORT, misspelt, {'Env': '007'})
    project.tags.update(PORT, wrong, {'env': '7', 'owner': 'ann'})
    path = tmp_path / 'policy.yaml'
    path.write_text(POLICY)

    draft = tag(project, 'check', '--policy-file', path, '-f', 'json', status=1)
    assert set(rows(draft, 'Resource ID', 'Key', 'Problem')) == {
        (misspelt, 'env', 'case'),
        (misspelt, 'owner', 'missing'),
        (wrong, 'env', 'value'),
    }
    tag(manager, 'policy', 'set', 'basics', path)
    stored = project.tags.get_policy('basics')
    assert stored['keys']['env'] == {'required': True, 'values': ['007', 'no']}
    path.write_text(tag(project, 'policy', 'show', 'basics', '-f', 'yaml').stdout)
    tag(manager, 'policy', 'set', 'basics', path)
    assert project.tags.get_policy('basics') == stored
    assert {
        'Name': 'basics',
        'Mode': 'enforce',
        'Owner': project.project_id,
        'Resource Types': PORT,
        'Keys': 'env, owner',
    } in table(project, 'policy', 'list')

    dry = table(project, 'check', '--repair', '--dry-run', status=1)
    assert sorted(row['Result'] for row in dry) == ['left', *['would repair'] * 2]
    assert project.tags.get(PORT, misspelt) == {'Env': '007'}
    repaired = tag(project, 'check', '--repair', '-f', 'json', status=1)
    assert rows(repaired, 'Resource ID', 'Result') == [
        *[(misspelt, 'repaired')] * 2,
        (wrong, 'left'),
    ]
    assert project.tags.get(PORT, misspelt) == {'env': '007', 'owner': 'ops'}
    assert undo_id(repaired).startswith('req-')

    everywhere = ['check', '--all-projects', '--type', 'port', '--policy', 'basics']
    assert [
        row['Resource ID']
        for row in table(project.cloud.admin, *everywhere, status=1)
        if row['Project ID'] == project.project_id
    ] == [wrong]
    tag(project, *everywhere, status=2)
    project.tags.update(PORT, wrong, {'env': 'no'})
    assert table(project, 'check') == []
    tag(manager, 'policy', 'delete', 'basics')
    assert 'basics' not in [each['name'] for each in project.tags.policies()]


def test_a_bulk_change_skips_only_what_a_policy_refuses(project):
    made = project.create_ports(2)
    for port, value in zip(made, ('prod', 'prd'), strict=True):
        project.tags.update(PORT, port, {'stage': value})
    project.colleague('manager').tags.set_policy(
        'envs', {'mode': 'enforce', 'keys': {'env': {'values': ['prod']}}}
    )
    done = table(project, 'rename', '--key', 'stage', '--to-key', 'env', status=1)
    results = {row['Resource ID']: row['Result'] for row in done}
    assert results[made[0]] == 'changed'
    assert "does not allow 'prd'" in results[made[1]]


def test_an_admin_sees_every_project(cloud, project):
    key = unique()
    tagged, bare = project.create_ports(2)
    project.tags.update(PORT, tagged, {key: 'v'})
    scope = ['--key', key, '--type', 'port', '--all-projects']
    assert [
        row['Resource ID']
        for row in table(cloud.admin, 'missing', *scope, status=1)
        if row['Project ID'] == project.project_id
    ] == [bare]
    assert table(cloud.admin, 'summary', *scope) == [
        {
            'Key': key,
            'Value': 'v',
            'Count': 1,
            'Project ID': project.project_id,
            'Project': project.project_name,
        }
    ]


def test_a_repair_names_the_creator_and_never_the_one_who_repairs(cloud, project):
    manager = project.colleague('manager')
    server = project.create_server()
    of_nobody = cloud.providers[PORT].add(project.project_id)
    policy = {'keys': {'owner': {'required': True, 'default': '$user@$project'}}}
    manager.tags.set_policy('owners', policy)
    tag(manager, 'check', '--repair', status=1)
    owner = f'{project.name}@{project.project_name}'
    assert project.tags.get('instance', server) == {'owner': owner}
    assert project.tags.get(PORT, of_nobody) == {}


def test_a_repair_that_is_refused_holds_up_no_other(project):
    port = project.create(PORT, {'cost-center': 'cc1'})
    keys = {
        'cost-center': {'values': ['CC1'], 'protected': True},
        'team': {'required': True, 'default': 'ops'},
    }
    project.colleague('manager').tags.set_policy('p', {'mode': 'enforce', 'keys': keys})
    done = table(project, 'check', '--repair', status=1)
    assert {row['Key']: row['Result'][:8] for row in done} == {
        'team': 'repaired',
        'cost-center': 'skipped:',
    }
    assert project.tags.get(PORT, port) == {'cost-center': 'cc1', 'team': 'ops'}
