"""Tells what Nova made for a server from what was handed to it. Nova does not say.

What it makes has no name. Once others may have attached their own, that is not enough:
if there are more of those than the template asked Nova for, none is taken.
"""

from collections.abc import Collection
from typing import Any

from heat_plugins.engine import events
from heat_plugins.tagging.companions import PORT, VOLUME, Companions


def ports(server: Any, others: Collection[str], asked: int) -> Companions:
    if not asked:
        return {}
    listed = server.client('neutron').list_ports(
        device_id=server.resource_id, fields=['id', 'name']
    )['ports']
    found = [p['id'] for p in listed if not p['name'] and p['id'] not in others]
    return _if_certain(server, PORT, found, asked)


def volumes(
    server: Any, others: Collection[str], asked: int, is_new: bool
) -> Companions:
    # An image can call for volumes of which the template says nothing.
    if not (asked or is_new):
        return {}
    attached = server.client('nova').volumes.get_server_volumes(server.resource_id)
    found = [each.volumeId for each in attached if each.volumeId not in others]
    if is_new:
        return dict.fromkeys(found, VOLUME)
    found = [i for i in found if _is_like_novas(server.client('cinder').volumes.get(i))]
    return _if_certain(server, VOLUME, found, asked)


def _is_like_novas(volume: Any) -> bool:
    source = volume.snapshot_id or getattr(volume, 'volume_image_metadata', None)
    return bool(source) and not volume.name


def _if_certain(server: Any, kind: str, found: list[str], asked: int) -> Companions:
    if len(found) <= asked:
        return dict.fromkeys(found, kind)
    events.warn(
        server,
        f'it cannot be told which {kind} was made for the server, so none of these '
        f'is newly tagged: {", ".join(sorted(found))}',
    )
    return {}
