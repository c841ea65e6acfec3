"""Where a resource's name leads."""

import contextlib

from django import urls

from nova_tags.dashboard import api
from nova_tags.model import resource_types, root_disk_ids


def resource_url(cloud: api.Cloud, type_name: str, resource_id: str) -> str:
    """Return Horizon's page for a resource or, if it has none, our editor."""
    resource_type = resource_types.TYPES.get(type_name)
    route = resource_type.horizon_route if resource_type else None
    if route and not _is_root_disk(type_name, resource_id):
        # The operator may have disabled the type's panel.
        with contextlib.suppress(urls.NoReverseMatch):
            return urls.reverse(
                f'horizon:{cloud.dashboard}:{route}', args=[resource_id]
            )
    return cloud.url('resource', type_name, resource_id)


def _is_root_disk(type_name: str, resource_id: str) -> bool:
    """Such a volume is on a compute host, and Cinder does not know it."""
    return type_name == 'volume' and bool(root_disk_ids.server_of(resource_id))
