"""What the tag commands share."""

import argparse
import contextlib
import functools
import pathlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import tqdm
from keystoneauth1 import exceptions as keystone_exceptions
from openstack import exceptions as sdk_exceptions
from osc_lib.command import command

from nova_tags import client
from nova_tags.client import arguments, bulk, hints, records, terminal, type_names
from nova_tags.model import errors, resource_types
from nova_tags.osc import output

Table = tuple[Sequence[str], Iterable[Sequence[Any]]]
_Parsed = TypeVar('_Parsed')

STANDARD_STREAM = '-'
RESOURCE_COLUMNS = ['Resource Type', 'Resource ID', 'Name']


class TagCommand(command.Command):
    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        arguments.refuse_repeats(parser)
        return parser

    def run(self, parsed_args: argparse.Namespace) -> int:
        for given in vars(parsed_args).values():
            for argument in given if isinstance(given, list) else [given]:
                if isinstance(argument, str):
                    arguments.check_length(argument)
        self._wants_all_projects = getattr(parsed_args, 'all_projects', False)
        return super().run(parsed_args)

    @property
    def connection(self) -> Any:
        clients: Any = self.app.client_manager
        return clients.sdk_connection

    @functools.cached_property
    def tags(self) -> client.Client:
        """The client, with the scope that the command was given."""
        own = self.own_project_tags
        return own.for_all_projects() if self._wants_all_projects else own

    @functools.cached_property
    def own_project_tags(self) -> client.Client:
        return client.Client(self.connection.compute).as_one_request()

    @property
    def project_columns(self) -> list[str]:
        return ['Project ID', 'Project'] if self.tags.covers_all_projects else []

    def project_name(self, project_id: str | None) -> str | None:
        """A project that is deleted, or that Keystone does not show, goes by its id."""
        return self._project_names.get(project_id, project_id)

    @functools.cached_property
    def _project_names(self) -> dict[str | None, str]:
        try:
            projects = self.connection.identity.projects()
            return {project.id: project.name for project in projects}
        except (
            sdk_exceptions.SDKException,
            keystone_exceptions.ClientException,
        ) as error:
            self.warn(
                f'Projects are shown by id, as Keystone did not list them: {error}'
            )
            return {}

    def as_text(self, cells: Iterable[Any], formatter: str) -> list[Any]:
        return [output.as_text(cell, formatter, self.app.stdout) for cell in cells]

    def warn(self, *warnings: str) -> None:
        for warning in warnings:
            self.log.warning('Warning: %s', terminal.printable(warning))

    def warn_of_one_project(self) -> None:
        """Keep an admin from taking a clean project for a clean cloud."""
        login: Any = self.app.client_manager.auth_ref
        if not self.tags.covers_all_projects and login and 'admin' in login.role_names:
            self.warn('This covers only your own project. See --all-projects.')

    def selector(self, parsed_args: argparse.Namespace) -> client.Selector:
        flag = f'--{parsed_args.selector_prefix}'
        self.warn(
            *hints.about_tags(parsed_args.selector_tags, f'{flag}tag'),
            *hints.about_keys(parsed_args.selector_keys, f'{flag}tag-key'),
            *hints.about_tags(parsed_args.selector_not_tags, f'{flag}not-tag'),
            *hints.about_keys(parsed_args.selector_not_keys, f'{flag}not-tag-key'),
        )
        return client.Selector(
            arguments.values_by_key(parsed_args.selector_tags),
            parsed_args.selector_keys,
            arguments.values_by_key(parsed_args.selector_not_tags),
            parsed_args.selector_not_keys,
        )

    def dry_run(self, steps: list[bulk.Step]) -> list[bulk.Step]:
        """Ask the cloud what it would refuse. Readers get the steps unchecked."""
        try:
            return bulk.dry_run(self.tags, steps)
        except client.Refused as error:
            self.warn(f'The cloud did not say whether it would accept this: {error}')
            return steps

    @contextlib.contextmanager
    def progress(self, total: int) -> Iterator[bulk.Progress]:
        try:
            # None shows the bar only on a terminal.
            with tqdm.tqdm(total=total, unit=' changes', disable=None) as bar:
                yield bar.update
        except BaseException as error:
            if bar.n or not isinstance(error, client.Refused):
                self.offer_undo('To undo whatever was changed')
            raise

    def offer_undo(self, lead: str = 'To undo') -> None:
        # Not on stdout, which may be JSON for a program.
        self.app.stderr.write(
            f'{lead}: openstack ec2 tag undo {self.tags.request_id}\n'
        )


