import json
import types

import pytest

from tests.support.cloud import unique, wait_for


@pytest.fixture(scope='session')
def estate(cloud):
    """A project with one of everything, each with all that it can have."""
    user = cloud.new_member()
    neutron, nova, cinder = user.sdk.network, user.sdk.compute, user.sdk.block_storage
    made = types.SimpleNamespace(user=user, network=neutron.create_network().id)
    made.subnet, made.subnet6 = (
        neutron.create_subnet(network_id=made.network, cidr=cidr, ip_version=version).id
        for cidr, version in [('10.5.0.0/24', 4), ('fd00:5::/64', 6)]
    )
    made.router = neutron.create_router(
        external_gateway_info={'network_id': cloud.public}
    ).id
    for each in (made.subnet, made.subnet6):
        neutron.add_interface_to_router(made.router, each)
    neutron.update_router(
        made.router, routes=[{'destination': '10.9.0.0/24', 'nexthop': '10.5.0.9'}]
    )
    made.group = neutron.create_security_group(name='web', description='The front').id
    made.addresses = neutron.create_address_group(name='offices').id
    web = {'protocol': 'tcp', 'port_range_min': 80, 'port_range_max': 81}
    for rule in [
        {**web, 'remote_ip_prefix': '10.0.0.0/8'},
        {**web, 'ethertype': 'IPv6'},
        {**web, 'remote_group_id': made.group},
        {**web, 'remote_address_group_id': made.addresses},
        {'protocol': '1'},
        {'direction': 'egress', 'remote_ip_prefix': '10.0.0.0/8'},
    ]:
        neutron.create_security_group_rule(
            security_group_id=made.group,
            description='why',
            **{'direction': 'ingress', **rule},
        )
    made.port = neutron.create_port(
        network_id=made.network, security_group_ids=[made.group]
    ).id
    made.floating_ip = neutron.create_ip(
        floating_network_id=cloud.public, port_id=made.port
    )

    source = user.create_volume()
    made.snapshot = user.create_snapshot(source)
    made.volume = cinder.create_volume(size=1, source_volume_id=source).id
    kernel, ramdisk = (
        user.create_image(disk_format=f, container_format=f) for f in ('aki', 'ari')
    )
    guest = {
        'architecture': 'x86_64',
        'os_type': 'windows',
        'hw_firmware_type': 'bios',
        'kernel_id': kernel,
        'ramdisk_id': ramdisk,
    }
    nova.create_keypair(name='mine')
    made.server = user.create_server(
        name='web',
        imageRef=user.create_image(**guest),
        key_name='mine',
        user_data='aGVsbG8=',
        networks=[{'port': made.port}],
    )
    wait_for(lambda: cinder.get_volume(made.volume).status == 'available')
    nova.create_volume_attachment(made.server, made.volume)
    wait_for(lambda: cinder.get_volume(made.volume).status == 'in-use')
    made.stopped = user.create_server(name='twin', networked=True)
    made.twin = user.create_server(name='twin')
    nova.stop_server(made.stopped)
    user.wait_for_server(made.stopped, 'SHUTOFF')
    device = {
        'boot_index': 0,
        'device_name': '/dev/vda',
        'snapshot_id': made.snapshot,
        'volume_size': 1,
        'volume_type': 'fast',
        'delete_on_termination': True,
    }
    made.image = user.create_image(
        **guest,
        name=unique(),
        description='golden',
        hw_tpm_version='2.0',
        block_device_mapping=json.dumps([device]),
        root_device_name='/dev/vda',
        instance_uuid=made.server,
        base_image_ref=cloud.image,
    )
    made.by_type = {
        'instance': made.server,
        'volume': made.volume,
        'snapshot': made.snapshot,
        'image': made.image,
        'vpc': made.network,
        'subnet': made.subnet,
        'security-group': made.group,
        'network-interface': made.port,
        'route-table': made.router,
        'elastic-ip': made.floating_ip.id,
    }
    user.tags.change(made.by_type.items(), {'app': 'shop'})
    return made
