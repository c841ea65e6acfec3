"""What a switch does to the resources of one template. It calls no API."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from nova_tags.model import compliance, heat
from nova_tags.model.policies import Policy
from nova_tags.osc.preflight import indexes, tags
from nova_tags.osc.preflight.template import Template, call, calls, parts, section

ON, OFF = 'on', 'off'
# In a path, any member of a group.
MEMBER = '*'

_INSTANCE, _VOLUME, _SERVER = (
    'AWS::EC2::Instance',
    'AWS::EC2::Volume',
    'OS::Nova::Server',
)
_AWS_GROUP = 'AWS::AutoScaling::AutoScalingGroup'
_INSTANCE_GROUPS = (_AWS_GROUP, 'OS::Heat::InstanceGroup')
_NATIVE_GROUP = 'OS::Heat::AutoScalingGroup'
_RESOURCE_GROUP = 'OS::Heat::ResourceGroup'
_CHAIN = 'OS::Heat::ResourceChain'
GROUPS = (*_INSTANCE_GROUPS, _NATIVE_GROUP, _RESOURCE_GROUP, _CHAIN)

_STOCK_TAGS = (_INSTANCE, _VOLUME, *_INSTANCE_GROUPS)


def _types_with(tags_property: str) -> list[str]:
    return [
        name
        for name, taggable in heat.TAGGABLE_TYPES.items()
        if taggable.tags_property == tags_property and name not in _STOCK_TAGS
    ]


# The properties and the attributes that stock Heat lacks, each with its types.
_ADDED_PROPERTIES = {
    heat.AWS_TAGS: [*_types_with(heat.AWS_TAGS), 'AWS::EC2::InternetGateway'],
    heat.NATIVE_TAGS: [*_types_with(heat.NATIVE_TAGS), _NATIVE_GROUP, _RESOURCE_GROUP],
    'PropagateTagsToVolumeOnCreation': [_INSTANCE],
    'propagate_ec2_tags_to_volumes': [_SERVER],
    'MetadataOptions': [_INSTANCE],
    'ec2_tags_guest_access': [_SERVER],
}
_ADDED_ATTRIBUTES = {
    'Arn': ['AWS::ElasticLoadBalancing::LoadBalancer', 'OS::Heat::AccessPolicy'],
    'GroupName': [*_INSTANCE_GROUPS],
    'group_name': [_NATIVE_GROUP],
}
# Properties in which stock Heat finds only resources of the same stack.
_REFERENCES = {
    **dict.fromkeys(_INSTANCE_GROUPS, ('LaunchConfigurationName', 'LoadBalancerNames')),
    'AWS::AutoScaling::ScalingPolicy': ('AutoScalingGroupName',),
    'AWS::CloudFormation::WaitCondition': ('Handle',),
    'AWS::IAM::AccessKey': ('UserName',),
    'AWS::IAM::User': ('Policies',),
    'OS::Heat::ScalingPolicy': ('auto_scaling_group_id',),
    'OS::Heat::WaitCondition': ('handle',),
}
_REFUSED = 'updates fail, and a group around it cannot scale'


class Finding(NamedTuple):
    # The way down from the stack that the user made; empty for that stack itself.
    resource: str
    switch: str
    effect: str


def members(template: Template, kind: str, props: Mapping[str, Any]) -> list[Any]:
    """Return the definitions that a group makes its members from."""
    if kind in (_RESOURCE_GROUP, _NATIVE_GROUP):
        name = 'resource_def' if kind == _RESOURCE_GROUP else 'resource'
        return [template.outermost(props.get(name))]
    if kind == _CHAIN:
        return [
            {'type': each, 'properties': props.get('resource_properties')}
            for each in parts(template.outermost(props.get('resources')))
        ]
    if kind in _INSTANCE_GROUPS:
        given = {'Tags': props.get('Tags'), 'SubnetId': props.get('VPCZoneIdentifier')}
        return [{'type': 'OS::Heat::ScaledResource', 'properties': given}]
    return []


@dataclasses.dataclass(frozen=True)
class Analysis:
    template: Template
    stack_tags: Collection[str] = ()
    # Those of the template's own resources.
    physical_ids: Collection[str] = ()
    project_id: str = ''
    enforced_policies: Collection[Policy] = ()

    def of_outputs(self, path: tuple[str, ...]) -> Iterator[Finding]:
        for effect in self._attributes(self.template.outputs):
            yield Finding('/'.join(path), OFF, effect)

    def of_resource(
        self, path: tuple[str, ...], definition: Any, name: str = ''
    ) -> Iterator[Finding]:
        """Cover a group's definition of its members too, but no other template."""
        template, where = self.template, '/'.join(path)
        kind = template.type_of(definition, name)
        written = template.properties_of(definition)
        props = {key: template.resolve(value) for key, value in written.items()}
        for effect in self._lacking(kind, props):
            yield Finding(where, OFF, effect)
        if kind in _STOCK_TAGS and tags.omits(written.get('Tags'), props.get('Tags')):
            effect = f'Stock Heat refuses AWS::NoValue or null in Tags: {_REFUSED}'
            yield Finding(where, OFF, effect)
        for effect in self._attributes(definition) if name else ():
            yield Finding(where, OFF, effect)
        if section(definition, 'external_id') is None:
            yield from self._tagging(where, kind, props)
        for member in members(template, kind, written):
            if kind == _RESOURCE_GROUP:
                yield from self._indexing(where, props, member)
            yield from self.of_resource((*path, MEMBER), member)

    def _indexing(
        self, where: str, props: Mapping[str, Any], member: Any
    ) -> Iterator[Finding]:
        variable = props.get('index_var')
        variable = variable if isinstance(variable, str) else '%index%'
        if not indexes.matters(self.template, member, variable):
            return
        effect = (
            f'Functions {{}} the value of {variable}: the next update changes or '
            f'replaces the members, or fails'
        )
        if props.get('count') not in (0, '0'):
            yield Finding(where, ON, effect.replace('{}', 'get', 1))
        yield Finding(where, OFF, effect.replace('{}', 'lose', 1))

    def _tagging(
        self, where: str, kind: str, props: Mapping[str, Any]
    ) -> Iterator[Finding]:
        if kind in _INSTANCE_GROUPS:
            yield from self._metering_keys(where, kind, props)
        if kind not in heat.TAGGABLE_TYPES:
            return
        own = tags.known_pairs(props.get('Tags')) if kind in _STOCK_TAGS else []
        if reason := tags.fault(own) or tags.metering_fault(own):
            yield Finding(where, ON, f'Updates fail until Tags is put right. {reason}')
        keys = list(dict(own))
        is_plain = (not key.startswith(heat.METERING_PREFIX) for key in keys)
        if kind == _INSTANCE and (any(is_plain) or call(props.get('Tags'))[0]):
            yield Finding(
                where,
                ON,
                'A guest may read Tags in its metadata: a tag that is added or changed '
                'is no longer there, unless copy_tags_to_metadata is set',
            )
        has_copies = kind in (_INSTANCE, _VOLUME, _SERVER)
        for effect in tags.skipped(self.stack_tags, keys, has_copies):
            yield Finding('', ON, effect)
        yield from self._policies(where, kind, own)

    def _metering_keys(
        self, where: str, kind: str, props: Mapping[str, Any]
    ) -> Iterator[Finding]:
        """The keys that a group adds to its members' tags count towards the limit."""
        is_scaling_group = kind == _AWS_GROUP
        added = (
            heat.SCALING_GROUP_KEYS if is_scaling_group else heat.INSTANCE_GROUP_KEYS
        )
        own = tags.known_pairs(props.get('Tags'))
        if not tags.fault(own) and (reason := tags.fault(own, added)):
            yield Finding(where, ON, f'Updates fail until Tags is put right. {reason}')

    def _policies(self, where: str, kind: str, own: tags.Pairs) -> Iterator[Finding]:
        resource_type = heat.TAGGABLE_TYPES[kind].resource_type
        # Any name will do to tell whether a default supplies a key.
        variables = compliance.default_variables('unknown', 'unknown')
        policy_set = compliance.PolicySet(
            self.enforced_policies, self.project_id, resource_type, variables
        )
        given = tags.of_stack(self.stack_tags) | dict(own)
        for violation in policy_set.violations(given | policy_set.defaults(given)):
            yield Finding(
                where,
                ON,
                f'{violation.message} An update that adds such a resource or member is '
                f'refused, and one that replaces it gets a warning',
            )

    def _lacking(self, kind: str, props: Mapping[str, Any]) -> Iterator[str]:
        for name, kinds in _ADDED_PROPERTIES.items():
            if kind in kinds and name in props:
                yield f'Stock Heat refuses the property {name}: {_REFUSED}'
        for entry in tags.entries(props.get('Tags')) if kind in _STOCK_TAGS else ():
            if kind in _INSTANCE_GROUPS and 'PropagateAtLaunch' in entry:
                yield f'Stock Heat refuses PropagateAtLaunch in Tags: {_REFUSED}'
            if any(isinstance(each, float) for each in entry.values()):
                yield f'Stock Heat refuses an unquoted fraction in Tags: {_REFUSED}'
        if kind == heat.AUTOMATIC_TAGS_TYPE:
            yield f'Stock Heat lacks the type {kind}: the stack cannot be loaded'
        if kind == _AWS_GROUP and 'AvailabilityZones' not in props:
            yield f'Stock Heat requires the property AvailabilityZones: {_REFUSED}'
        if kind == _INSTANCE and not (
            props.get('SubnetId') or props.get('NetworkInterfaces')
        ):
            yield (
                'It relies on the default network: a running server stays, but none '
                'can be added or replaced'
            )
        for name in _REFERENCES.get(kind, ()):
            value = props.get(name)
            if not all(map(self._is_local, value if type(value) is list else [value])):
                yield f'{name} refers to another stack, where stock Heat does not look'

    def _is_local(self, value: Any) -> bool:
        resources = self.template.resources
        if isinstance(value, str):
            return not value or value in resources or value in self.physical_ids
        used = list(calls(value))
        # A user's inline policy is a map, and refers to nothing.
        return not call(value)[0] or any(
            name in ('get_resource', 'Ref')
            and str(args) in resources
            and '::' in self.template.type_of(resources[args], args)
            for name, args in used
        )

    def _attributes(self, snippet: Any) -> Iterator[str]:
        template = self.template
        for function, args in calls(template.resolve(snippet)):
            if function not in ('get_attr', 'Fn::GetAtt') or len(parts(args)) < 2:
                continue
            name, attribute = map(str, parts(args)[:2])
            target = template.resources.get(name)
            kind = template.type_of(target, name)
            if kind in _ADDED_ATTRIBUTES.get(attribute, ()) or (
                (kind, attribute) == (_INSTANCE, 'AvailabilityZone')
                and template.resolve(template.properties_of(target).get(attribute))
            ):
                yield f'Stock Heat cannot give the attribute {attribute} of "{name}"'
