"""Our options in heat.conf."""

from keystoneauth1 import loading
from oslo_config import cfg, types

GROUP = 'ec2_tags'

FEATURES = ('tags', 'index', 'references', 'zones')

OPTIONS = [
    cfg.ListOpt(
        'features',
        item_type=types.String(choices=FEATURES),
        default=list(FEATURES),
        help='The parts of the plugin to use. Types that none of them concerns stay '
        'stock.',
    ),
    *loading.get_auth_common_conf_options(),
    cfg.StrOpt(
        'default_network',
        help='The name or id of the network for an AWS::EC2::Instance that has no '
        'SubnetId. Where a project sees no such network, its only network with a '
        'subnet is used.',
    ),
    cfg.BoolOpt(
        'copy_tags_to_metadata',
        default=False,
        help='Copy all of the Tags of AWS::EC2::Instance and AWS::EC2::Volume to their '
        "metadata, for guests that read them there. 'metering.' keys always are.",
    ),
    cfg.IntOpt(
        'cross_stack_wait',
        default=120,
        min=0,
        help='Seconds that a port, a gateway or a floating IP waits for a subnet or a '
        'router interface that another stack is still making.',
    ),
    cfg.FloatOpt(
        'timeout',
        default=10,
        min=0.1,
        help='Seconds to wait for the tag API to answer.',
    ),
]
cfg.CONF.register_opts(OPTIONS, GROUP)
settings = cfg.CONF[GROUP]


def has_feature(name: str) -> bool:
    return name in settings.features


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, OPTIONS)]
