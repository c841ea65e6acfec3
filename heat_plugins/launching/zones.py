"""Availability zones."""

import collections
from collections.abc import Iterable, Mapping, Sequence

from heat.common import exception
from heat.engine import resource

from heat_plugins.engine import events

# In a member's data, if the zone that its group planned for it could not take it.
FALLBACK_USED = 'zone_fallback'
# In place of a zone's name: Nova chooses.
ANY_ZONE = ''


def available(heat_resource: resource.Resource) -> list[str] | None:
    """Return None if Nova will not tell. Stock Heat never asks, so that is no error."""
    with events.warn_on_error(
        heat_resource, 'the availability zones could not be listed'
    ):
        listed = heat_resource.client('nova').availability_zones.list(detailed=False)
        return sorted(zone.zoneName for zone in listed if zone.zoneState['available'])
    return None


def is_placement_failure(heat_resource: resource.Resource, error: Exception) -> bool:
    """Tell whether a server that failed to build may succeed in another zone."""
    if isinstance(error, exception.ResourceInError):
        return True
    is_refused = heat_resource.client_plugin('nova').is_bad_request(error)
    return is_refused and 'availability zone' in str(error).replace('_', ' ').lower()


def of_server(heat_resource: resource.Resource, server_id: str | None) -> str | None:
    if server_id:
        with heat_resource.client_plugin('nova').ignore_not_found:
            server = heat_resource.client('nova').servers.get(server_id)
            return getattr(server, 'OS-EXT-AZ:availability_zone', None) or None
    return None


def spread(
    members: Iterable[str], placed: Mapping[str, str], zones: Sequence[str]
) -> dict[str, str]:
    """Put each member that has no place yet in the zone that has the fewest."""
    result = dict(placed)
    counts = collections.Counter(placed.values())
    for member in members if zones else ():
        if member not in result:
            result[member] = min(zones, key=counts.__getitem__)
            counts[result[member]] += 1
    return result


def fallbacks(
    placed: Mapping[str, str], zones: Sequence[str], cloud_zones: Sequence[str]
) -> list[str]:
    """Return the zones to try, the emptiest first. Stock Heat would use any zone."""
    counts = collections.Counter(placed.values())
    ordered = sorted(zones, key=counts.__getitem__)
    return [*ordered, ANY_ZONE] if set(cloud_zones) - set(zones) else ordered


def members_to_keep(
    placed: Mapping[str, str | None], size: int, zones: Sequence[str]
) -> list[str]:
    """Return the members that stay, of those given with the oldest first.

    Those outside the zones go first, and then the oldest of the fullest zones.
    """
    # A member goes before all that have fewer younger ones in their zone.
    counts: collections.Counter[str | None] = collections.Counter()
    rank = {}
    for member, zone in reversed(list(placed.items())):
        counts[zone] += 1
        rank[member] = (zone not in zones, counts[zone])
    staying = set(sorted(rank, key=rank.__getitem__)[:size])
    return [member for member in placed if member in staying]
