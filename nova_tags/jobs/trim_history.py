"""Removes old records from the history."""

import argparse
import datetime

from nova_tags.jobs import base
from nova_tags.model import times


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--days',
        type=base.whole_number(0, 36_500),
        required=True,
        metavar='N',
        help='how many days to keep',
    )
    base.add_batch_size(parser)


def trim_history(run: base.Run) -> None:
    horizon = times.now() - datetime.timedelta(days=run.arguments.days)
    counts = run.service.history.trim(horizon, run.arguments.batch_size, run.dry_run)
    done = 'Would remove' if run.dry_run else 'Removed'
    run.report(f'{done} {sum(counts)} changes from before {times.text(horizon)}.')


JOB = base.Job(
    'trim-history', 'remove old records of tag changes', trim_history, add_arguments
)
