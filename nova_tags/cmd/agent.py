"""``nova-tags-agent``: runs the background jobs. It reads nova.conf."""

import signal
import sys
import warnings

from keystoneauth1 import exceptions as keystone_exceptions
from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags.jobs import agent
from nova_tags.model import errors


def main() -> int:
    conf = options.outside_nova()
    conf.register_cli_opts(
        [
            cfg.BoolOpt('once', help='Run each job once, and exit, as from cron.'),
            cfg.BoolOpt('dry-run', help='Only say what the jobs would do.'),
            cfg.MultiStrOpt(
                'job',
                positional=True,
                required=False,
                help=f'Of {", ".join(agent.available())}. Default: [ec2_tags] jobs.',
            ),
        ]
    )
    try:
        conf(sys.argv[1:], project='nova', prog='nova-tags-agent')
        return _run(conf)
    except (cfg.Error, errors.TagError, keystone_exceptions.ClientException) as error:
        sys.exit(f'nova-tags-agent: {error}')


def _run(conf: cfg.ConfigOpts) -> int:
    # Importing Nova raises deprecation warnings that an operator cannot act on.
    warnings.simplefilter('ignore')
    from nova_tags.service import wiring

    service = wiring.for_command(conf.config_file, conf.config_dir)
    running = agent.Agent(service, conf.job or [], bool(conf.dry_run))
    if conf.once:
        # Unwind, so that the lease is given back.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return 0 if running.run_once(print) else 1
        except KeyboardInterrupt:
            sys.exit('nova-tags-agent: Interrupted.')
    log.setup(service.conf, 'nova-tags')
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, lambda *_: running.stopping.set())
    running.run_for_ever()
    return 0
