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

from heat_plugins.engine import events, stacks

# Rules of Heat's policy, by scope and action.
READ = ('resource', 'show')
CHANGE = ('stacks', 'update')

# In a resource's data, before a property and a logical name: the ARN that it meant.
_TARGET = 'reference:'
_REQUESTED_STATES = (('CREATE', 'IN_PROGRESS'), ('UPDATE', 'IN_PROGRESS'))

_PHYSICAL_NAME = re.compile(r'(.{3,242})-[a-z0-9]{12}')


class BadReference(ValueError):
    """Not one of Heat's own exceptions, so that validation reports it as a 400."""

    def __init__(self, property_name: str, value: str, problem: str) -> None:
        # The query of a signed URL is a credential.
        super().__init__(f'{property_name} "{value.partition("?")[0]}" {problem}')


class _Location(NamedTuple):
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

    def resolve(self, heat_resource: Any, value: str) -> Any:
        if self.has_logical_ref and not _parse_arn(value):
            return self._resolve_logical_name(heat_resource, value)
        found = list(_targets_named_by(heat_resource, value))
        suitable = [
            target for target in found if stacks.is_a(target, self.target_class)
        ]
        if len(suitable) == 1:
            return self._authorized(heat_resource, value, suitable[0])
        if suitable:
            raise self.error(value, f'is ambiguous: it fits {_describe_all(suitable)}')
        if found:
            raise self.error(value, f'is not {self.noun}: it is {_describe_all(found)}')
        raise self.error(
            value,
            f'is not {self.noun} in this project: it does not exist, or was deleted or '
            f'replaced',
        )

    def _resolve_logical_name(self, heat_resource: Any, name: str) -> Any:
        """Remember the target, so that no later resource of that name displaces it."""
        key = f'{_TARGET}{self.property_name}:{name}'
        arn = _stored_data(heat_resource).get(key)
        if arn and _parse_arn(arn) and (target := self.find(heat_resource, arn)):
            return target
        # Only a user's create or update may choose a target.
        if (
            heat_resource.id is not None
            and heat_resource.state not in _REQUESTED_STATES
        ):
            raise self.error(name, f'is not {self.noun} any longer: it was deleted')
        found = [
            target
            for target in _with_logical_name(heat_resource, name)
            if stacks.is_a(target, self.target_class)
        ]
        if len(found) != 1:
            problem = f'is not the name of {self.noun} in this project'
            if found:
                problem = f'is ambiguous: it fits {_describe_all(found)}'
            raise self.error(name, f"{problem}. Pass the target's Arn attribute")
        target = self._authorized(heat_resource, name, found[0])
        if heat_resource.id is not None:
            heat_resource.data_set(key, arn_of(target))
        return target

    def _authorized(self, heat_resource: Any, value: str, target: Any) -> Any:
        if not _allowed(heat_resource, self.access):
            rule = ':'.join(self.access)
            raise self.error(value, f'is out of reach: policy does not allow {rule}')
        return target

    def find(self, heat_resource: Any, value: str) -> Any:
        """Return None in place of an error, for steps that must not depend on it."""
        with events.ignore_expected('A reference leads nowhere', BadReference):
            return self.resolve(heat_resource, value)
        return None

    def error(self, value: str, problem: str) -> BadReference:
        return BadReference(self.property_name, value, problem)


def arn_of(target: Any) -> str:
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
    location = _parse_arn(value)
    name = location.name if location and location.stack_id == stack.id else value
    return name if name in stack else None


def other_stacks_in_progress(heat_resource: Any) -> list[Any]:
    """Return the rows of the stacks in progress that are no part of the resource's."""
    if not _allowed(heat_resource, READ):
        return []
    rows = {row.id: row for row in _stack_rows(heat_resource, status='IN_PROGRESS')}
    own = heat_resource.stack.root_stack_id()
    return [row for row in rows.values() if _root_id(heat_resource, row, rows) != own]


def is_from_another_stack(heat_resource: Any, physical_id: str) -> bool:
    own = heat_resource.stack.root_stack_id()
    return any(
        target.stack.root_stack_id() != own
        for target in _targets_named_by(heat_resource, physical_id)
    )


