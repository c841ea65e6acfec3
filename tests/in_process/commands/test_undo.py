"""Taking a bulk command back."""

import pytest

from nova_tags import client
from nova_tags.service import undo
from tests.in_process.commands.support import PORT, ports, rows, tag, tags_of, undo_id


def enforce(user, **rules):
    policy = {'mode': 'enforce', 'keys': {'cost-center': rules}}
    user.colleague('manager').tags.set_policy('costs', policy)


def backfill(user, value='wrong'):
    selection = ['--type', 'port', '--match-not-tag-key', 'cost-center']
    return undo_id(tag(user, 'set', '--tag', f'cost-center={value}', *selection))


@pytest.mark.parametrize('role', [None, 'manager', 'admin'])
def test_a_wrong_backfill_of_a_required_tag_is_undone_and_reported(project, role):
    made = project.create_ports(2)
    enforce(project, required=True)
    request_id = backfill(project)
    tag(project.colleague(role) if role else project, 'undo', request_id)
    assert tags_of(project, made) == [{}, {}]
    assert {each.resource_id for each in project.tags.compliance()} == set(made)


def test_a_colleague_cannot_use_an_undo_to_break_a_policy(project):
    project.create_ports(2)
    enforce(project, required=True)
    refused = tag(project.colleague('member'), 'undo', backfill(project), status=1)
    assert 'requires the tag' in refused.stderr


def test_a_protected_tag_needs_a_manager(project):
    made = project.create_ports(2)
    enforce(project, required=True, protected=True)
    request_id = backfill(project)
    assert 'protects the tag' in tag(project, 'undo', request_id, status=1).stderr
    tag(project.colleague('manager'), 'undo', request_id)
    assert tags_of(project, made) == [{}, {}]


@pytest.mark.parametrize('role', [None, 'admin'])
def test_the_tags_that_a_resource_was_created_with_are_no_earlier_state(project, role):
    (port,) = project.create_ports(1)
    enforce(project, required=True)
    creation = project.tags.with_options('defaults').as_one_request()
    creation.update(PORT, port, {'cost-center': '1'})
    with pytest.raises(client.Refused, match='requires the tag'):
        (project.colleague(role) if role else project).tags.undo(creation.request_id)


def test_the_rest_is_undone_only_if_asked_and_a_dry_run_changes_nothing(project):
    kept = project.create(PORT, name='corrected')
    other = project.create(PORT, name='other')
    request_id = backfill(project)
    project.colleague('member').tags.update(PORT, kept, {'cost-center': 'right'})
    before = tags_of(project, [kept, other])

    refusal = tag(project, 'undo', request_id, status=1).stderr
    assert "'cost-center' of the port 'corrected' (now 'right')" in refusal
    assert '--skip-changed' in refusal
    dry = tag(project, 'undo', request_id, '--skip-changed', '--dry-run', '-f', 'json')
    assert rows(dry, 'Name', 'Before', 'After') == [('other', 'wrong', None)]
    assert "Skipped 'cost-center' of the port 'corrected'" in dry.stderr
    assert tags_of(project, [kept, other]) == before
    tag(project, 'undo', request_id, '--skip-changed')
    assert tags_of(project, [kept, other]) == [{'cost-center': 'right'}, {}]


def test_a_resource_that_has_filled_up_holds_up_no_other(project):
    full, other = ports(project, {'old': '1'}, {'old': '1'})
    removal = tag(project, 'unset', '--key', 'old', '--type', 'port', full, other)
    project.tags.update(PORT, full, {f'k{number}': '' for number in range(50)})
    done = tag(project, 'undo', undo_id(removal), '--skip-changed')
    assert 'no room' in done.stderr
    assert project.tags.get(PORT, other) == {'old': '1'}


def test_one_command_undoes_more_than_one_request_can(project, monkeypatch):
    monkeypatch.setattr(undo, 'MAX_UNDONE', 5)
    monkeypatch.setattr(undo, 'PART_SIZE', 3)
    made, command = project.create_ports(5), project.tags.as_one_request()
    for port in made:
        command.update(PORT, port, {'a': '1', 'b': '2'})
    # The last part has the conflict.
    project.tags.update(PORT, made[0], {'a': 'since'})
    before = tags_of(project, made)
    tag(project, 'undo', command.request_id, status=1)
    assert tags_of(project, made) == before

    undone = tag(project, 'undo', command.request_id, '--skip-changed', '-f', 'json')
    assert len(rows(undone)) == 9
    assert tags_of(project, made) == [{'a': 'since'}, {}, {}, {}, {}]
    tag(project, 'undo', undo_id(undone))
    assert tags_of(project, made) == before
