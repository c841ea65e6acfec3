"""``nova-tags-status upgrade check``: is the install complete? It reads nova.conf."""

import sys

from oslo_config import cfg
from oslo_upgradecheck import upgradecheck

from nova_tags import conf as options
from nova_tags.maintenance import checks


def main() -> int:
    conf = options.outside_nova()
    conf.register_cli_opts(
        [
            cfg.StrOpt(
                'paste-config', help="Nova's api-paste.ini, if not beside nova.conf"
            ),
            cfg.MultiStrOpt(
                'heat-config-file', help="heat.conf, to check Heat's service user"
            ),
            cfg.StrOpt(
                'cinder-paste-config',
                help="Cinder's api-paste.ini, to check the filter",
            ),
            cfg.MultiStrOpt(
                'cinder-config-file', help="cinder.conf, to check Cinder's service user"
            ),
        ]
    )
    try:
        return upgradecheck.main(conf, 'nova', checks.Checks(conf), sys.argv[1:])
    except cfg.Error as error:
        sys.exit(f'nova-tags-status: {error}')
