"""Tag with Heat, and find by tag, through the proxy."""

from nova_tags import client
from tests.support import stacks
from tests.support.cloud import aws_filters, aws_tags, ec2_id


def test_a_stacks_servers_are_found_by_tag(project, asked_elsewhere):
    web = [
        {**each, 'PropagateAtLaunch': True}
        for each in aws_tags({'env': 'prod', 'role': 'web'})
    ]
    template = {
        'database': stacks.instance({'env': 'prod', 'role': '東京 🗼'}),
        'launch': stacks.launch_configuration(),
        'group': stacks.scaling_group(web, MinSize=2),
    }
    stack = stacks.Stack(project, stacks.hot(template))
    database, members = {stack['database']}, set(stack.members('group').values())

    assert len(members) == 2
    assert stack.tags('database') == {
        'env': 'prod',
        'role': '東京 🗼',
        **stack.automatic_tags('database'),
    }
    for key, value, expected in [
        ('env', 'prod', database | members),
        ('role', '東京 🗼', database),
        ('role', 'web', members),
        ('role', 'Web', set()),
    ]:
        natively = project.tags.servers(client.Selector({key: value}))
        assert {each['id'] for each in natively} == expected
        found = project.ec2.describe_instances(
            Filters=aws_filters({f'tag:{key}': value})
        )
        assert {
            instance['InstanceId']
            for reservation in found['Reservations']
            for instance in reservation['Instances']
        } == set(map(ec2_id, expected))

    stack.delete()
    assert project.ec2.describe_tags()['Tags'] == []
    assert asked_elsewhere == []


def test_every_type_is_looked_up_in_novas_region(project, asked_elsewhere):
    made = project.create_one_of_each()
    ids = {ec2_id(uuid, name) for name, uuid in made.items()}

    project.ec2.create_tags(Resources=sorted(ids), Tags=aws_tags({'k': 'v'}))

    assert {each['ResourceId'] for each in project.ec2.describe_tags()['Tags']} == ids
    for name, uuid in made.items():
        assert project.tags.get(name, uuid) == {'k': 'v'}
    assert asked_elsewhere == []
