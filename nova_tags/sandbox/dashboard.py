"""The sandbox's Horizon, and what the demo gives it to show."""

import secrets
import shutil
from importlib import resources
from typing import Any

from nova_tags import client
from nova_tags.model import times
from nova_tags.sandbox import clients, config, layout, seed

_VARIABLE = 'export DASHBOARD_URL='
# None stands in the way of a launch.
_POLICIES: dict[str, Any] = {
    'ownership': {
        'resource_types': ['instance', 'volume'],
        'keys': {
            'env': {'required': True, 'values': ['prod', 'staging', 'dev*', 'demo']},
            'team': {'required': True, 'default': 'platform'},
        },
    },
    'billing': {'mode': 'enforce', 'keys': {'cost-center': {'protected': True}}},
    'lifecycle': {
        'mode': 'enforce',
        'guards': [{'match': {'cost-center': 'CC-410'}}],
        'expiry': [
            {'match': {'env': 'test'}, 'after': '5d', 'notice': '2d', 'grace': '7d'}
        ],
        'schedules': [{'match': {'team': 'data'}, 'running': 'Mon-Fri 07:00-19:00'}],
    },
}
# High, so that a few minutes cost something.
_RATES = {'currency': 'EUR', 'vcpu_hours': 4, 'ram_gb_hours': 1, 'volume_gb_hours': 0.5}
# Some break a policy, in ways that can and cannot be repaired.
_SERVERS = {
    'api-1': ('m1.large', {'env': 'prod', 'team': 'payments', 'cost-center': 'CC-410'}),
    'api-2': ('m1.large', {'env': 'prod', 'team': 'payments', 'cost-center': 'CC-410'}),
    'indexer': ('m1.large', {'env': 'staging', 'team': 'search'}),
    'notebook': ('m1.small', {'Env': 'dev', 'team': 'data'}),
    'scratch': ('m1.small', {'env': 'test'}),
}
_VOLUMES = {
    'ledger': {'env': 'prod', 'team': 'payments', 'backup': 'daily'},
    'search-index': {'env': 'Staging', 'team': 'search'},
}


def configure(sandbox: layout.Sandbox) -> None:
    """Do as docs/install.md asks of an operator."""
    text = config.render(sandbox, 'dashboard.conf', secret_key=secrets.token_hex())
    sandbox.config_file(layout.DASHBOARD).write_text(text)
    with resources.as_file(resources.files('nova_tags.dashboard')) as package:
        shutil.copytree(
            package / 'enabled', sandbox.etc / 'enabled', dirs_exist_ok=True
        )


def announce(sandbox: layout.Sandbox) -> None:
    file = sandbox.root / 'demo.env'
    lines = [line for line in file.read_text().splitlines() if _VARIABLE not in line]
    lines.append(f'{_VARIABLE}{sandbox.url(layout.DASHBOARD)}/')
    file.write_text('\n'.join(lines) + '\n')


def furnish(sandbox: layout.Sandbox) -> None:
    """Make what is not there yet, and leave what the user has changed since."""
    started_at = times.now()
    cloud = clients.connect(sandbox, 'demo')
    tags = client.Client(cloud.compute)
    present = {resource.name for resource in tags.resources()}
    for name, (flavor, wanted) in _SERVERS.items():
        if name not in present:
            server = _create_server(cloud, name, flavor)
            tags.update('instance', server, wanted)
            if name == 'indexer':
                tags.update('instance', server, {'env': 'prod', 'on-call': 'weekdays'})
    for name, wanted in _VOLUMES.items():
        if name not in present:
            volume = cloud.block_storage.create_volume(name=name, size=1)
            tags.update('volume', volume.id, wanted)
    if 'backend' not in present:
        network = cloud.network.create_network(name='backend')
        tags.update('vpc', network.id, {'env': 'prod', 'team': 'platform'})
    if not tags.policies():
        manager = client.Client(clients.connect(sandbox, 'manager').compute)
        for name, policy in _POLICIES.items():
            manager.set_policy(name, policy)
        manager.costs.set_budget('payments', {'team': 'payments'}, '5000')
    costs = client.Client(clients.connect(sandbox, 'admin').compute).costs
    if not costs.rates():
        costs.set_rates(_RATES)
        # The demo has no past, so its closed bill is for the time that this took.
        costs.close_bill(started_at, times.now(), accept_gaps=True)


def _create_server(cloud: Any, name: str, flavor: str) -> str:
    return cloud.compute.create_server(
        name=name,
        image_id=cloud.image.find_image(seed.IMAGE).id,
        flavor_id=cloud.compute.find_flavor(flavor).id,
        networks='none',
    ).id
