"""Reads stacks through Heat's API, to any depth, and checks each template."""

import functools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from heatclient import exc
from heatclient.common import template_format
from keystoneauth1 import exceptions as keystone_exceptions

from nova_tags.model import heat
from nova_tags.model.policies import Policy
from nova_tags.model.scope import Scope
from nova_tags.osc.preflight.template import Template, section
from nova_tags.osc.preflight.template_checker import (
    ANY_MEMBER,
    OFF,
    ON,
    Finding,
    Path,
    TemplateChecker,
    member_definitions,
)

_EITHER = 'either'
_UNREADABLE = (exc.BaseException, keystone_exceptions.ClientException, ValueError)


def default_switches(heat_client: Any) -> list[str]:
    """Leave out switching on, if the plugin's tags are on already."""
    schema = heat_client.resource_types.get(heat.SERVER)
    return [OFF] if heat.NATIVE_TAGS in schema['properties'] else [ON, OFF]


def check_stacks(
    heat_client: Any,
    scope: Scope,
    switches: Collection[str],
    enforced_policies: Collection[Policy] = (),
) -> Iterator[tuple[Mapping[str, Any], Finding]]:
    """Yield each finding with its root stack."""
    filters = {} if scope.is_all_projects else {'tenant': scope.project_id}
    listed = heat_client.stacks.list(filters=filters, show_hidden=True)
    for root in sorted((stack.to_dict() for stack in listed), key=_identifier):
        owner = scope.project_id or root['project']
        checker = _StackChecker(heat_client, root, owner, enforced_policies)
        findings = set(checker.check(_identifier(root), path=()))
        for finding in sorted(findings):
            if finding.switch in (*switches, _EITHER):
                yield root, finding


def _identifier(stack: Mapping[str, Any]) -> str:
    return f'{stack["stack_name"]}/{stack["id"]}'


class _StackChecker:
    def __init__(
        self,
        heat_client: Any,
        root: Mapping[str, Any],
        project_id: str,
        enforced_policies: Collection[Policy],
    ) -> None:
        self._heat = heat_client
        self._project_id = project_id
        self._policies = enforced_policies
        self._root = _identifier(root)
        self._tags = root.get('tags') or ()

    def check(
        self, identifier: str, path: Path, is_group: bool = False
    ) -> Iterator[Finding]:
        try:
            yield from self._check_stack(identifier, path, is_group)
        except _UNREADABLE as error:
            reason = str(error).strip().partition('\n')[0]
            yield Finding('/'.join(path), _EITHER, f'It could not be read: {reason}')

    def _check_stack(
        self, identifier: str, path: Path, is_group: bool
    ) -> Iterator[Finding]:
        stacks = self._heat.stacks
        stack = stacks.get(identifier, resolve_outputs=False)
        template = Template(
            stacks.template(identifier),
            stack.parameters,
            stacks.environment(identifier).get('resource_registry'),
        )
        rows = [row.to_dict() for row in self._heat.resources.list(identifier)]
        if not path and stack.stack_status in ('UPDATE_IN_PROGRESS', 'UPDATE_FAILED'):
            yield from self._check_unfinished_update(template, rows)
        ids = [row['physical_resource_id'] for row in rows]
        checker = TemplateChecker(
            template, self._tags, ids, self._project_id, self._policies
        )
        yield from self._check_template(checker, path, is_group)
        for row in rows:
            name = row['resource_name']
            type_name = template.type_of({'type': row['resource_type']}, name)
            resource_path = (*path, ANY_MEMBER if is_group else name)
            for link in row['links']:
                if link['rel'] == 'nested':
                    *_, stack_name, stack_id = link['href'].split('/')
                    nested = f'{stack_name}/{stack_id}'
                    yield from self.check(
                        nested, resource_path, type_name in heat.GROUPS
                    )

    def _check_unfinished_update(
        self, template: Template, rows: list[Any]
    ) -> Iterator[Finding]:
        """A group scales from its stored properties, which the API does not show."""
        for row in rows:
            name = row['resource_name']
            type_name = template.type_of({'type': row['resource_type']}, name)
            if type_name in (heat.AWS_GROUP, heat.NATIVE_GROUP):
                yield Finding(
                    name,
                    OFF,
                    'The last update did not finish, so the group may still scale from '
                    'earlier properties, which cannot be read',
                )

    def _check_template(
        self,
        checker: TemplateChecker,
        path: Path,
        is_group: bool,
        outer_files: Path = (),
    ) -> Iterator[Finding]:
        template = checker.template
        yield from checker.check_outputs(path)
        for name, definition in template.resources.items():
            if template.is_enabled(definition):
                resource_path = (*path, ANY_MEMBER if is_group else name)
                yield from checker.check_resource(resource_path, definition, name)
                yield from self._check_member_files(
                    template, resource_path, definition, outer_files
                )

    def _check_member_files(
        self, template: Template, path: Path, definition: Any, outer_files: Path
    ) -> Iterator[Finding]:
        """Read the files that a group will make members from: it may have none yet."""
        type_name, props = (
            template.type_of(definition),
            template.properties_of(definition),
        )
        for member in member_definitions(template, type_name, props):
            yield from self._check_member_files(
                template, (*path, ANY_MEMBER), member, outer_files
            )
        is_planned = outer_files or path[-1] == ANY_MEMBER
        if (
            not is_planned
            or '::' in type_name
            or type_name in outer_files
            or type_name not in self._files
        ):
            return
        body = template_format.parse(self._files[type_name])
        defaults = {
            name: default
            for name, schema in (section(body, 'parameters') or {}).items()
            if (default := section(schema, 'default'))
        }
        inner = Template(body, defaults | template.resolve(props), template.registry)
        found = self._check_template(
            TemplateChecker(inner), path, False, (*outer_files, type_name)
        )
        # Switching on changes no member that does not exist.
        yield from (finding for finding in found if finding.switch == OFF)

    @functools.cached_property
    def _files(self) -> Mapping[str, str]:
        return dict(self._heat.stacks.files(self._root))
