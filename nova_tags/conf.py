"""Configuration options, and how those that are unset take Nova's own values."""

import copy
from typing import Any

from keystoneauth1 import loading
from oslo_config import cfg, types
from oslo_db import options as db_options

GROUP = 'ec2_tags'
DATABASE_GROUP = 'ec2_tags_database'
# Nova's own groups
API_DATABASE_GROUP = 'api_database'
AUTHTOKEN_GROUP = 'keystone_authtoken'
SERVICE_GROUPS = ('cinder', 'glance', 'keystone', 'neutron', 'placement')
# These call Nova's own API.
SERVER_ACTIONS = (
    'StartInstances',
    'StopInstances',
    'RebootInstances',
    'TerminateInstances',
)
# The AWS actions that change more than tags.
OPT_IN_ACTIONS = (
    *SERVER_ACTIONS,
    'CreateSnapshot',
    'CreateSnapshots',
    'DeleteSnapshot',
)

_DATABASE_OPTION_NAMES = {
    'connection',
    'connection_parameters',
    'connection_recycle_time',
    'max_overflow',
    'max_pool_size',
    'mysql_sql_mode',
    'mysql_wsrep_sync_wait',
    'pool_timeout',
    'sqlite_synchronous',
}


def _outbound_options() -> list[cfg.Opt]:
    options = [
        *loading.get_session_conf_options(),
        *loading.get_auth_common_conf_options(),
        cfg.StrOpt(
            'region_name',
            help="The region whose services to call. Unset, Nova's own is used.",
        ),
        cfg.ListOpt(
            'valid_interfaces',
            default=['internal', 'public'],
            help='The catalog interfaces to use, the preferred one first. Unset, those '
            "that Nova's own group for each service names are used, if it names any.",
        ),
        cfg.FloatOpt(
            'request_deadline',
            min=0.1,
            help='Seconds that one request may wait for other services, over all of '
            'its calls. Each resource that a service lists adds 10 ms. Unset, three '
            'times "timeout".',
        ),
        cfg.IntOpt(
            'worker_threads',
            min=1,
            help='The request threads of each nova-api process. At most half may wait '
            'for one service. Unset, uWSGI or mod_wsgi is asked; elsewhere it is 16.',
        ),
    ]
    cfg.set_defaults(options, timeout=10)
    return options


def _shared_database_options() -> list[cfg.Opt]:
    return [
        copy.deepcopy(option)
        for option in db_options.database_opts
        if option.dest in _DATABASE_OPTION_NAMES
    ]


def _database_options() -> list[cfg.Opt]:
    options = _shared_database_options()
    for option in options:
        if option.dest == 'connection':
            option.help = (
                "The tag store's URL. Unset, Nova's API database is used, with its "
                'values for the options that are not set here.'
            )
        if option.dest == 'max_pool_size':
            option.help = (
                f'{option.help} Unset, it is raised to [ec2_tags] worker_threads.'
            )
    timeout = cfg.IntOpt(
        'timeout',
        default=5,
        min=1,
        help='Seconds to wait for each step: a connection, or the answer to a query.',
    )
    return [*options, timeout]


# nova-api and the filter in Cinder both have these.
SHARED_OPTIONS = [
    *_outbound_options(),
    cfg.StrOpt(
        'spool_directory',
        default='$state_path/ec2-tags-spool',
        help='A directory, on this host, for use while the tag database is down. It '
        'holds the list of the projects that policies bind, and the tags of servers '
        'that are launched or changed.',
    ),
]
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
    cfg.ListOpt(
        'notification_topics',
        help="The topics of tag notifications. Unset, they go where Nova's own do: to "
        '[oslo_messaging_notifications] topics or, if Nova sends only versioned '
        'notifications, to [notifications] versioned_notifications_topics.',
    ),
    cfg.BoolOpt(
        'tag_servers_with_name',
        default=False,
        help="Give each new server its name as the tag Name, which AWS's tools show.",
    ),
    cfg.ListOpt(
        'allowed_actions',
        default=[],
        help='The AWS actions to serve that change more than tags. Any of: '
        f'{", ".join(OPT_IN_ACTIONS)}.',
    ),
    cfg.IntOpt(
        'max_matching_steps',
        default=5_000_000,
        min=1,
        help='How much matching of wildcards one request may do. Trying one pattern on '
        'one text is a step, and a hard pattern takes more.',
    ),
    cfg.IntOpt(
        'costly_calls_per_project',
        min=1,
        help='How many long reads a project may have in each nova-api process. One '
        'runs, and the others wait for it. Unset, half of the threads.',
    ),
    cfg.StrOpt(
        'metrics_directory',
        help="Turns metrics on. A directory, on this host, in which nova-api's "
        'workers keep them.',
    ),
    cfg.IntOpt(
        'max_ec2_request_size',
        default=5 * 1024 * 1024,
        min=1,
        help='The largest EC2 request body, in bytes. The default holds the largest '
        'legal request: DeleteTags with 1,000 full-length tags.',
    ),
    cfg.StrOpt(
        'cloud_name',
        default='OpenStack',
        help="The provider's name in the FOCUS files of bills.",
    ),
    cfg.IntOpt(
        'max_meter_interval',
        default=7200,
        min=1,
        help='The most seconds between two runs of the job "meter" that leave no gap '
        'in the ledger.',
    ),
    cfg.URIOpt(
        'public_endpoint',
        schemes=['http', 'https'],
        help="The EC2 endpoint's URL as clients know it. Set it if a proxy does not "
        'pass on the host, port and path that they sign.',
    ),
]


