"""Copies chosen keys of servers' metadata to tags."""

import argparse

from nova_tags.jobs import base, tag_import
from nova_tags.model import patterns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--key',
        action='append',
        required=True,
        help='a key; takes * and ? (repeatable)',
    )
    base.add_project_id(parser)


def import_metadata(run: base.Run) -> None:
    keys = patterns.AnyOf(run.arguments.key)
    tags = run.service.operator.server_metadata(run.arguments.project_id, keys)
    tag_import.report(run, tag_import.merge(run, tags))


JOB = base.Job(
    'import-metadata',
    "turn servers' metadata into tags",
    import_metadata,
    add_arguments,
)