class TagLister(TagCommand, command.Lister):
    # A line that follows the rows.
    footer: str | None = None

    def table(
        self,
        parsed_args: argparse.Namespace,
        columns: Sequence[str],
        rows: Iterable[Mapping[str, Any]],
        brief_columns: Sequence[str] | None = None,
    ) -> Table:
        """Read all rows first, so that a command which fails prints none."""
        shown_columns, cells = self.streamed_table(
            parsed_args, columns, rows, brief_columns
        )
        return shown_columns, list(cells)

    def streamed_table(
        self,
        parsed_args: argparse.Namespace,
        columns: Sequence[str],
        rows: Iterable[Mapping[str, Any]],
        brief_columns: Sequence[str] | None = None,
    ) -> Table:
        """Pick the columns from rows, which hold their cells by heading.

        People get ``brief_columns`` and OpenStack's words. Programs get every column,
        and the API's words.
        """
        is_for_people = parsed_args.formatter == 'table'
        has_chosen_columns = parsed_args.columns or parsed_args.sort_columns
        wants_all = has_chosen_columns or getattr(parsed_args, 'long', False)
        if brief_columns and is_for_people and not wants_all:
            columns = [name for name in brief_columns if name in (*columns, 'Resource')]

        def cell(row: Mapping[str, Any], column: str) -> Any:
            if column == 'Project' and column not in row:
                return self.project_name(row['Project ID'])
            if column == 'Resource':
                noun = resource_types.noun(row['Resource Type'])
                return f'{noun} {row["Name"] or row["Resource ID"]}'
            if column == 'Resource Type' and is_for_people:
                return resource_types.noun(row[column])
            return row[column]

        return columns, ([cell(row, column) for column in columns] for row in rows)

    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        rows = (self.as_text(row, parsed_args.formatter) for row in data)
        headings = self.as_text(column_names, parsed_args.formatter)
        status = super().produce_output(parsed_args, headings, rows)
        if self.footer:
            # The other formats are for programs.
            is_table = parsed_args.formatter == 'table'
            stream = self.app.stdout if is_table else self.app.stderr
            stream.write(terminal.printable(self.footer) + '\n')
        return status


class TagShowOne(TagCommand, command.ShowOne):
    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        if parsed_args.formatter == 'shell':
            self.formatter = output.ShellFormatter()
        return super().produce_output(parsed_args, column_names, data)


def resource_cells(
    resource: client.Resource | records.Violation | records.Change,
) -> dict[str, Any]:
    return {
        'Resource Type': resource.resource_type,
        'Resource ID': resource.resource_id,
        'Name': resource.name,
        'Project ID': resource.project_id,
    }


def or_absent(value: str | None, words: str, formatter: str) -> str | None:
    """Tell no value from an empty one, in the formats that have no null."""
    return words if value is None and formatter not in ('json', 'yaml') else value


def describe_changes(changes: Mapping[str, str | None]) -> str:
    return ', '.join(
        f'unset {key}' if value is None else f'set {key}={value}'
        for key, value in changes.items()
    )


def argument_type(parse: Callable[[str], _Parsed]) -> Callable[[str], _Parsed]:
    """Wrap a parser so that argparse shows its error as a usage error."""

    def convert(text: str) -> _Parsed:
        try:
            return parse(text)
        except (errors.InvalidInput, OSError) as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def read_file(path: str, max_bytes: int) -> bytes:
    """Read one byte past the limit, so that the file's parser can refuse it."""
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read(max_bytes + 1)
    with pathlib.Path(path).open('rb') as file:
        return file.read(max_bytes + 1)


def add_type(parser: argparse.ArgumentParser, help: str, flag: str = '--type') -> None:
    parser.add_argument(flag, metavar='<type>', type=type_names.resolve, help=help)


def add_types(
    parser: argparse.ArgumentParser,
    help: str = 'Only this type of resource, such as server or volume',
) -> None:
    parser.add_argument(
        '--type', metavar='<type>', action='append', help=f'{help} (repeatable)'
    )


def types(parsed_args: argparse.Namespace) -> list[str] | None:
    return type_names.resolve_all(parsed_args.type)


def add_all_projects(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--all-projects', action='store_true', help='Of every project (admin only)'
    )


def add_long(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--long', action='store_true', help='Show every column')


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--dry-run', action='store_true', help='Only show what would change'
    )


def add_selector(parser: argparse.ArgumentParser, prefix: str = '') -> None:
    parser.set_defaults(selector_prefix=prefix)
    group = parser.add_argument_group(
        'filters',
        'Values take the wildcards * and ?. Values of one key are alternatives.',
    )
    for flag, field, wording in [
        ('tag', 'tags', 'with this tag'),
        ('tag-key', 'keys', 'with a tag of this key, or of any of these'),
        ('not-tag', 'not_tags', 'without this tag'),
        ('not-tag-key', 'not_keys', 'without a tag of this key'),
    ]:
        is_key = flag.endswith('key')
        group.add_argument(
            f'--{prefix}{flag}',
            dest=f'selector_{field}',
            metavar='<key>' if is_key else '<key=value>',
            type=str if is_key else arguments.tag,
            action='append',
            default=[],
            help=f'Only those {wording} (repeatable)',
        )
