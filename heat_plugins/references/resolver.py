"""Finds what a reference names. Only this module decides who may reach what.

A resource reaches stacks of its own project, as far as Heat's policy lets the caller.
To it, nothing in another project exists, even if the caller is an admin.
"""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from heat.common import exception, identifier
from heat.engine import stack as heat_stack
from heat.objects import resource as resource_objects
from heat.objects import stack as stack_objects

from heat_plugins.engine import stacks

# Rules of Heat's policy, by scope and action.
READ = ('resource', 'show')
CHANGE = ('stacks', 'update')

# In a resource's data, before a property and a logical name: the ARN that it meant.
_TARGET = 'reference:'
_REQUESTED_STATES = [(action, 'IN_PROGRESS') for action in ('CREATE', 'UPDATE')]

_PHYSICAL_NAME = re.compile(r'(.{3,242})-[a-z0-9]{12}')


class BadReference(ValueError):
    """Not one of Heat's own exceptions, so that validation reports it as a 400."""

    def __init__(self, property_name: str, value: str, problem: str) -> None:
        # The query of a signed URL is a credential.
        super().__init__(f'{property_name} "{value.partition("?")[0]}" {problem}')


class _Place(NamedTuple):
    stack_id: str
    name: str


@dataclasses.dataclass(frozen=True)
class Reference:
    """A property that names another resource."""

    property_name: str
    target_class: type
    # What the target has to be, for messages: "a launch configuration".
    noun: str
    access: tuple[str, str] = READ
    # Whether the target's Ref is only its logical name, which other stacks may use too.
    has_logical_ref: bool = False

    def resolve(self, subject: Any, value: str) -> Any:
        if self.has_logical_ref and not _addressed(value):
            return self._resolve_logical_name(subject, value)
        found = list(_named_by(subject, value))
        suitable = [each for each in found if stacks.is_a(each, self.target_class)]
        if len(suitable) == 1:
            return self._authorized(subject, value, suitable[0])
        if suitable:
            raise self.error(value, f'is ambiguous: it fits {_listed(suitable)}')
        if found:
            raise self.error(value, f'is not {self.noun}: it is {_listed(found)}')
        raise self.error(
            value,
            f'is not {self.noun} in this project: it does not exist, or was deleted or '
            f'replaced',
        )

    def _resolve_logical_name(self, subject: Any, name: str) -> Any:
        """Remember the target, so that no later resource of that name displaces it."""
        key = f'{_TARGET}{self.property_name}:{name}'
        arn = _stored_data(subject).get(key)
        if arn and _addressed(arn) and (target := self.find(subject, arn)):
            return target
        # Only a user's create or update may choose a target.
        if subject.id is not None and subject.state not in _REQUESTED_STATES:
            raise self.error(name, f'is not {self.noun} any longer: it was deleted')
        found = [
            target
            for target in _with_logical_name(subject, name)
            if stacks.is_a(target, self.target_class)
        ]
        if len(found) != 1:
            problem = f'is not the name of {self.noun} in this project'
            if found:
                problem = f'is ambiguous: it fits {_listed(found)}'
            raise self.error(name, f"{problem}. Pass the target's Arn attribute")
        target = self._authorized(subject, name, found[0])
        if subject.id is not None:
            subject.data_set(key, portable(target))
        return target

    def _authorized(self, subject: Any, value: str, target: Any) -> Any:
        if not _allowed(subject, self.access):
            rule = ':'.join(self.access)
            raise self.error(value, f'is out of reach: policy does not allow {rule}')
        return target

    def find(self, subject: Any, value: str) -> Any:
        """Return None in place of an error, for steps that must not depend on it."""
        with contextlib.suppress(BadReference):
            return self.resolve(subject, value)
        return None

    def error(self, value: str, problem: str) -> BadReference:
        return BadReference(self.property_name, value, problem)


def portable(target: Any) -> str:
    """Return a reference to a resource whose ``Ref`` is only its logical name."""
    return target.identifier().arn()


def with_stored_credentials(target: Any) -> Any:
    """Load a target again under its own stack's trust, as Heat does for a signal.

    If another user changed its nested stack, Heat would replace that stack's stored
    credentials, and delete the ones that it shares with its root stack.
    """
    stack = heat_stack.Stack.load(
        target.context, target.stack.id, use_stored_context=True
    )
    return _resource_in(stack, target.name)


def name_in_stack(stack: Any, value: str) -> str | None:
    """Return the logical name that a reference means, if it stays within the stack."""
    place = _addressed(value)
    name = place.name if place and place.stack_id == stack.id else value
    return name if name in stack else None


def busy_stacks(subject: Any) -> list[Any]:
    """Return the rows of the stacks in progress that are no part of the subject's."""
    if not _allowed(subject, READ):
        return []
    rows = {row.id: row for row in _stack_rows(subject, status='IN_PROGRESS')}
    own = subject.stack.root_stack_id()
    return [row for row in rows.values() if _root(subject, row, rows) != own]


