"""A server's disks, with the root one as AWS's tools expect it.

Unless that is an EBS volume of AWS's name, they take the server for one that cannot be
stopped, and some terminate it instead. Every root disk of Nova's outlives a stop.
"""

from nova_tags.api.aws.ec2.fields import Item
from nova_tags.backends import servers
from nova_tags.resources.cinder import VOLUME
from nova_tags.resources.servers import state_of

# Nova gives no volume the name of a partition.
ROOT_NAME = '/dev/sda1'


def name_of(volume: servers.Volume) -> str | None:
    return ROOT_NAME if volume.boot_index == 0 else volume.device_name


def mappings(server: servers.Server) -> list[Item]:
    if state_of(server) == 'terminated':
        return []
    # A disk on the compute host has no id, and goes with its server.
    root = server.root_volume or servers.Volume('', None, 0, True, server.requested_at)
    others = [each for each in server.volumes if each != root]
    return [
        {
            'DeviceName': name_of(each),
            'Ebs': {
                'VolumeId': each.id and VOLUME.ec2_id(each.id),
                'Status': 'attached',
                'AttachTime': each.requested_at,
                'DeleteOnTermination': bool(each.delete_on_termination),
            },
        }
        for each in [root, *sorted(others, key=lambda each: each.device_name or '')]
    ]
