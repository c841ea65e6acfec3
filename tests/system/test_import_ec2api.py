"""Moving in from a database that ec2-api 17 itself made."""

from nova_tags.sandbox import clients
from tests.support import peers
from tests.support.cloud import aws_filters, aws_tags, ec2_error, ec2_id


def test_tags_and_old_ids_come_across(cloud, project, tmp_path):
    server, volume = (
        project.create_server({'taken': 'ours'}, networked=True),
        project.create_volume(),
    )
    url = f'sqlite:///{tmp_path}/ec2api.db'
    with peers.ec2_api(cloud, url, tmp_path) as endpoint:
        old = clients.ec2(endpoint, project.keys)
        for describe in (
            old.describe_instances,
            old.describe_volumes,
            old.describe_images,
        ):
            describe()
        old_ids = peers.ec2_api_ids(url)
        old.create_tags(
            Resources=[old_ids[each] for each in (server, volume, cloud.image)],
            Tags=aws_tags({'env': 'é'}),
        )
        old.create_tags(
            Resources=[old_ids[server]],
            Tags=aws_tags({'taken': 'theirs', 'AWS:x': 'v'}),
        )
        vpc = old.create_vpc(CidrBlock='10.8.0.0/16')['Vpc']['VpcId']
        old.create_tags(Resources=[vpc], Tags=aws_tags({'env': 'v'}))

    command = 'import-ec2api', '--ec2api-config-file', tmp_path / 'ec2api.conf'
    assert 'Would import 3 tags' in cloud.manage(*command, '--dry-run')
    assert len(list(project.tags.list())) == 1
    first, second = cloud.manage(*command), cloud.manage(*command)
    assert f"Skipped {vpc} 'env': nova-tags has no such type" in first
    assert "'taken': it already has another value" in first
    assert "'AWS:x' is reserved" in first
    assert 'Imported 0 tags and 0 old ids; 3 tags were there already' in second
    assert {tag.resource_id for tag in project.tags.list(key='env', value='é')} == {
        server,
        volume,
        cloud.image,
    }

    project.ec2.create_tags(Resources=[old_ids[volume]], Tags=aws_tags({'new': '1'}))
    assert project.tags.get('volume', old_ids[volume]) == {'env': 'é', 'new': '1'}
    by_old_id = project.ec2.describe_tags(
        Filters=aws_filters({'resource-id': old_ids[server]})
    )
    assert {tag['ResourceId'] for tag in by_old_id['Tags']} == {ec2_id(server)}
    error = ec2_error(
        cloud.new_member().ec2.describe_instances, InstanceIds=[old_ids[server]]
    )
    assert error[1] == 'InvalidInstanceID.NotFound'
