"""The registry of usage meters.

A meter is a column of a usage report, and can have a price in the rates. The API, the
command line and Horizon all read these declarations.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

GIB = 2**30


class Size(NamedTuple):
    """All that a resource's price can depend on."""

    vcpus: int = 0
    ram_mb: int = 0
    disk_gb: int = 0
    stored_bytes: int = 0
    # A server's flavor, or a volume's type, by name.
    variant: str | None = None
    is_stopped: bool = False


class Meter(NamedTuple):
    # In the API and in the rates.
    name: str
    label: str
    # The resources that the job "meter" records for it.
    type_name: str
    # What a resource of this size uses in an hour.
    hourly_amount: Callable[[Size], int | Decimal]
    # In FOCUS's words.
    unit: str = 'GiB-Hours'
    service_category: str = 'Storage'
    service_subcategory: str = 'Block Storage'
    # The field of the rates that has a price for each variant. Such a price takes the
    # place of all of the type's other prices.
    price_list: str | None = None


def _stored_gb(size: Size) -> Decimal:
    return Decimal(size.stored_bytes) / GIB


_SERVERS = ('Compute', 'Virtual Machines')
VCPU_HOURS = Meter(
    'vcpu_hours',
    'vCPU Hours',
    'instance',
    lambda size: size.vcpus,
    'Core-Hours',
    *_SERVERS,
)

_DECLARED = [
    Meter(
        'instance_hours',
        'Instance Hours',
        'instance',
        lambda size: 1,
        'Hours',
        *_SERVERS,
        price_list='flavors',
    ),
    VCPU_HOURS,
    Meter(
        'ram_gb_hours',
        'RAM GB Hours',
        'instance',
        lambda size: Decimal(size.ram_mb) / 1024,
        'GiB-Hours',
        *_SERVERS,
    ),
    Meter(
        'disk_gb_hours',
        'Disk GB Hours',
        'instance',
        lambda size: size.disk_gb,
        'GiB-Hours',
        *_SERVERS,
    ),
    Meter(
        'volume_gb_hours',
        'Volume GB Hours',
        'volume',
        _stored_gb,
        price_list='volume_types',
    ),
    Meter('snapshot_gb_hours', 'Snapshot GB Hours', 'snapshot', _stored_gb),
    Meter(
        'backup_gb_hours',
        'Backup GB Hours',
        'backup',
        _stored_gb,
        service_subcategory='Backup Storage',
    ),
    Meter(
        'image_gb_hours',
        'Image GB Hours',
        'image',
        _stored_gb,
        service_subcategory='Other (Storage)',
    ),
    Meter(
        'floating_ip_hours',
        'Floating IP Hours',
        'elastic-ip',
        lambda size: 1,
        'Hours',
        'Networking',
        'Network Infrastructure',
    ),
]

METERS = {meter.name: meter for meter in _DECLARED}
# Where there are no prices, a row's share of the whole is measured by this.
UNPRICED_SHARE = VCPU_HOURS


def type_names() -> list[str]:
    return list(dict.fromkeys(meter.type_name for meter in METERS.values()))


def of_type(type_name: str) -> list[Meter]:
    return [meter for meter in METERS.values() if meter.type_name == type_name]
