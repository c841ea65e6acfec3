import re

import pytest

from nova_tags import client


def test_what_an_undo_refuses_and_skips(project):
    def refusal(user, request_id):
        with pytest.raises(client.Refused) as caught:
            user.tags.undo(request_id)
        return caught.value

    kind, ports = 'network-interface', project.create_ports(3)
    project.tags.change([(kind, each) for each in ports], {'k': 'old', 'gone': ''})
    command = project.tags.as_one_request()
    for each in ports:
        command.update(kind, each, {'k': 'new', 'gone': None, 'added': ''})
    project.tags.update(kind, ports[0], {'k': 'since', 'other': ''})
    conflict = refusal(project, command.request_id)
    assert (conflict.status, conflict.reason) == (409, 'TagConflict')
    assert re.search(r"'k' of the port '\w+' \(now 'since'\)", str(conflict))
    assert refusal(project.colleague('reader'), command.request_id).status == 403

    project.tags.update(kind, ports[0], {'k': 'new'})
    manager = project.colleague('manager')
    manager.tags.set_policy(
        'p', {'mode': 'enforce', 'keys': {'k': {'values': ['new']}}}
    )
    colleague = project.colleague('member')
    assert refusal(colleague, command.request_id).reason == 'TagPolicyViolation'
    assert project.tags.get(kind, ports[1]) == {'k': 'new', 'added': ''}
    manager.tags.delete_policy('p')

    project.delete(kind, ports[2])
    changes, skipped = project.tags.undo(command.request_id)
    assert (len(changes), {each.resource_id for each in skipped}) == (6, {ports[2]})
    assert project.tags.get(kind, ports[0]) == {'k': 'old', 'gone': '', 'other': ''}
    project.tags.undo(changes[0].request_id)
    assert project.tags.get(kind, ports[1]) == {'k': 'new', 'added': ''}

    heat = project.with_service_token()
    heat.update(kind, ports[0], {'aws:k': 'v'})
    heat = heat.as_one_request()
    heat.update(kind, ports[0], {'aws:k': None})
    assert refusal(project, heat.request_id).status == 403
