import pytest

from tests.support import faults
from tests.support.cloud import unique, wait_for


@pytest.mark.parametrize(
    ('more', 'count'),
    [
        ({}, 1),
        ({'min_count': 3}, 3),
        ({'max_count': 2, 'return_reservation_id': True}, 2),
    ],
)
def test_every_new_server_has_its_tags_when_the_call_returns(project, more, count):
    assert project.post_server(ec2_tags={'env': 'é😀'}, **more).status_code == 202
    assert [(tag.key, tag.value) for tag in project.tags.list()] == [
        ('env', 'é😀')
    ] * count


@pytest.mark.parametrize(
    ('fields', 'status'),
    [
        ({'ec2_tags': ['a']}, 400),
        ({'ec2_tags': {'a': 1}}, 400),
        ({'ec2_tags': {'k' * 129: ''}}, 400),
        ({'ec2_tags': {f'k{n}': '' for n in range(51)}}, 400),
        ({'ec2_tags': {'aws:a': ''}}, 403),
        ({'ec2_tags': {'a': ''}, 'flavorRef': 'absent'}, 400),
    ],
)
def test_a_refused_request_makes_no_server(module_project, fields, status):
    assert module_project.post_server(**fields).status_code == status
    assert module_project.compute.get('/servers').json() == {'servers': []}


def test_the_word_elsewhere_in_a_request_is_left_alone(project):
    server = project.create_server(metadata={'ec2_tags': 'plain'}, wait=False)
    assert project.server(server)['metadata'] == {'ec2_tags': 'plain'}


@pytest.mark.disruptive
def test_no_server_is_left_if_its_tags_cannot_be_written(sandbox, project):
    with faults.tag_table_missing(sandbox):
        assert project.post_server(ec2_tags={'a': ''}).status_code == 503
        assert project.compute.get('/servers').json() == {'servers': []}
    with faults.tag_writes_failing(sandbox):
        assert project.post_server(ec2_tags={'a': ''}, min_count=2).status_code == 503
    assert project.compute.get('/servers').json() == {'servers': []}


def test_servers_are_deleted_again_if_the_write_fails_after_nova_has_acted(
    sandbox, project
):
    with faults.key_failing(sandbox, key := unique(), once_server_exists=True):
        assert project.post_server(ec2_tags={key: ''}, min_count=2).status_code == 503
    wait_for(lambda: project.compute.get('/servers').json() == {'servers': []})


def test_a_failed_tag_write_never_deletes_a_volume_that_was_handed_in(sandbox, project):
    volume, key = project.create_volume(), unique()
    project.sdk.block_storage.set_volume_bootable_status(volume, True)
    root = {
        'boot_index': 0,
        'uuid': volume,
        'source_type': 'volume',
        'destination_type': 'volume',
        'delete_on_termination': True,
    }
    fields = {'ec2_tags': {key: 'v'}, 'imageRef': '', 'block_device_mapping_v2': [root]}
    with faults.key_failing(sandbox, key):
        assert project.post_server(**fields).status_code == 503
    assert project.compute.get('/servers').json() == {'servers': []}

    with faults.key_failing(sandbox, key, once_server_exists=True):
        answer = project.post_server(**fields)
    assert answer.status_code == 202
    assert 'will be written later' in answer.headers['Warning']
    server = answer.json()['server']['id']
    assert wait_for(lambda: project.tags.get('instance', server)) == {key: 'v'}
    project.wait_for_server(server)
    assert project.sdk.block_storage.get_volume(volume).status == 'in-use'


def test_a_batch_that_novas_database_shows_in_part_is_not_taken_for_tagged(
    sandbox, project
):
    with faults.second_server_hidden(sandbox, project.project_id):
        answer = project.post_server(ec2_tags={'k': 'v'}, min_count=2)
        assert answer.json()['computeFault']['reason'] == 'PartlyDone'
    wait_for(lambda: [tag.value for tag in project.tags.list()] == ['v', 'v'])
