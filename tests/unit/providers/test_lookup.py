import pytest

from nova_tags.model import errors
from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey
from nova_tags.model.scope import ALL_PROJECTS
from nova_tags.providers import lookup, registry
from nova_tags.providers.base import Ownership
from nova_tags.store.tags import TagStore

SAME_START = 'a' * 17


def resolve(caller, *texts):
    references = lookup.references([(text, None) for text in texts])
    return lookup.resolve_all(caller, references)


def test_every_form_of_an_id_names_the_same_resource(things, caller):
    made = things.add()
    caller().known_ids.add_aliases({'th-0000002a': made})
    forms = (
        made,
        made.upper(),
        made.replace('-', ''),
        things.ec2_id(made),
        'th-0000002a',
    )
    assert resolve(caller(), *forms) == [ResourceKey('mine', 'thing', made)] * len(
        forms
    )


def test_an_id_must_suit_the_stated_type():
    volume, instance = registry.get('volume'), registry.get('instance')
    assert lookup.reference(f'vol-{SAME_START}', volume).provider is volume
    assert lookup.reference(f'vol-{SAME_START}', instance) is None


def test_every_malformed_id_is_named(things):
    with pytest.raises(errors.MalformedId) as caught:
        lookup.references([(text, None) for text in ['th-1', f'th-{SAME_START}', 'x']])
    assert caught.value.ids == ['th-1', 'x']


def test_too_many_ids_are_refused(things):
    with pytest.raises(errors.TooManyResources):
        lookup.references([(f'th-{SAME_START}', None)] * 1001)


def test_another_projects_resource_is_as_good_as_missing(things, caller):
    theirs = things.add('theirs')
    caller().known_ids.add_aliases({'th-0000002a': theirs})
    for text in (things.ec2_id(theirs), 'th-0000002a', f'th-{SAME_START}'):
        with pytest.raises(errors.NotFound) as caught:
            resolve(caller(), text)
        assert str(caught.value) == f"The thing ID '{text}' does not exist"
        assert caught.value.reason == 'InvalidThingID.NotFound'


def test_an_admin_works_with_the_owners_tags_unless_it_is_shared(things, caller):
    private, shared = things.add('theirs'), things.add('theirs', shared=True)
    found = resolve(caller('admin', scope=ALL_PROJECTS), private, shared)
    assert [each.project_id for each in found] == ['theirs', 'mine']


def test_an_id_that_fits_two_is_ambiguous_but_a_strangers_does_not_count(
    things, caller
):
    first = things.add(start=SAME_START)
    things.add('theirs', SAME_START)
    assert resolve(caller(), f'th-{SAME_START}')[0].resource_id == first
    second = things.add(start=SAME_START)
    with pytest.raises(errors.AmbiguousId, match=', '.join(sorted([first, second]))):
        resolve(caller(), f'th-{SAME_START}')


def test_only_what_exists_and_is_still_the_projects_is_live(things, caller):
    own, deleted = things.add(), things.add()
    shared = things.add('theirs', shared=True)
    things.add('its new owner')
    resource_keys = [ResourceKey('mine', 'thing', each) for each in things.existing]
    del things.existing[deleted]
    alive = {each.resource_id for each in lookup.live(caller(), resource_keys)}
    assert alive == {own, shared}


def test_the_nearest_resource_wins_an_id(things, caller):
    for ownership in (Ownership.SHARED, Ownership.PUBLIC, Ownership.OWN):
        owner = 'mine' if ownership is Ownership.OWN else 'theirs'
        made = things.add(owner, SAME_START, ownership=ownership)
        assert resolve(caller(), f'th-{SAME_START}')[0].resource_id == made


def test_what_is_only_offered_has_no_ec2_id_until_it_is_tagged(
    things, caller, tag_database
):
    made = things.add('theirs', SAME_START, ownership=Ownership.OFFERED)
    with pytest.raises(errors.NotFound):
        resolve(caller(), f'th-{SAME_START}')
    found = resolve(caller(), made)
    TagStore(tag_database).update(found, lambda *_: {'k': 'v'}, Origin())
    assert found == resolve(caller(), f'th-{SAME_START}')


@pytest.mark.parametrize('prefix', ['aki', 'ari'])
def test_ec2_apis_other_image_prefixes_are_for_its_own_ids_only(prefix):
    assert lookup.reference(f'{prefix}-0000002a').provider is registry.get('image')
    assert lookup.reference(f'{prefix}-{SAME_START}') is None
