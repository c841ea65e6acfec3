"""Cinder's volume backups take tags like any other type."""

import pytest

from nova_tags import client
from tests.support.cloud import aws_tags, ec2_error, ec2_id, unique, wait_for


def test_a_backup_is_tagged_found_reported_and_purged(cloud, project, stranger):
    volume, name = project.create_volume(), unique()
    tagged = project.create_backup(volume, name=name)
    untagged = project.create_backup(volume)
    aws_id = ec2_id(tagged, 'backup')

    project.ec2.create_tags(Resources=[aws_id], Tags=aws_tags({'keep': '30d'}))
    (tag,) = project.ec2.describe_tags()['Tags']
    assert (tag['ResourceType'], tag['ResourceId']) == ('backup', aws_id)
    tagging = project.aws('resourcegroupstaggingapi')
    (mapping,) = tagging.get_resources()['ResourceTagMappingList']
    assert mapping['ResourceARN'].endswith(f':backup/{aws_id}')
    project.openstack('ec2', 'tag', 'set', '--type=volume-backup', name, '--tag=by=cli')
    assert project.tags.get('backup', tagged) == {'keep': '30d', 'by': 'cli'}

    # An admin sees every project's backups, but they are not the admin's.
    for outsider in (stranger, cloud.admin):
        call = outsider.ec2.create_tags
        error = ec2_error(call, Resources=[aws_id], Tags=aws_tags({'k': ''}))
        assert error[1] == 'InvalidBackup.NotFound'
    with pytest.raises(client.NotFound):
        stranger.tags.get('backup', tagged)
    assert cloud.admin.tags.get('backup', tagged)['keep'] == '30d'

    draft = {
        'projects': [project.project_id],
        'resource_types': ['backup'],
        'keys': {'keep': {'required': True}},
    }
    for tags in (project.tags, cloud.admin.tags.for_all_projects()):
        assert [each.resource_id for each in tags.compliance(draft=draft)] == [untagged]

    project.tags.update('backup', untagged, {'keep': '1d'})
    project.sdk.block_storage.delete_backup(tagged)
    wait_for(lambda: len(project.backed_up_volumes()) == 1)
    assert [tag.resource_id for tag in project.tags.list()] == [untagged]
    would_purge = cloud.manage('purge', '--dry-run')
    assert (tagged in would_purge, untagged in would_purge) == (True, False)