def is_from_another_stack(subject: Any, physical_id: str) -> bool:
    own = subject.stack.root_stack_id()
    return any(
        each.stack.root_stack_id() != own for each in _named_by(subject, physical_id)
    )


@contextlib.contextmanager
def in_reach(subject: Any, targets: Mapping[str, Any]) -> Iterator[None]:
    """Let the subject's stock code find these targets as if they were in its stack."""
    own = subject.stack
    # A resource holds its stack weakly.
    subject.stack = _view = _StackView(own, targets)
    try:
        yield
    finally:
        subject.stack = own


class _StackView:
    def __init__(self, stack: Any, targets: Mapping[str, Any]) -> None:
        self._stack = stack
        self._targets = targets

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stack, name)

    def __getitem__(self, name: str) -> Any:
        return self._targets[name] if name in self._targets else self._stack[name]

    def resource_by_refid(self, refid: str) -> Any:
        return self._targets.get(refid) or self._stack.resource_by_refid(refid)


def _allowed(subject: Any, rule: tuple[str, str]) -> bool:
    context, (scope, action) = subject.context, rule
    target = {'project_id': subject.stack.tenant_id}
    with contextlib.suppress(exception.Forbidden):
        return context.policy.enforce(
            context, action, scope, target, is_registered_policy=True
        )
    return False


def _named_by(subject: Any, value: str) -> Iterator[Any]:
    addressed = _addressed(value)
    for place in {addressed} if addressed else _places(subject, value):
        if (target := _load(subject, place)) and value in (
            target.resource_id,
            portable(target),
            target.FnGetRefId(),
        ):
            yield target


def _with_logical_name(subject: Any, name: str) -> Iterator[Any]:
    for stack_row in _stack_rows(subject):
        has_the_name = resource_objects.Resource.get_by_name_and_stack(
            subject.context, name, stack_row.id
        )
        if has_the_name and (target := _load(subject, _Place(stack_row.id, name))):
            yield target


def _stored_data(subject: Any) -> Mapping[str, str]:
    """An update is validated on a copy of the resource that has no data."""
    if subject.id is not None:
        return subject.data()
    row = stacks.stored_row(subject)
    return stacks.row_data(row) if row else {}


def _addressed(value: str) -> _Place | None:
    """Read an ARN, or a signed URL, which holds one."""
    for parse in (
        identifier.ResourceIdentifier.from_arn,
        identifier.ResourceIdentifier.from_arn_url,
    ):
        with contextlib.suppress(ValueError, IndexError):
            found = parse(value)
            return _Place(found.stack_id, found.resource_name)
    return None


def _places(subject: Any, value: str) -> set[_Place]:
    """Return where a physical name, STACK-RESOURCE-SUFFIX, or a physical id may be."""
    rows = resource_objects.Resource.get_all_by_physical_resource_id(
        subject.context, value
    )
    places = {_Place(row.stack_id, row.name) for row in rows}
    if not places and (found := _PHYSICAL_NAME.fullmatch(value)):
        both = found[1]
        stack_names = [both[: dash.start()] for dash in re.finditer('-', both)]
        for row in _stack_rows(subject, name=stack_names) if stack_names else ():
            places.add(_Place(row.id, both.removeprefix(f'{row.name}-')))
    return places


def _stack_rows(subject: Any, **filters: Any) -> list[Any]:
    filters['tenant'] = subject.stack.tenant_id
    return list(
        stack_objects.Stack.get_all(subject.context, filters=filters, show_nested=True)
    )


def _root(subject: Any, row: Any, known: Mapping[str, Any]) -> str:
    while row.owner_id in known:
        row = known[row.owner_id]
    return (
        stack_objects.Stack.get_root_id(subject.context, row.id)
        if row.owner_id
        else row.id
    )


def _load(subject: Any, place: _Place) -> Any:
    if place.stack_id == subject.stack.id:
        stack = subject.stack
    else:
        row = stack_objects.Stack.get_by_id(subject.context, place.stack_id)
        if row is None or row.deleted_at or row.tenant != subject.stack.tenant_id:
            return None
        stack = heat_stack.Stack.load(subject.context, stack=row)
    return _resource_in(stack, place.name)


def _resource_in(stack: Any, name: str) -> Any:
    if name not in stack:
        return None
    target = stacks.stored_resource(stack, name)
    if target.id is None or target.action in (target.INIT, target.DELETE):
        return None
    # A resource holds its stack weakly, and nothing else holds this one.
    target.held_stack = stack
    return target


def _listed(targets: list[Any]) -> str:
    return ' and '.join(
        sorted(f'the {t.type()} "{t.name}" of stack "{t.stack.name}"' for t in targets)
    )
