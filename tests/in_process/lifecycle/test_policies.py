"""Storing policies with guards, expiry and schedules, and asking about guards."""

import pytest

from nova_tags import client
from tests.in_process.commands.support import table, tag

MATCH = {'match': {'env': 'prod'}}


def test_a_bad_rule_is_refused_with_the_cause(project, enforce):
    expiry, schedule = MATCH | {'after': '1d'}, MATCH | {'running': '07:00-19:00'}
    for field, rule, cause in [
        ('guards', {}, 'entry 1 of guards lacks the field match'),
        ('guards', {'match': {}}, 'match must have 1 to 10 keys'),
        (
            'guards',
            {'match': {'env': 1}},
            'match in entry 1 of guards must be text or a list',
        ),
        (
            'guards',
            MATCH | {'deny': ['reboot']},
            "deny takes delete and stop, not 'reboot'",
        ),
        ('guards', MATCH | {'allow': ['a']}, "unknown field 'allow'"),
        (
            'expiry',
            expiry | {'after': '2 weeks'},
            'after must be a whole number with d',
        ),
        ('expiry', expiry | {'after': '1M'}, r'm \(minutes\)'),
        ('expiry', expiry | {'notice': '0d'}, 'notice must be from 1s'),
        ('expiry', expiry | {'grace': '999999999d'}, 'grace must be from 1s'),
        ('schedules', schedule | {'timezone': 'CEST'}, "'CEST' is no time zone"),
        ('schedules', schedule | {'timezone': '../etc/passwd'}, 'is no time zone'),
        ('schedules', schedule | {'running': '7am-7pm'}, 'must be days and hours'),
        ('schedules', schedule | {'running': 'Mo-Fr 07:00-19:00'}, "'mo' is no day"),
        ('schedules', schedule | {'running': '07:00-25:00'}, '25:00 is no time of day'),
        ('schedules', schedule | {'running': '07:00-07:00'}, 'A whole day is'),
        ('schedules', schedule | {'action': 'delete'}, 'must be stop or shelve'),
    ]:
        with pytest.raises(client.Refused, match=cause):
            enforce(**{field: [rule]})
    with pytest.raises(client.Refused, match='are for servers'):
        enforce(expiry=[expiry], resource_types=['volume'])
    assert project.tags.policies() == []


def test_a_guard_whose_key_is_not_protected_is_warned_of(enforce):
    assert "'env' is not protected" in enforce(guards=[MATCH])[0]
    assert 'not protected' not in ' '.join(
        enforce(guards=[MATCH], keys={'env': {'protected': True}})
    )


def test_a_guard_matches_every_key_and_passes_its_roles(project, stranger, enforce):
    guard = {
        'match': {'env': ['prod*', 'live'], 'tier': 'db'},
        'allow_roles': ['Manager'],
    }
    enforce(guards=[guard])
    volumes = [
        project.create('volume', tags)
        for tags in [
            {'env': 'prod2', 'tier': 'db'},
            {'env': 'live'},
            {'env': 'dev', 'tier': 'db'},
        ]
    ]
    resources = [('volume', volume) for volume in volumes]
    (refusal,) = project.tags.lifecycle.guard_refusals(resources)
    assert f"'p' guards the volume {volumes[0]} against deletion" in refusal
    assert "'env=prod2' and 'tier=db'" in refusal
    assert project.tags.lifecycle.guard_refusals(resources, 'stop') == []
    assert project.colleague('manager').tags.lifecycle.guard_refusals(resources) == []
    assert stranger.tags.lifecycle.guard_refusals(resources) == []
    foreign = {'type': 'volume', 'id': volumes[0], 'project_id': project.project_id}
    assert (
        stranger.compute.post(
            '/os-ec2-tags/guards', json={'resources': [foreign]}
        ).status_code
        == 403
    )


def test_a_file_is_previewed_stored_and_shown(project, tmp_path):
    manager, file = project.colleague('manager'), tmp_path / 'p.yaml'
    project.create_server({'env': 'dev'}, 'box')
    file.write_text(
        'schedules:\n  - match: {env: dev}\n    running: Mon-Fri 07:00-19:00\n'
        '    timezone: Europe/Berlin\n'
    )
    stop, _ = table(project, 'lifecycle', '--policy-file', file)
    assert (stop['Name'], stop['Due At'][:16], stop['Mode']) == (
        'box',
        '2027-03-01T18:00',
        'audit',
    )
    tag(manager, 'policy', 'set', 'hours', file)
    assert 'Europe/Berlin' in tag(project, 'policy', 'show', 'hours').stdout
    assert 'tag lifecycle' in tag(project, 'check').stderr


def test_an_audited_guard_is_listed_and_refuses_nothing(project, stranger, enforce):
    volume = project.create('volume', {'env': 'prod'}, 'data')
    project.delete_server(project.create_server({'env': 'prod'}))
    stranger.create_server({'env': 'prod'})
    assert len(project.tags.lifecycle.guarded({'guards': [MATCH]})) == 1
    enforce(guards=[MATCH], mode='audit')
    (row,) = table(project, 'lifecycle', '--guards')
    assert (row['Name'], row['Mode'], row['Deny']) == ('data', 'audit', 'delete')
    assert project.tags.lifecycle.guard_refusals([('volume', volume)]) == []
