"""Usage comes from Nova's cells by SQL of our own, which MariaDB must run too."""

import datetime
import time

from nova_tags.model import times

RATES = {'flavors': {'m1.small': 3600}, 'stopped_factor': 0.25}


def test_a_server_is_priced_by_its_flavor_its_power_and_its_end(project):
    def a_second():
        # Nova's times have no fractions, and it records an action after the state.
        time.sleep(2)
        start = times.now()
        time.sleep(2)
        return start, start + datetime.timedelta(seconds=1)

    server = project.create_server(ec2_tags={'team': 'blue'})
    periods = [a_second()]
    project.sdk.compute.stop_server(server)
    project.wait_for_server(server, 'SHUTOFF')
    periods.append(a_second())
    project.delete_server(server)
    periods.append(a_second())

    reports = [project.tags.usage('team', *period, rates=RATES) for period in periods]
    costs = [{row.value: row.cost for row in report.rows} for report in reports]
    assert costs == [{'blue': 1}, {'blue': 0.25}, {}]
