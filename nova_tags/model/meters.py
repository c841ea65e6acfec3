"""The registry of usage meters.

A meter is a column of a usage report, and can have a price in the rates. The API, the
command line and Horizon all read these declarations.
"""

from collections.abc import Callable
from typing import NamedTuple

from nova_tags.model.resource_types import INSTANCE, ResourceType


class Size(NamedTuple):
    vcpus: int
    ram_mb: int
    disk_gb: int


class Meter(NamedTuple):
    # In the API and in the rates.
    name: str
    label: str
    # Its provider lists the lifetimes that are metered.
    resource_type: ResourceType
    # What a resource of this size uses in an hour.
    hourly_amount: Callable[[Size], float]


VCPU_HOURS = Meter('vcpu_hours', 'vCPU Hours', INSTANCE, lambda size: size.vcpus)

_DECLARED = [
    Meter('instance_hours', 'Instance Hours', INSTANCE, lambda size: 1),
    VCPU_HOURS,
    Meter('ram_gb_hours', 'RAM GB Hours', INSTANCE, lambda size: size.ram_mb / 1024),
    Meter('disk_gb_hours', 'Disk GB Hours', INSTANCE, lambda size: size.disk_gb),
]

METERS = {meter.name: meter for meter in _DECLARED}
# Where there are no prices, a row's share of the whole is measured by this.
UNPRICED_SHARE = VCPU_HOURS
