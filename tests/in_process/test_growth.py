"""A small answer costs little, whatever lies behind it."""

import difflib

import sqlalchemy as sa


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
