"""A stack with a group of 20, on stock Heat and on ours."""

import statistics
import time

from bench import timing
from tests.support import faults, stacks

SIZE, ROUNDS = 20, 4


def run(cloud):
    user, log = cloud.new_member(), cloud.sandbox.log_file('nova')
    # Stock Heat cannot boot a member without a subnet.
    group = stacks.scaling_group(
        {'env': 'prod'}, MinSize=SIZE, MaxSize=SIZE, VPCZoneIdentifier=[cloud.subnet]
    )
    template = stacks.hot({'launch': stacks.launch_configuration(), 'group': group})
    seconds = {False: [], True: []}
    earlier = log.read_text().count('/os-ec2-tags')
    # Each stack makes the cloud larger, so neither side may always come second.
    for ours in [False, True, True, False] * (ROUNDS // 2):
        faults.reconfigure(cloud.sandbox, 'heat', ours=ours)
        started = time.monotonic()
        stacks.Stack(user, template)
        seconds[ours].append(time.monotonic() - started)
    calls = (log.read_text().count('/os-ec2-tags') - earlier) / (SIZE * ROUNDS)
    stock, ours = (statistics.median(each) for each in seconds.values())
    timing.header(
        'Stack',
        'nova-tags',
        'Stock Heat',
        'Ratio',
        'Target',
        'Tag calls for each member',
    )
    timing.row(
        f'A group of {SIZE}',
        f'{ours:.1f} s',
        f'{stock:.1f} s',
        f'{ours / stock:.2f}',
        1.1,
        f'{calls:g}',
    )
