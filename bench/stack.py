"""A stack with a group of 20, on stock Heat and on ours."""

import statistics
import time

from bench import timing
from tests.support import faults, stacks

SIZE, ROUNDS = 20, 6


def run(cloud):
    user, log = cloud.new_member(), cloud.sandbox.log_file('nova')
    # Stock Heat cannot boot a member without a subnet.
    group = stacks.scaling_group(
        {'env': 'prod'}, MinSize=SIZE, MaxSize=SIZE, VPCZoneIdentifier=[cloud.subnet]
    )
    template = stacks.hot({'launch': stacks.launch_configuration(), 'group': group})
    seconds = {False: [], True: []}
    earlier = log.read_text().count('/os-ec2-tags')
    for ours in [False, True, True, False] * (ROUNDS // 2):
        with faults.reconfigured(cloud.sandbox, 'heat', ours=ours):
            started = time.monotonic()
            stack = stacks.Stack(user, template)
            seconds[ours].append(time.monotonic() - started)
        # Servers that stay would slow the next stack. Only ours can delete this one.
        stack.delete()
    calls = (log.read_text().count('/os-ec2-tags') - earlier) / (SIZE * ROUNDS)
    stock, ours = (statistics.median(each) for each in seconds.values())
    shown = {
        side: f'{statistics.median(each):.1f} s ({min(each):.0f} to {max(each):.0f})'
        for side, each in seconds.items()
    }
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
        shown[True],
        shown[False],
        f'{ours / stock:.2f}',
        1.05,
        f'{calls:g}',
    )
