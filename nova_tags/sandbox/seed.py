"""Fill a new sandbox. Each step can be run again after an interruption."""

from typing import Any

from nova_tags.sandbox import clients, config, layout

# Each user's project and roles.
USERS = {
    'service': ('service', ['admin', 'service']),
    'demo': ('demo', ['member']),
    'manager': ('demo', ['manager']),
    'other': ('other', ['member']),
}
FLAVORS = {'m1.small': (64, 1), 'm1.large': (128, 2)}
IMAGE = 'F19-x86_64'
NETWORK = 'private'
EXTERNAL_NETWORK = 'public'


def identity(sandbox: layout.Sandbox) -> None:
    keystone = clients.connect(sandbox, 'admin').identity
    _ensure(keystone, 'role', name='heat_stack_user')
    roles = {role.name: role for role in keystone.roles()}
    password = {'password': layout.PASSWORD}
    for name, (project_name, role_names) in USERS.items():
        project = _ensure(keystone, 'project', name=project_name, domain_id='default')
        user = _ensure(keystone, 'user', password, name=name, domain_id='default')
        for role_name in role_names:
            keystone.assign_project_role_to_user(project, user, roles[role_name])
    domain = _ensure(keystone, 'domain', name='heat')
    user = _ensure(keystone, 'user', password, name='admin', domain_id=domain.id)
    keystone.assign_domain_role_to_user(domain, user, roles['admin'])

    for service_type, (name, url) in _catalog(sandbox).items():
        service = _ensure(keystone, 'service', {'name': name}, type=service_type)
        for interface in ('public', 'internal'):
            where = {'url': url, 'region_id': layout.REGION}
            _ensure(
                keystone, 'endpoint', where, service_id=service.id, interface=interface
            )

    keys = clients.create_ec2_keys(clients.connect(sandbox, 'demo'))
    (sandbox.root / 'demo.env').write_text(
        config.render(sandbox, 'demo.env', keys=keys)
    )


def resources(sandbox: layout.Sandbox) -> None:
    cloud = clients.connect(sandbox, 'admin')
    for name, (ram, vcpus) in FLAVORS.items():
        if not cloud.compute.find_flavor(name):
            cloud.compute.create_flavor(name=name, ram=ram, vcpus=vcpus, disk=1)
    for host, zone in layout.COMPUTE_ZONES.items():
        aggregate = cloud.compute.find_aggregate(
            zone
        ) or cloud.compute.create_aggregate(name=zone, availability_zone=zone)
        if not aggregate.hosts:
            cloud.compute.add_host_to_aggregate(aggregate, host)
    if not cloud.image.find_image(IMAGE):
        cloud.image.create_image(
            IMAGE,
            data=bytes(1024),
            disk_format='raw',
            container_format='bare',
            visibility='public',
        )
    network = _ensure(cloud.network, 'network', {'is_shared': True}, name=NETWORK)
    subnet = {'name': f'{NETWORK}-subnet', 'cidr': '10.128.0.0/16', 'ip_version': 4}
    _ensure(cloud.network, 'subnet', subnet, network_id=network.id)
    external = {'is_router_external': True}
    network = _ensure(cloud.network, 'network', external, name=EXTERNAL_NETWORK)
    # A range that is set aside for benchmarks, and routed nowhere.
    subnet = {'cidr': '198.18.0.0/16', 'ip_version': 4, 'is_dhcp_enabled': False}
    _ensure(cloud.network, 'subnet', subnet, network_id=network.id)


def _catalog(sandbox: layout.Sandbox) -> dict[str, tuple[str, str]]:
    return {
        'placement': ('placement', sandbox.url('placement')),
        'image': ('glance', sandbox.url('glance')),
        'network': ('neutron', sandbox.url('neutron')),
        'block-storage': ('cinder', sandbox.url('cinder') + '/v3'),
        'compute': ('nova', sandbox.url('nova') + '/v2.1'),
        'ec2': ('nova-tags', sandbox.ec2_url),
        'alarming': ('aodh', sandbox.url('aodh')),
        'orchestration': ('heat', sandbox.url('heat') + '/v1/%(project_id)s'),
        'cloudformation': ('heat-cfn', sandbox.url('cfn') + '/v1'),
    }


def _ensure(
    proxy: Any, kind: str, attributes: dict[str, Any] | None = None, **identity: str
) -> Any:
    found = next(getattr(proxy, f'{kind}s')(**identity), None)
    return found or getattr(proxy, f'create_{kind}')(**identity, **(attributes or {}))
