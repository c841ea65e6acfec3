"""``python -m bench [SECTION...]``. Times are medians in ms, with p99 in brackets."""

import argparse
import os
import pathlib
import tempfile

from bench import (
    against_peers,
    bills,
    fairness,
    governance,
    growth,
    hanging,
    jobs,
    lifecycle,
    load,
    spreadsheets,
    stack,
)
from bench.fleet import Fleet
from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import layout
from tests.support import peers, servers
from tests.support.cloud import Cloud

SECTIONS = (
    'peers',
    'stack',
    'jobs',
    'hanging',
    'growth',
    'load',
    'fairness',
    'governance',
    'spreadsheets',
    'lifecycle',
    'bills',
)
FIRST_PORT = 18200


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        'sections', nargs='*', help=f'of {", ".join(SECTIONS)} (default: all)'
    )
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f'unknown section: {min(unknown)}')
    os.environ['no_proxy'] = layout.HOST
    peers.HOME.mkdir(exist_ok=True)
    print(__doc__)
    with servers.MariaDB() as mariadb, tempfile.TemporaryDirectory() as root:
        sandbox = layout.Sandbox(
            pathlib.Path(root), FIRST_PORT, mariadb.create_database()
        )
        sandbox_cloud.up(sandbox, str)
        try:
            cloud = Cloud(sandbox)
            if 'stack' in sections:
                stack.run(cloud)
            if 'jobs' in sections:
                jobs.run(cloud)
            if 'hanging' in sections:
                hanging.run(cloud)
            if {'peers', 'growth', 'load'}.intersection(sections):
                fleet = Fleet(cloud)
                fleet.grow_to(against_peers.SERVERS)
            if 'peers' in sections:
                against_peers.run(fleet, mariadb, peers.HOME)
            if 'growth' in sections:
                growth.run(fleet)
            if 'load' in sections:
                load.run(fleet)
            if 'fairness' in sections:
                fairness.run(cloud)
            if 'governance' in sections:
                governance.run(cloud)
            if 'spreadsheets' in sections:
                spreadsheets.run(cloud)
            if 'lifecycle' in sections:
                lifecycle.run(cloud)
            if 'bills' in sections:
                bills.run(cloud)
        finally:
            sandbox_cloud.down(sandbox)


if __name__ == '__main__':
    main()
