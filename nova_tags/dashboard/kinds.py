"""The types of resource, by Horizon's names for them, and where their pages are."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _


class Kind(NamedTuple):
    label: Any
    # Of its page, below either dashboard.
    route: str | None = None


KINDS = {
    'instance': Kind(_('Instance'), 'instances:detail'),
    'volume': Kind(_('Volume'), 'volumes:detail'),
    'snapshot': Kind(_('Volume Snapshot'), 'snapshots:detail'),
    'image': Kind(_('Image'), 'images:images:detail'),
    'vpc': Kind(_('Network'), 'networks:detail'),
    'subnet': Kind(_('Subnet'), 'networks:subnets:detail'),
    'network-interface': Kind(_('Port'), 'networks:ports:detail'),
    'route-table': Kind(_('Router'), 'routers:detail'),
    'security-group': Kind(_('Security Group'), 'security_groups:detail'),
    'elastic-ip': Kind(_('Floating IP')),
}
CHOICES = [(name, kind.label) for name, kind in KINDS.items()]


def named(name: str) -> Kind:
    return KINDS.get(name) or Kind(name)
