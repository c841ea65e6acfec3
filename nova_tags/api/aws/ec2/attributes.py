"""The Describe*Attribute actions, which tools call on the way."""

from collections.abc import Callable, Mapping

from nova_tags import policy
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import (
    finder,
    images,
    instances,
    interfaces,
    networks,
    volumes,
)
from nova_tags.api.aws.ec2.arguments import require
from nova_tags.api.aws.ec2.fields import Item
from nova_tags.model import errors, guards, nova_rules, resource_types
from nova_tags.model.records import ResourceKey
from nova_tags.providers import glance
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, describe

# From a resource's UUID and its item to its part of the answer.
Reader = Callable[[Service, Caller, str, Item], Result]


def _action(
    noun: str, source: finder.Finder, readers: Mapping[str, Reader], *rules: str
) -> Action:
    id_name = f'{noun}Id'

    def run(service: Service, caller: Caller, arguments: Arguments) -> Result:
        require(arguments, id_name, 'Attribute')
        if not (read := readers.get(arguments['Attribute'])):
            raise errors.InvalidInput(
                f'The attribute {errors.quoted(arguments["Attribute"])} is not served. '
                f'Use: {", ".join(readers)}'
            )
        uuid, item = source.one(caller, arguments[id_name])
        return {id_name: item[id_name], **read(service, caller, uuid, item)}

    name = f'Describe{noun}Attribute'
    return Action(
        name, run, [policy.READ, *rules], [id_name, 'Attribute'], source.dry_run
    )


def _field(name: str, field: str | None = None) -> Reader:
    return lambda service, caller, uuid, item: {name: item.get(field or name)}


def _value(name: str, field: str | None = None) -> Reader:
    return lambda service, caller, uuid, item: {
        name: {'Value': item.get(field or name)}
    }


def _always(**answer: object) -> Reader:
    return lambda service, caller, uuid, item: answer


def _locked_or_guarded(name: str, action: str) -> Reader:
    def read(service: Service, caller: Caller, uuid: str, item: Item) -> Result:
        server = ResourceKey(caller.project_id, resource_types.INSTANCE.name, uuid)
        is_refused = item.get('Locked') or service.guards.refusals(
            caller, action, [server]
        )
        return {name: {'Value': bool(is_refused)}}

    return read


def _user_data(service: Service, caller: Caller, uuid: str, item: Item) -> Result:
    """Where Nova would not show it, leave it out: a refusal would stop Terraform."""
    if not describe.nova_allows(caller, nova_rules.SHOW_USER_DATA):
        return {}
    return {'UserData': {'Value': describe.user_data(caller, uuid)}}


def _launch_permissions(
    service: Service, caller: Caller, uuid: str, item: Item
) -> Result:
    if item['Public']:
        return {'LaunchPermissions': [{'Group': 'all'}]}
    members = glance.members_of(caller, uuid)
    return {'LaunchPermissions': [{'UserId': member} for member in members]}


_NO_PRODUCTS = {'productCodes': _always(ProductCodes=[])}
_BOOTING = {
    'blockDeviceMapping': _field('BlockDeviceMappings'),
    'kernel': _value('KernelId'),
    'ramdisk': _value('RamdiskId'),
}

ACTIONS = [
    _action(
        'Image',
        images.IMAGES,
        {
            **_BOOTING,
            **_NO_PRODUCTS,
            'bootMode': _value('BootMode'),
            'deregistrationProtection': _value('DeregistrationProtection'),
            'description': _value('Description'),
            'launchPermission': _launch_permissions,
            'tpmSupport': _value('TpmSupport'),
        },
    ),
    _action(
        'Instance',
        instances.INSTANCES,
        {
            **_BOOTING,
            **_NO_PRODUCTS,
            'disableApiStop': _locked_or_guarded('DisableApiStop', guards.STOP),
            'disableApiTermination': _locked_or_guarded(
                'DisableApiTermination', guards.DELETE
            ),
            'enclaveOptions': _field('EnclaveOptions'),
            'groupSet': _field('Groups', 'SecurityGroups'),
            'instanceInitiatedShutdownBehavior': _always(
                InstanceInitiatedShutdownBehavior={'Value': 'stop'}
            ),
            'instanceType': _value('InstanceType'),
            'rootDeviceName': _value('RootDeviceName'),
            'sourceDestCheck': _value('SourceDestCheck'),
            'userData': _user_data,
        },
        nova_rules.SHOW_SERVER,
    ),
    _action(
        'NetworkInterface',
        interfaces.INTERFACES,
        {
            'attachment': _field('Attachment'),
            'description': _value('Description'),
            'groupSet': _field('Groups'),
            'sourceDestCheck': _value('SourceDestCheck'),
        },
    ),
    # Cinder cannot share a snapshot.
    _action(
        'Snapshot',
        volumes.SNAPSHOTS,
        {**_NO_PRODUCTS, 'createVolumePermission': _always(CreateVolumePermissions=[])},
    ),
    _action('Volume', volumes.VOLUMES, _NO_PRODUCTS),
    _action(
        'Vpc',
        networks.VPCS,
        {
            'enableDnsHostnames': _value('EnableDnsHostnames'),
            'enableDnsSupport': _value('EnableDnsSupport'),
            'enableNetworkAddressUsageMetrics': _always(
                EnableNetworkAddressUsageMetrics={'Value': False}
            ),
        },
    ),
]
