"""What a job declares."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from oslo_utils import strutils

from nova_tags.model import errors, resource_types
from nova_tags.service import Service


class Run(NamedTuple):
    service: Service
    # Those that the job's ``add_arguments`` has added.
    arguments: Any
    # Every job has a dry run, which changes nothing.
    dry_run: bool
    # Tells the operator a line. The last one is kept as the run's summary.
    report: Callable[[str], None]
    # Call this before each change. It raises if the run must end.
    before_write: Callable[[], None] = lambda: None


class Job(NamedTuple):
    name: str
    help: str
    # It must be safe to repeat, and to kill.
    run: Callable[[Run], None]
    add_arguments: Callable[[argparse.ArgumentParser], None] = lambda parser: None
    # The seconds between the agent's runs. Without, only an operator starts the job.
    interval: int | None = None
    # It stops or deletes servers, so it runs only if [ec2_tags] jobs lists it.
    is_destructive: bool = False


class JobFailed(errors.TagError):
    """A job has done what it could, but not all."""


def for_each_type(
    run: Run, type_names: Iterable[str], work: Callable[[str], None]
) -> None:
    """One service that is down holds up no other's types, but fails the run."""
    failures = []
    for type_name in type_names:
        try:
            work(type_name)
        except (errors.Unavailable, errors.Forbidden) as error:
            run.report(f'Skipping each {resource_types.noun(type_name)}: {error}')
            failures.append(str(error))
    if failures:
        raise JobFailed(' '.join(dict.fromkeys(failures)))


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