AGENT_OPTIONS = [
    cfg.ListOpt(
        'jobs',
        help='The jobs that nova-tags-agent runs. Unset, all but "expire" and '
        '"schedule", which stop and delete servers, and run only if listed here.',
    ),
    cfg.IntOpt(
        'max_expiry_deletions',
        default=20,
        min=0,
        help='If more servers than this are due for deletion, a run of the job '
        '"expire" deletes none, and fails.',
    ),
    cfg.Opt(
        'job_intervals',
        type=types.Dict(types.Integer(min=1)),
        default={},
        help='The seconds between two runs of a job, as in "adopt:600,purge:604800". '
        'A job that is left out has its own default.',
    ),
    cfg.ListOpt(
        'adopt_metadata_keys',
        default=[],
        help='The keys of metadata that the job "adopt" turns into tags, on servers '
        "and on Cinder's resources. They take the wildcards * and ?.",
    ),
    cfg.HostAddressOpt(
        'smtp_host', help='The relay through which notices are mailed. Unset, none are.'
    ),
    cfg.PortOpt('smtp_port', default=25, help="The mail relay's port."),
    cfg.BoolOpt(
        'smtp_starttls',
        help='Whether to require TLS from the mail relay. Unset, TLS is required if '
        '"smtp_username" is set.',
    ),
    cfg.StrOpt('smtp_username', help='The user who logs in to the mail relay.'),
    cfg.StrOpt('smtp_password', secret=True, help="That user's password."),
    cfg.StrOpt('mail_from', default='nova-tags@localhost', help='The sender of mail.'),
]


def register(conf: cfg.ConfigOpts) -> None:
    for group, options in list_opts():
        conf.register_opts(options, group)


def outside_nova() -> cfg.ConfigOpts:
    """Return options for a command that reads nova.conf without importing Nova."""
    conf = cfg.ConfigOpts()
    register(conf)
    conf.register_opts(_shared_database_options(), API_DATABASE_GROUP)
    for group in (AUTHTOKEN_GROUP, *SERVICE_GROUPS):
        loading.register_session_conf_options(conf, group)
        loading.register_adapter_conf_options(conf, group, include_deprecated=False)
    conf.register_opt(cfg.StrOpt('interface'), AUTHTOKEN_GROUP)
    cinder = ('catalog_info', 'endpoint_template', 'os_region_name')
    conf.register_opts(map(cfg.StrOpt, cinder), 'cinder')
    return conf


def given(conf: cfg.ConfigOpts, name: str, *groups: str) -> Any:
    """Return an option from the first group in which the operator set it, or None."""
    for group in groups:
        is_known = group in conf and name in conf[group]
        where = conf.get_location(name, group) if is_known else None
        if where and where.location.is_user_controlled:
            return conf[group][name]
    return None


def inherited(conf: cfg.ConfigOpts, name: str, ours: str, *novas: str) -> Any:
    """Return our option if it is set, or else Nova's, or else our default."""
    value = given(conf, name, ours, *novas)
    return conf[ours][name] if value is None else value


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [
        (GROUP, SHARED_OPTIONS + API_OPTIONS + AGENT_OPTIONS),
        (DATABASE_GROUP, DATABASE_OPTIONS),
    ]
