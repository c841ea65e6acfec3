"""A small answer costs little, whatever lies behind it."""

import difflib

import sqlalchemy as sa

from bench.scale import everything
from nova_tags import client
from nova_tags.model import paging, project_tags
from nova_tags.model.policies import Policy
from nova_tags.model.rule_kinds.values import Values


def test_the_nearest_of_many_values_is_found_among_a_few(project, monkeypatch):
    compared, get_close_matches = [], difflib.get_close_matches

    def counting(word, possibilities, **options):
        compared.append(len(possibilities))
        return get_close_matches(word, possibilities, **options)

    monkeypatch.setattr(difflib, 'get_close_matches', counting)
    for typed in ('CC-00417-dep', 'C-00417-dept'):
        project.create_server({'cost': typed})
    values = [f'CC-{number:05}-dept' for number in range(1000)]
    found = project.tags.compliance(draft={'keys': {'cost': {'values': values}}})
    assert [violation.message.rpartition(' ')[2] for violation in found] == [
        "'CC-00417-dept'."
    ] * 2
    assert max(compared) <= 20


def test_a_violation_does_not_go_through_the_allowed_values(project, monkeypatch):
    looked_at = []

    def counting(function):
        def counted(*arguments):
            looked_at.append(arguments)
            return function(*arguments)

        return counted

    monkeypatch.setattr(Values, 'problem', counting(Values.problem))
    monkeypatch.setattr(project_tags, 'keys_in', counting(project_tags.keys_in))
    values = [f'CC-{number:05}-dept' for number in range(1000)]
    manager = project.colleague('manager')
    manager.tags.set_policy('cost', {'keys': {'cost': {'values': values}}})
    project.create_server({'cost': ' cc-00417-DEPT'})
    # The first request parses the policy.
    list(project.tags.compliance())
    looked_at.clear()
    (violation,) = project.tags.compliance()
    assert violation.repair == {'cost': 'CC-00417-dept'}
    assert 0 < len(looked_at) < 20


def test_a_history_search_that_finds_nothing_takes_few_statements(project):
    for _ in range(10):
        project.create_server({f'k{number}': '' for number in range(50)})
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, 'before_cursor_execute', note)
    try:
        answer = project.compute.get('/os-ec2-tags/history?resource_id=*zzz&limit=1')
    finally:
        sa.event.remove(sa.Engine, 'before_cursor_execute', note)
    assert answer.json()['changes'] == []
    assert sum('ec2_tags_history' in statement for statement in statements) <= 6


def test_a_page_of_resources_ends_though_nothing_matches(project, monkeypatch):
    monkeypatch.setattr(paging, 'MAX_EXAMINED', 3)
    *_, last = sorted(project.create_server({'env': 'prod'}) for _ in range(7))
    project.tags.clear('instance', last)
    first = project.compute.get('/os-ec2-tags/resources?not-tag-key=env').json()
    assert (first['resources'], len(first['resources_links'])) == ([], 1)
    found = project.tags.resources(selector=client.Selector(not_keys=['env']))
    assert [resource.resource_id for resource in found] == [last]


def test_a_projects_resources_meet_only_its_own_policies(cloud, monkeypatch):
    members = [cloud.new_member() for _ in range(20)]
    for member in members:
        member.create_server()
        member.colleague('manager').tags.set_policy(
            'p', {'keys': {'a': {'required': True}}}
        )
    asked, binds = [], Policy.binds
    monkeypatch.setattr(
        Policy, 'binds', lambda *arguments: asked.append(1) or binds(*arguments)
    )
    found = cloud.admin.tags.compliance(policy='p', all_projects=True)
    assert {violation.project_id for violation in found} >= {
        each.project_id for each in members
    }
    assert len(asked) < len(members) ** 2 / 2


def test_the_benchmark_leaves_out_no_route_action_command_or_job():
    assert everything.uncovered() == set()