@contextlib.contextmanager
def as_if_in_own_stack(
    heat_resource: Any, targets: Mapping[str, Any]
) -> Iterator[None]:
    """Let the resource's stock code find these targets as if they were in its stack."""
    own = heat_resource.stack
    # A resource holds its stack weakly, so this variable keeps the view alive.
    view = _StackView(own, targets)
    heat_resource.stack = view
    try:
        yield
    finally:
        heat_resource.stack = own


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


def _allowed(heat_resource: Any, rule: tuple[str, str]) -> bool:
    context, (scope, action) = heat_resource.context, rule
    target = {'project_id': heat_resource.stack.tenant_id}
    with contextlib.suppress(exception.Forbidden):
        return context.policy.enforce(
            context, action, scope, target, is_registered_policy=True
        )
    return False


def _targets_named_by(heat_resource: Any, value: str) -> Iterator[Any]:
    for location in _possible_locations(heat_resource, value):
        target = _load(heat_resource, location)
        if target and value in (
            target.resource_id,
            arn_of(target),
            target.FnGetRefId(),
        ):
            yield target


def _with_logical_name(heat_resource: Any, name: str) -> Iterator[Any]:
    for stack_row in _stack_rows(heat_resource):
        has_the_name = resource_objects.Resource.get_by_name_and_stack(
            heat_resource.context, name, stack_row.id
        )
        if has_the_name and (
            target := _load(heat_resource, _Location(stack_row.id, name))
        ):
            yield target


def _stored_data(heat_resource: Any) -> Mapping[str, str]:
    """An update is validated on a copy of the resource that has no data."""
    if heat_resource.id is not None:
        return heat_resource.data()
    row = stacks.stored_row(heat_resource)
    return stacks.row_data(row) if row else {}


def _parse_arn(value: str) -> _Location | None:
    """Read an ARN, or a signed URL, which holds one."""
    for parse in (
        identifier.ResourceIdentifier.from_arn,
        identifier.ResourceIdentifier.from_arn_url,
    ):
        with contextlib.suppress(ValueError, IndexError):
            found = parse(value)
            return _Location(found.stack_id, found.resource_name)
    return None


def _possible_locations(heat_resource: Any, value: str) -> set[_Location]:
    """Return where the target of an ARN, a physical id or a physical name may be."""
    if location := _parse_arn(value):
        return {location}
    rows = resource_objects.Resource.get_all_by_physical_resource_id(
        heat_resource.context, value
    )
    locations = {_Location(row.stack_id, row.name) for row in rows}
    if not locations and (physical_name := _PHYSICAL_NAME.fullmatch(value)):
        # STACK-RESOURCE, where both names can have dashes of their own.
        prefix = physical_name[1]
        stack_names = [prefix[: dash.start()] for dash in re.finditer('-', prefix)]
        for row in _stack_rows(heat_resource, name=stack_names) if stack_names else ():
            locations.add(_Location(row.id, prefix.removeprefix(f'{row.name}-')))
    return locations


def _stack_rows(heat_resource: Any, **filters: Any) -> list[Any]:
    filters['tenant'] = heat_resource.stack.tenant_id
    return list(
        stack_objects.Stack.get_all(
            heat_resource.context, filters=filters, show_nested=True
        )
    )


def _root_id(heat_resource: Any, row: Any, known: Mapping[str, Any]) -> str:
    while row.owner_id in known:
        row = known[row.owner_id]
    if row.owner_id:
        return stack_objects.Stack.get_root_id(heat_resource.context, row.id)
    return row.id


def _load(heat_resource: Any, location: _Location) -> Any:
    if location.stack_id == heat_resource.stack.id:
        stack = heat_resource.stack
    else:
        row = stack_objects.Stack.get_by_id(heat_resource.context, location.stack_id)
        if row is None or row.deleted_at or row.tenant != heat_resource.stack.tenant_id:
            return None
        stack = heat_stack.Stack.load(heat_resource.context, stack=row)
    return _resource_in(stack, location.name)


def _resource_in(stack: Any, name: str) -> Any:
    if name not in stack:
        return None
    target = stacks.stored_resource(stack, name)
    if target.id is None or target.action in (target.INIT, target.DELETE):
        return None
    # A resource holds its stack weakly, and nothing else holds this one.
    target.held_stack = stack
    return target


def describe(target: Any) -> str:
    return f'the {target.type()} "{target.name}" of stack "{target.stack.name}"'


def _describe_all(targets: list[Any]) -> str:
    return ' and '.join(sorted(map(describe, targets)))
