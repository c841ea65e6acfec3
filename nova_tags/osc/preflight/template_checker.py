"""What a switch does to the resources of one template. It calls no API."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from nova_tags.model import compliance, errors, heat, heat_functions, heat_tags
from nova_tags.model.heat_functions import as_call, calls, children
from nova_tags.model.policies import Policy
from nova_tags.model.records import Tags
from nova_tags.model.variables import Variables
from nova_tags.osc.preflight import indexes, tags
from nova_tags.osc.preflight.template import SCALED_RESOURCE, Template, section

ON, OFF = 'on', 'off'
# In a path, any member of a group.
ANY_MEMBER = '*'

_REFUSED = 'updates fail, and a group around it cannot scale'
_INVALID_TAGS = 'Updates fail until Tags is put right.'

# The names of the resources that lead from the stack that the user created.
Path = tuple[str, ...]
Properties = Mapping[str, Any]


class Finding(NamedTuple):
    # A path with slashes, which is empty for the user's stack itself.
    resource: str
    switch: str
    effect: str


def member_definitions(
    template: Template, type_name: str, props: Properties
) -> list[Any]:
    """Return the definitions that a group makes its members from."""
    if type_name == heat.RESOURCE_GROUP:
        return [template.resolve_top_level(props.get('resource_def'))]
    if type_name == heat.NATIVE_GROUP:
        return [template.resolve_top_level(props.get('resource'))]
    if type_name == heat.RESOURCE_CHAIN:
        member_types = children(template.resolve_top_level(props.get('resources')))
        return [
            {'type': member_type, 'properties': props.get('resource_properties')}
            for member_type in member_types
        ]
    if type_name in heat.INSTANCE_GROUPS:
        member_props = {
            heat.AWS_TAGS: props.get(heat.AWS_TAGS),
            'SubnetId': props.get('VPCZoneIdentifier'),
        }
        return [{'type': SCALED_RESOURCE, 'properties': member_props}]
    return []


@dataclasses.dataclass(frozen=True)
class TemplateChecker:
    template: Template
    stack_tags: Collection[str] = ()
    # Those of the template's own resources.
    physical_ids: Collection[str] = ()
    project_id: str = ''
    enforced_policies: Collection[Policy] = ()

    def check_outputs(self, path: Path) -> Iterator[Finding]:
        for effect in self._added_attributes(self.template.outputs):
            yield Finding('/'.join(path), OFF, effect)

    def check_resource(
        self, path: Path, definition: Any, name: str = ''
    ) -> Iterator[Finding]:
        """Cover a group's definition of its members too, but no other template."""
        template, where = self.template, '/'.join(path)
        type_name = template.type_of(definition, name)
        written = template.properties_of(definition)
        props = {key: template.resolve(value) for key, value in written.items()}

        effects_of_off = list(self._unsupported_by_stock(type_name, props))
        if type_name in heat.TYPES_WITH_STOCK_TAGS:
            effects_of_off += _unsupported_tags(type_name, written, props)
        # A member's definition has no name, and was covered as part of its group's.
        if name:
            effects_of_off += self._added_attributes(definition)
        for effect in effects_of_off:
            yield Finding(where, OFF, effect)

        if section(definition, 'external_id') is None:
            if type_name in heat.INSTANCE_GROUPS:
                yield from _check_metering_keys(where, type_name, props)
            if type_name in heat.TAGGABLE_TYPES:
                yield from self._check_tags(where, type_name, props)
        for member in member_definitions(template, type_name, written):
            if type_name == heat.RESOURCE_GROUP:
                yield from self._check_index(where, props, member)
            yield from self.check_resource((*path, ANY_MEMBER), member)

    def _check_index(
        self, where: str, props: Properties, member: Any
    ) -> Iterator[Finding]:
        variable = props.get('index_var')
        if not isinstance(variable, str):
            variable = heat_functions.DEFAULT_INDEX_VARIABLE
        if not indexes.members_differ(self.template, member, variable):
            return
        result = 'the next update changes or replaces the members, or fails'
        if props.get('count') not in (0, '0'):
            yield Finding(where, ON, f'Functions get the value of {variable}: {result}')
        yield Finding(where, OFF, f'Functions lose the value of {variable}: {result}')

    def _check_tags(
        self, where: str, type_name: str, props: Properties
    ) -> Iterator[Finding]:
        has_stock_tags = type_name in heat.TYPES_WITH_STOCK_TAGS
        given = props.get(heat.AWS_TAGS) if has_stock_tags else None
        pairs = tags.known_pairs(given)
        has_metadata = type_name in heat.TYPES_WITH_METADATA_COPIES
        if reason := tags.validation_error(pairs, has_metadata):
            yield Finding(where, ON, f'{_INVALID_TAGS} {reason}')

        only_metering = all(heat_tags.is_metering_key(str(key)) for key, _ in pairs)
        if type_name == heat.INSTANCE and (as_call(given) or not only_metering):
            yield Finding(
                where,
                ON,
                'A guest may read Tags in its metadata: a tag that is added or changed '
                'is no longer there, unless copy_tags_to_metadata is set',
            )

        own = heat_tags.MergedTags()
        own.add_pairs(pairs)
        merged = heat_tags.MergedTags(own.tags)
        merged.add_stack_tags(self.stack_tags)
        for skipped in merged.skipped:
            effect = f'The {skipped.description} is skipped. {skipped.reason}'
            yield Finding('', ON, effect)
        for key in heat_tags.unfit_metering_keys(merged.tags):
            if has_metadata and key not in own.tags:
                label = errors.quoted(f'{key}={merged.tags[key]}')
                effect = 'does not suit metadata, so is not copied there'
                yield Finding('', ON, f'The stack tag {label} {effect}')
        yield from self._check_policies(where, type_name, merged.tags)

    def _check_policies(
        self, where: str, type_name: str, desired: Tags
    ) -> Iterator[Finding]:
        resource_type = heat.TAGGABLE_TYPES[type_name].resource_type
        # Any name will do to tell whether a default supplies a key.
        variables = Variables.of_login('unknown', 'unknown')
        policy_set = compliance.PolicySet(
            self.enforced_policies, self.project_id, resource_type, variables
        )
        for violation in policy_set.violations_of_new(desired):
            yield Finding(
                where,
                ON,
                f'{violation.message} An update that adds such a resource or member is '
                f'refused, and one that replaces it gets a warning',
            )

    def _unsupported_by_stock(self, type_name: str, props: Properties) -> Iterator[str]:
        accepts_empty_list = type_name in heat.TYPES_WITH_EMPTY_STOCK_TAGS
        for name in heat.added_properties(type_name):
            if name in props and not (accepts_empty_list and props[name] == []):
                yield f'Stock Heat refuses the property {name}: {_REFUSED}'
        if type_name == heat.AUTOMATIC_TAGS_TYPE:
            yield f'Stock Heat lacks the type {type_name}: the stack cannot be loaded'
        if type_name == heat.AWS_GROUP and 'AvailabilityZones' not in props:
            yield f'Stock Heat requires the property AvailabilityZones: {_REFUSED}'
        has_network = props.get('SubnetId') or props.get('NetworkInterfaces')
        if type_name == heat.INSTANCE and not has_network:
            yield (
                'It relies on the default network: a running server stays, but none '
                'can be added or replaced'
            )
        for name in heat.CROSS_STACK_REFERENCES.get(type_name, ()):
            value = props.get(name)
            references = value if isinstance(value, list) else [value]
            if not all(map(self._is_in_this_stack, references)):
                yield f'{name} refers to another stack, where stock Heat does not look'

    def _is_in_this_stack(self, reference: Any) -> bool:
        resources = self.template.resources
        if isinstance(reference, str):
            return (
                not reference
                or reference in resources
                or reference in self.physical_ids
            )
        if not as_call(reference):
            # A user's inline policy is a map, and refers to nothing.
            return True
        names = [
            str(call.args) for call in calls(reference, heat_functions.GET_RESOURCE)
        ]
        # A type without colons is a template file, and so another stack.
        return any(
            '::' in self.template.type_of(resources[name], name)
            for name in names
            if name in resources
        )

    def _added_attributes(self, snippet: Any) -> Iterator[str]:
        for call in calls(self.template.resolve(snippet), heat_functions.GET_ATTRIBUTE):
            if len(children(call.args)) < 2:
                continue
            name, attribute, *_ = map(str, children(call.args))
            if self._is_added(name, attribute):
                yield f'Stock Heat cannot give the attribute {attribute} of "{name}"'

    def _is_added(self, resource_name: str, attribute: str) -> bool:
        template = self.template
        definition = template.resources.get(resource_name)
        type_name = template.type_of(definition, resource_name)
        if (type_name, attribute) == (heat.INSTANCE, 'AvailabilityZone'):
            # Stock Heat has this attribute, but cannot give it if the property is set.
            zone = template.properties_of(definition).get('AvailabilityZone')
            return bool(template.resolve(zone))
        return attribute in heat.ADDED_ATTRIBUTES.get(type_name, ())


def _unsupported_tags(
    type_name: str, written: Properties, props: Properties
) -> Iterator[str]:
    resolved = props.get(heat.AWS_TAGS)
    if tags.omits_entry(written.get(heat.AWS_TAGS), resolved):
        yield f'Stock Heat refuses AWS::NoValue or null in Tags: {_REFUSED}'
    for entry in tags.entries(resolved):
        if type_name in heat.INSTANCE_GROUPS and heat.PROPAGATE_AT_LAUNCH in entry:
            yield f'Stock Heat refuses PropagateAtLaunch in Tags: {_REFUSED}'
        if any(isinstance(field, float) for field in entry.values()):
            yield f'Stock Heat refuses an unquoted fraction in Tags: {_REFUSED}'


def _check_metering_keys(
    where: str, type_name: str, props: Properties
) -> Iterator[Finding]:
    pairs = tags.known_pairs(props.get(heat.AWS_TAGS))
    # Tags that are invalid by themselves are reported for the group's members.
    if tags.validation_error(pairs):
        return
    pairs = heat_tags.with_metering_keys(pairs, heat.METERING_KEYS[type_name])
    if reason := tags.validation_error(pairs):
        yield Finding(where, ON, f'{_INVALID_TAGS} {reason}')
