"""What a job declares."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

from oslo_utils import strutils

from nova_tags.service import Service


class Run(NamedTuple):
    service: Service
    # Those that the job's ``add_arguments`` has added.
    arguments: Any
    # Every job has a dry run, which changes nothing.
    dry_run: bool
    # Tells the operator a line.
    report: Callable[[str], None]


class Job(NamedTuple):
    name: str
    help: str
    # It must be safe to repeat.
    run: Callable[[Run], None]
    add_arguments: Callable[[argparse.ArgumentParser], None]


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    """Return an argument's type."""

    def parse(text: str) -> int:
        try:
            return strutils.validate_integer(int(text), 'N', lowest, highest)
        except ValueError:
            message = f'must be a number from {lowest} to {highest}'
            raise argparse.ArgumentTypeError(message) from None

    return parse


def add_batch_size(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--batch-size', type=whole_number(1, 1000), default=500, metavar='N'
    )


def add_project_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--project-id', metavar='ID', help="only this project's servers"
    )
