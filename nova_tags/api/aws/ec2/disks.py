"""A server's disks, with the root one as AWS's tools expect it.

Unless that is an EBS volume of AWS's name, they take the server for one that cannot be
stopped, and some terminate it instead. Every root disk of Nova's outlives a stop.
"""

from nova_tags.api.aws.ec2.fields import Item
from nova_tags.model import root_disk_ids, states
from nova_tags.model.servers import Server, Volume
from nova_tags.providers.cinder import VOLUME

# Nova gives no volume the name of a partition.
ROOT_NAME = '/dev/sda1'


def name_of(volume: Volume) -> str | None:
    return ROOT_NAME if volume.boot_index == 0 else volume.device_name


def local_root(server: Server) -> Volume:
    """A disk on the compute host goes with its server."""
    return Volume(
        root_disk_ids.uuid_of(server.uuid), None, 0, True, server.requested_at
    )


def mappings(server: Server) -> list[Item]:
    if server.state == states.TERMINATED:
        return []
    volumes = [*server.volumes]
    if server.has_local_root:
        volumes.append(local_root(server))
    volumes.sort(key=lambda disk: (disk.boot_index != 0, disk.device_name or ''))
    return [
        {
            'DeviceName': name_of(disk),
            'Ebs': {
                'VolumeId': VOLUME.ec2_id(disk.id),
                'Status': 'attached',
                'AttachTime': disk.requested_at,
                'DeleteOnTermination': bool(disk.delete_on_termination),
            },
        }
        for disk in volumes
    ]
