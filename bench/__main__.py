"""``python -m bench [SECTION...]``. Times are medians in ms, with p99 in brackets."""

import argparse
import contextlib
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
from bench.scale import everything, stores
from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import layout
from tests.support import peers, servers
from tests.support.cloud import Cloud

# These work on the whole cloud, so each gets one of its own.
ALONE = {
    'jobs': jobs.run,
    'guards': lifecycle.run_guards,
    'lifecycle': lifecycle.run,
    'bills': bills.run,
    'scale': everything.run,
}
SECTIONS = (
    *('peers', 'stack', 'hanging', 'growth', 'load', 'fairness', 'governance'),
    *('spreadsheets', *ALONE, 'stores'),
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
    shared = [section for section in sections if section not in (*ALONE, 'stores')]
    if shared:
        with new_cloud() as (cloud, mariadb):
            run_shared(shared, cloud, mariadb)
    for section, run in ALONE.items():
        if section in sections:
            with new_cloud() as (cloud, _):
                run(cloud)
    if 'stores' in sections:
        stores.run()


@contextlib.contextmanager
def new_cloud():
    with servers.MariaDB() as mariadb, tempfile.TemporaryDirectory() as root:
        sandbox = layout.Sandbox(
            pathlib.Path(root), FIRST_PORT, mariadb.create_database()
        )
        sandbox_cloud.up(sandbox, str)
        try:
            yield Cloud(sandbox), mariadb
        finally:
            sandbox_cloud.down(sandbox)


def run_shared(sections, cloud, mariadb):
    if 'stack' in sections:
        stack.run(cloud)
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


if __name__ == '__main__':
    main()
