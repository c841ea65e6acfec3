"""Configuration options."""

import copy

from keystoneauth1 import loading
from oslo_config import cfg
from oslo_db import options as db_options

GROUP = 'ec2_tags'
DATABASE_GROUP = 'ec2_tags_database'

_DATABASE_OPTION_NAMES = {
    'connection',
    'connection_parameters',
    'connection_recycle_time',
    'max_overflow',
    'max_pool_size',
    'pool_timeout',
}


def _outbound_options() -> list[cfg.Opt]:
    options = [
        *loading.get_session_conf_options(),
        *loading.get_auth_common_conf_options(),
        cfg.StrOpt('region_name', help='The region whose services to call.'),
        cfg.ListOpt(
            'valid_interfaces',
            default=['internal', 'public'],
            help='The catalog interfaces to use, the preferred one first.',
        ),
    ]
    cfg.set_defaults(options, timeout=10)
    return options


def _database_options() -> list[cfg.Opt]:
    options = [
        copy.deepcopy(option)
        for option in db_options.database_opts
        if option.dest in _DATABASE_OPTION_NAMES
    ]
    for option in options:
        if option.dest == 'connection':
            option.help = "The tag store's URL. Unset, Nova's API database is used."
    timeout = cfg.IntOpt(
        'timeout',
        default=5,
        min=1,
        help='Seconds to wait for each step: a connection, or the answer to a query.',
    )
    return [*options, timeout]


OUTBOUND_OPTIONS = _outbound_options()
DATABASE_OPTIONS = _database_options()
API_OPTIONS = [
    cfg.StrOpt(
        'notification_driver',
        help="The oslo.messaging driver for tag notifications. Unset, Nova's own in "
        "[oslo_messaging_notifications] is used; 'noop' turns them off.",
    ),
    cfg.StrOpt(
        'notification_transport_url',
        secret=True,
        help="The broker for tag notifications. Unset, Nova's own is used.",
    ),
    cfg.IntOpt(
        'max_ec2_request_size',
        default=5 * 1024 * 1024,
        min=1,
        help='The largest EC2 request body, in bytes. The default holds the largest '
        'legal request: DeleteTags with 1,000 full-length tags.',
    ),
]


def register(conf: cfg.ConfigOpts) -> None:
    for group, options in list_opts():
        conf.register_opts(options, group)


def outside_nova() -> cfg.ConfigOpts:
    """Return options for a command that reads nova.conf without importing Nova."""
    conf = cfg.ConfigOpts()
    register(conf)
    conf.register_opt(cfg.StrOpt('connection', secret=True), 'api_database')
    return conf


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, OUTBOUND_OPTIONS + API_OPTIONS), (DATABASE_GROUP, DATABASE_OPTIONS)]
