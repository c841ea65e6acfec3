"""Reads stacks through Heat's API, to any depth. ``heat`` is a python-heatclient."""

import functools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from heatclient import exc
from heatclient.common import template_format
from keystoneauth1 import exceptions as keystone_exceptions

from nova_tags.model.policies import Policy
from nova_tags.osc.preflight import analysis
from nova_tags.osc.preflight.analysis import MEMBER, OFF, ON, Analysis, Finding
from nova_tags.osc.preflight.template import Template, section

_EITHER = 'either'
_UNREADABLE = (exc.BaseException, keystone_exceptions.ClientException, ValueError)

Path = tuple[str, ...]


def switches(heat: Any) -> list[str]:
    """Return the ways that are worth a look in this cloud."""
    schema = heat.resource_types.get('OS::Nova::Server')
    return [OFF] if 'ec2_tags' in schema['properties'] else [ON, OFF]


def survey(
    heat: Any,
    project_id: str | None,
    ways: Collection[str],
    enforced_policies: Collection[Policy] = (),
) -> Iterator[tuple[Mapping[str, Any], Finding]]:
    """Yield each finding with its stack. With no project, read all that Heat lists."""
    filters = {'tenant': project_id} if project_id else {}
    listed = heat.stacks.list(filters=filters, show_hidden=True)
    for stack in sorted((each.to_dict() for each in listed), key=_identifier):
        owner = project_id or stack['project']
        walk = _Walk(heat, stack, owner, enforced_policies)
        found = set(walk.stack(_identifier(stack), ()))
        for finding in sorted(found):
            if finding.switch in (*ways, _EITHER):
                yield stack, finding


def _identifier(stack: Mapping[str, Any]) -> str:
    return f'{stack["stack_name"]}/{stack["id"]}'


class _Walk:
    def __init__(
        self,
        heat: Any,
        root: Mapping[str, Any],
        project_id: str,
        enforced_policies: Collection[Policy],
    ) -> None:
        self._heat = heat
        self._project_id = project_id
        self._policies = enforced_policies
        self._root = _identifier(root)
        self._tags = root.get('tags') or ()

    def stack(
        self, identifier: str, path: Path, is_group: bool = False
    ) -> Iterator[Finding]:
        try:
            yield from self._stack(identifier, path, is_group)
        except _UNREADABLE as error:
            reason = str(error).strip().partition('\n')[0]
            yield Finding('/'.join(path), _EITHER, f'It could not be read: {reason}')

    def _stack(self, identifier: str, path: Path, is_group: bool) -> Iterator[Finding]:
        stacks = self._heat.stacks
        stack = stacks.get(identifier, resolve_outputs=False)
        template = Template(
            stacks.template(identifier),
            stack.parameters,
            stacks.environment(identifier).get('resource_registry'),
        )
        rows = [each.to_dict() for each in self._heat.resources.list(identifier)]
        if not path and stack.stack_status in ('UPDATE_IN_PROGRESS', 'UPDATE_FAILED'):
            yield from self._unfinished(template, rows)
        ids = [row['physical_resource_id'] for row in rows]
        subject = Analysis(template, self._tags, ids, self._project_id, self._policies)
        yield from self._template(subject, path, is_group)
        for row in rows:
            name = row['resource_name']
            kind = template.type_of({'type': row['resource_type']}, name)
            below = (*path, MEMBER if is_group else name)
            for link in row['links']:
                if link['rel'] == 'nested':
                    nested = '/'.join(link['href'].split('/')[-2:])
                    yield from self.stack(nested, below, kind in analysis.GROUPS)

    def _unfinished(self, template: Template, rows: list[Any]) -> Iterator[Finding]:
        """A group scales from its stored properties, which the API does not show."""
        for row in rows:
            name = row['resource_name']
            if 'ScalingGroup' in template.type_of({'type': row['resource_type']}, name):
                yield Finding(
                    name,
                    OFF,
                    'The last update did not finish, so the group may still scale from '
                    'earlier properties, which cannot be read',
                )

    def _template(
        self, subject: Analysis, path: Path, is_group: bool, within: Path = ()
    ) -> Iterator[Finding]:
        template = subject.template
        yield from subject.of_outputs(path)
        for name, definition in template.resources.items():
            if template.is_enabled(definition):
                below = (*path, MEMBER if is_group else name)
                yield from subject.of_resource(below, definition, name)
                yield from self._unbuilt(template, below, definition, within)

    def _unbuilt(
        self, template: Template, path: Path, definition: Any, within: Path
    ) -> Iterator[Finding]:
        """Read the files that a group will make members from: it may have none yet."""
        kind, props = template.type_of(definition), template.properties_of(definition)
        for member in analysis.members(template, kind, props):
            yield from self._unbuilt(template, (*path, MEMBER), member, within)
        is_planned = within or path[-1] == MEMBER
        if not is_planned or '::' in kind or kind in within or kind not in self._files:
            return
        body = template_format.parse(self._files[kind])
        defaults = {
            name: default
            for name, schema in (section(body, 'parameters') or {}).items()
            if (default := section(schema, 'default'))
        }
        inner = Template(body, defaults | template.resolve(props), template.registry)
        found = self._template(Analysis(inner), path, False, (*within, kind))
        # Switching on changes no member that does not exist.
        yield from (each for each in found if each.switch == OFF)

    @functools.cached_property
    def _files(self) -> Mapping[str, str]:
        return dict(self._heat.stacks.files(self._root))
