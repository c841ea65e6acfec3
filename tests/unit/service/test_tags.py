import pytest

from nova_tags.model import errors
from nova_tags.model.filters import Filter
from nova_tags.model.records import flatten
from nova_tags.model.rules import Edit
from nova_tags.model.scope import ALL_PROJECTS
from nova_tags.providers import lookup
from nova_tags.store import tags as tag_store


def list_tags(tags, *arguments):
    found, marker = tags.search(*arguments)
    return flatten(found), marker


def references(*texts):
    return lookup.references([(text, None) for text in texts])


@pytest.mark.parametrize(
    ('who', 'key', 'owner', 'error'),
    [
        ({'role': 'reader'}, 'k', 'mine', errors.Forbidden),
        ({}, 'k', 'theirs', errors.NotFound),
        ({'role': 'admin', 'is_project_only': True}, 'k', 'theirs', errors.NotFound),
        ({'role': 'admin'}, 'aws:k', 'mine', errors.ReservedKey),
        (
            {'service_roles': ['service'], 'is_project_only': True},
            'aws:k',
            'mine',
            errors.ReservedKey,
        ),
    ],
)
def test_who_may_not_write(tags, things, caller, who, key, owner, error):
    with pytest.raises(error):
        tags.change(caller(**who), references(things.add(owner)), Edit({key: ''}))


@pytest.mark.parametrize(
    ('who', 'key', 'owner'),
    [
        ({}, 'k', 'mine'),
        ({'role': 'admin'}, 'k', 'theirs'),
        ({'service_roles': ['service']}, 'aws:k', 'mine'),
    ],
)
def test_who_may_write(tags, things, caller, who, key, owner):
    named = references(things.add(owner))
    tags.change(caller(**who), named, Edit({key: ''}))
    assert tags.show(caller(project=owner), *named)[1] == {key: ''}


def test_a_missing_resource_stops_a_change_unless_it_may_be_skipped(
    tags, things, caller
):
    named = references(things.add(), things.add('theirs'))
    with pytest.raises(errors.NotFound):
        tags.change(caller(), named, Edit({'k': ''}))
    (change,) = tags.change(caller(), named, Edit({'k': ''}), skip_missing=True)
    assert (change.before, change.after) == ({}, {'k': ''})


def test_pages_skip_the_deleted_and_hold_each_tag_once(tags, things, caller):
    made = sorted(things.add() for _ in range(9))
    tags.change(caller(), references(*made), Edit({'a': '', 'b': ''}))
    for each in made[2:7]:
        del things.existing[each]
    seen, marker = [], None
    for _ in range(3):
        page, marker = list_tags(tags, caller(), [], 3, marker)
        seen += [(tag.resource_id, tag.key) for tag in page]
    assert seen == [(each, key) for each in made[:2] + made[7:] for key in 'ab']
    assert marker is None


@pytest.mark.parametrize('limit', [1, 2, 7, 200, 1000])
def test_a_page_counts_tags_however_resources_share_them(tags, things, caller, limit):
    made = sorted(things.add() for _ in range(150 if limit > 7 else 5))
    tags.change(caller(), references(*made), Edit({'a': ''}))
    tags.change(
        caller(), references(*made[::2]), Edit(dict.fromkeys('bcdefghijklm', ''))
    )
    everything = list(list_tags(tags, caller(), [], None)[0])
    assert len(everything) == len(made) + 12 * len(made[::2])
    marker = None
    for start in range(0, len(everything), limit):
        page, marker = list_tags(tags, caller(), [], limit, marker)
        assert list(page) == everything[start : start + limit]
    assert marker is None


@pytest.mark.parametrize('limit', [1, 1000])
@pytest.mark.parametrize('window_size', [1, 2, 4, 27])
def test_a_page_that_no_index_serves_ends_early_and_loses_nothing(
    tags, things, caller, monkeypatch, window_size, limit
):
    monkeypatch.setattr(tag_store, 'WINDOW_SIZE', window_size)
    made = sorted(things.add() for _ in range(9))
    tags.change(caller(), references(*made), Edit(dict.fromkeys('abc', 'web')))
    tags.change(caller(), references(*made[-2:]), Edit(dict.fromkeys('ac', 'my-db')))

    def pages(*given):
        page, marker = list_tags(tags, caller(), given, limit)
        yield [(tag.resource_id, tag.key) for tag in page]
        while marker:
            page, marker = list_tags(tags, caller(), given, limit, marker)
            yield [(tag.resource_id, tag.key) for tag in page]

    expected = [(each, key) for each in made[-2:] for key in 'ac']
    by_end = list(pages(Filter('value', ['*db'])))
    assert [tag for page in by_end for tag in page] == expected
    assert len(by_end) > 27 // window_size - 1
    by_id = pages(Filter('resource-id', [f'*{made[-1][-12:]}']))
    assert [key for page in by_id for _, key in page] == ['a', 'b', 'c']
    assert next(pages(Filter('value', ['my*']))) == expected[:limit]


def test_selectors_combine_and_negate(tags, things, caller):
    both, one, neither = (things.add() for _ in range(3))
    tags.change(caller(), references(both, one), Edit({'env': 'prod'}))
    tags.change(caller(), references(both), Edit({'owner': 'ann'}))

    def selected(*selectors):
        selection = tags.select(caller(), 'thing', selectors)
        return set(filter(selection.includes, things.existing))

    unowned = Filter('not-tag-key', ['owner'])
    assert selected(unowned) == {one, neither}
    assert selected(unowned, Filter('tag:env', ['pr*'])) == {one}


def test_projects_keep_their_own_tags_on_what_they_share(tags, things, caller):
    named = references(things.add('theirs', shared=True))
    for project in ('mine', 'theirs'):
        tags.change(caller(project=project), named, Edit({'by': project}))
    assert [tag.value for tag in list_tags(tags, caller(), [], None)[0]] == ['mine']
    with pytest.raises(errors.Forbidden):
        tags.search(caller(scope=ALL_PROJECTS), [], None)


def test_the_inventory_has_what_is_shared_only_if_asked(inventory, things, caller):
    own, shared = things.add(), things.add('theirs', shared=True, name='common')
    things.add('theirs', name='common')

    def listed(*names):
        entries, _ = inventory.resources(caller(), [], names, [], 10, None)
        return [each.resource_key.resource_id for each in entries]

    assert (listed(), listed('common')) == ([own], [shared])
