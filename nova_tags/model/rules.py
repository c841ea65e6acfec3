"""What a tag may hold, and how an edit changes a resource's tags."""

import dataclasses
import enum
import functools
import re
from collections.abc import Iterable, Mapping, Sequence

from nova_tags.model import errors

MAX_KEY_LENGTH = 128
MAX_VALUE_LENGTH = 256
MAX_USER_TAGS = 50
MAX_RESOURCES = 1000
MAX_REMOVALS = 1000
RESERVED_PREFIX = 'aws:'
# The tag that AWS's tools show as a resource's name.
NAME_KEY = 'Name'

# XML 1.0 cannot carry these, and one of them makes a client reject a whole answer.
UNSTORABLE = re.compile('[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]')


def is_reserved(key: str) -> bool:
    return key[: len(RESERVED_PREFIX)].lower() == RESERVED_PREFIX


def count_user_tags(keys: Iterable[str]) -> int:
    return sum(not is_reserved(key) for key in keys)


def check_key(key: str) -> None:
    if not key:
        raise errors.InvalidInput('A tag key cannot be empty')
    _check_text(key, MAX_KEY_LENGTH, f'The tag key {errors.quoted(key)}')


def check_tag(key: str, value: str) -> None:
    check_key(key)
    _check_text(value, MAX_VALUE_LENGTH, f'The value of tag {errors.quoted(key)}')


def check_tags(tags: Mapping[str, str]) -> None:
    for key, value in tags.items():
        check_tag(key, value)
    check_count(tags)


def check_count(keys: Iterable[str], resource_name: str = 'A resource') -> None:
    user_keys = [key for key in keys if not is_reserved(key)]
    if len(user_keys) > MAX_USER_TAGS:
        subject = resource_name[0].upper() + resource_name[1:]
        raise errors.TooManyTags(
            f'{subject} can have at most {MAX_USER_TAGS} tags, not '
            f'{len(user_keys)}: there is no room for '
            f'{errors.quoted(user_keys[MAX_USER_TAGS])}'
        )


def _check_text(text: str, limit: int, subject: str) -> None:
    if len(text) > limit:
        raise errors.InvalidInput(
            f'{subject} has {len(text)} characters; the limit is {limit}'
        )
    if found := UNSTORABLE.search(text):
        raise errors.InvalidInput(
            f'{subject} holds the character U+{ord(found[0]):04X}, which is not allowed'
        )


@dataclasses.dataclass(frozen=True)
class Removal:
    key: str
    # With a value, the tag goes only if it holds that value.
    value: str | None = None


@dataclasses.dataclass(frozen=True)
class Edit:
    """A change to a resource's tags. Making one checks it."""

    set: Mapping[str, str] = dataclasses.field(default_factory=dict)
    remove: Sequence[Removal] = ()
    remove_all_user_tags: bool = False
    # What these keys must hold for the edit to be made; None is for absent.
    expect: Mapping[str, str | None] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        check_tags(self.set)
        if len(self.remove) > MAX_REMOVALS:
            raise errors.InvalidInput(
                f'A request can remove at most {MAX_REMOVALS} tags'
            )
        for removal in self.remove:
            check_tag(removal.key, removal.value or '')
            if removal.key in self.set:
                raise errors.InvalidInput(
                    f'The tag {errors.quoted(removal.key)} is both set and removed'
                )

    @classmethod
    def of(
        cls,
        tags: Mapping[str, str | None],
        expect: Mapping[str, str | None] | None = None,
    ) -> 'Edit':
        """Set these tags, and remove those that are None."""
        return cls(
            {key: value for key, value in tags.items() if value is not None},
            [Removal(key) for key, value in tags.items() if value is None],
            expect=expect or {},
        )

    @classmethod
    def between(cls, before: Mapping[str, str], after: Mapping[str, str]) -> 'Edit':
        changed = {key for key, _ in before.items() ^ after.items()}
        return cls.of({key: after.get(key) for key in sorted(changed)})

    @functools.cached_property
    def reserved_keys(self) -> list[str]:
        keys = [*self.set, *(removal.key for removal in self.remove)]
        return [key for key in keys if is_reserved(key)]

    def apply(self, tags: Mapping[str, str], resource_name: str) -> dict[str, str]:
        """Return ``tags`` as edited. ``resource_name`` is for errors."""
        for key, value in self.expect.items():
            if tags.get(key) != value:
                raise errors.Conflict(
                    f'The tag {errors.quoted(key)} of {resource_name} is not as '
                    f'expected: it is {errors.quoted_value(tags.get(key))} now'
                )
        result = {
            key: value
            for key, value in tags.items()
            if is_reserved(key) or not self.remove_all_user_tags
        }
        for removal in self.remove:
            if removal.key in result and removal.value in (None, result[removal.key]):
                del result[removal.key]
        result.update(self.set)
        if self.set:
            check_count(result, resource_name)
        return result


class Option(enum.StrEnum):
    """How a client asks tag policies to treat a write."""

    # Break them rather than fail, as a scaling group must. For services only.
    REPORT = 'report'
    # The resource is new: add their defaults.
    DEFAULTS = 'defaults'
    # Leave out the removals that they would refuse, and never refuse string tags.
    KEEP = 'keep'


def from_pairs(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the tags, or raise if a key is given twice with different values."""
    tags: dict[str, str] = {}
    for key, value in pairs:
        if tags.setdefault(key, value) != value:
            raise errors.DuplicateKey(key)
    return tags
