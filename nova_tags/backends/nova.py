"""All that we import from Nova, which has no public Python interface."""

import copy
import functools
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any
from wsgiref.types import WSGIApplication

import keystonemiddleware.auth_token  # noqa: F401  Registers [keystone_authtoken].
import sqlalchemy as sa
from nova import availability_zones, config, context, objects
from nova.api.openstack import wsgi
from nova.api.openstack.compute import servers
from nova.compute import api as compute
from nova.db.api import api as api_db
from nova.db.api import models as api_models
from nova.db.main import api as cell_db
from nova.db.main import models as cell_models
from oslo_context import context as oslo_context

from nova_tags import metrics
from nova_tags.model import errors
from nova_tags.store import database

RequestContext = context.RequestContext

# In the API database
instance_mappings: sa.Table = api_models.InstanceMapping.__table__
build_requests: sa.Table = api_models.BuildRequest.__table__
request_specs: sa.Table = api_models.RequestSpec.__table__
flavor_rows: sa.Table = api_models.Flavors.__table__
# In each cell
migrations: sa.Table = cell_models.Migration.__table__
instances: sa.Table = cell_models.Instance.__table__
block_device_mapping: sa.Table = cell_models.BlockDeviceMapping.__table__
instance_actions: sa.Table = cell_models.InstanceAction.__table__
instance_action_events: sa.Table = cell_models.InstanceActionEvent.__table__
instance_system_metadata: sa.Table = cell_models.InstanceSystemMetadata.__table__
string_tags: sa.Table = cell_models.Tag.__table__
instance_extra: sa.Table = cell_models.InstanceExtra.__table__
instance_info_caches: sa.Table = cell_models.InstanceInfoCache.__table__
instance_metadata: sa.Table = cell_models.InstanceMetadata.__table__
instance_id_mappings: sa.Table = cell_models.InstanceIdMapping.__table__

Rows = Sequence[Any]

_OPTIONAL_CELL_TIMEOUT = 5
# For each optional cell that hangs, when this process asks it again.
_skipped_until: dict[int, float] = {}


def configure(files: Sequence[str], directories: Sequence[str]) -> None:
    """Set Nova up for a command, as nova-api has by the time that it loads us."""
    objects.register_all()
    arguments = [
        'nova-tags',
        *(f'--config-dir={directory}' for directory in directories),
    ]
    config.parse_args(arguments, default_config_files=files)


def admin_context(project_id: str | None = None) -> Any:
    return context.RequestContext(project_id=project_id, is_admin=True)


def cell_ids() -> list[int]:
    """Return the cells in which servers can run."""
    return [cell.id for cell in _all_cells() if not cell.is_cell0()]


def cell0_ids() -> list[int]:
    return [cell.id for cell in _cached_cells() if cell.is_cell0()]


def only_cell_id() -> int | None:
    """By the cells that there were when this process started."""
    ids = [cell.id for cell in _cached_cells() if not cell.is_cell0()]
    return ids[0] if len(ids) == 1 else None


def cell_uuids() -> list[str]:
    return [cell.uuid for cell in _all_cells() if not cell.is_cell0()]


def oldest_cell_uuid() -> str | None:
    """Cell0 does not count, since it has the same UUID in every cloud."""
    cells = [cell for cell in _cached_cells() if not cell.is_cell0()]
    return min(cells, key=lambda cell: cell.id).uuid if cells else None


def _all_cells() -> list[Any]:
    with database.unavailable_on_failure("Nova's API database"):
        return list(objects.CellMappingList.get_all(context.get_admin_context()))


def _cached_cells() -> list[Any]:
    with database.unavailable_on_failure("Nova's API database"):
        context.load_cells()
    return list(context.CELLS)


def api_engine() -> sa.Engine:
    return api_db.get_engine()


def query_api_database(query: sa.Executable) -> Rows:
    with (
        metrics.call('nova-api-database'),
        database.unavailable_on_failure("Nova's API database"),
        api_engine().connect() as connection,
    ):
        return connection.execute(query).all()


def query_cells(
    queries: Mapping[int, sa.Executable], optional: Collection[int] = ()
) -> Rows:
    """Run a query in each cell, given by the id of its mapping.

    Every cell must answer, but for the optional ones, which are waited for briefly.
    """
    required = {cell: query for cell, query in queries.items() if cell not in optional}
    answers = _ask_cells(required, context.CELL_TIMEOUT, must_answer=True)
    rows = [row for cell_rows in answers.values() for row in cell_rows]
    for cell in answers:
        _skipped_until.pop(cell, None)

    others = {cell: query for cell, query in queries.items() if cell in optional}
    for cell_rows in query_optional_cells(others).values():
        rows += cell_rows
    return rows


def query_optional_cells(queries: Mapping[int, sa.Executable]) -> dict[int, Rows]:
    """Return the rows of the cells that answer soon."""
    now, rows = time.monotonic(), {}
    asked = {
        cell: query
        for cell, query in queries.items()
        if _skipped_until.get(cell, 0) <= now
    }
    for cell, answer in _ask_cells(asked, _OPTIONAL_CELL_TIMEOUT).items():
        if answer is context.did_not_respond_sentinel:
            # Each trial holds one of the threads that Nova asks all cells with.
            _skipped_until[cell] = time.monotonic() + context.CELL_TIMEOUT
        elif not context.is_cell_failure_sentinel(answer):
            rows[cell] = answer
    return rows


@functools.cache
def archive_of(table: sa.Table) -> Any:
    """Return where ``nova-manage db archive_deleted_rows`` moves a table's rows."""
    columns = (sa.column(column.name, column.type) for column in table.columns)
    return sa.table(f'shadow_{table.name}', *columns)


def _ask_cells(
    queries: Mapping[int, sa.Executable], timeout: float, must_answer: bool = False
) -> dict[int, Any]:
    """Return each cell's rows, or Nova's sentinel for its failure."""
    if not queries:
        return {}
    known = _cached_cells()
    if queries.keys() - {cell.id for cell in known}:
        # Nova's list dates from its start, and a cell has been added since.
        known = _all_cells()
    cells = {cell.uuid: cell for cell in known if cell.id in queries}

    def run(cell_context: Any) -> Rows:
        engine = cell_db.get_engine(context=cell_context)
        with engine.connect() as connection:
            return connection.execute(queries[cells[cell_context.cell_uuid].id]).all()

    # Nova makes a copy of this the thread's context, which later log lines bear.
    current = oslo_context.get_current() or context.get_admin_context()
    with metrics.call('nova-cells'):
        answers = context.scatter_gather_cells(current, cells.values(), timeout, run)
        if must_answer and any(map(context.is_cell_failure_sentinel, answers.values())):
            raise errors.Unavailable('A Nova cell')
    return {cells[uuid].id: answer for uuid, answer in answers.items()}


def allows(nova_context: Any, rule: str, target: dict[str, Any] | None = None) -> bool:
    return bool(nova_context.can(rule, target, fatal=False))


def require(nova_context: Any, rule: str, target: dict[str, Any] | None = None) -> None:
    """Enforce one of Nova's own policy rules, by default on the caller's own."""
    if not allows(nova_context, rule, target):
        raise errors.Forbidden(f"Policy doesn't allow {rule} to be performed.")


def flavors(nova_context: Any) -> list[Any]:
    """Return those that the project may use."""
    with database.unavailable_on_failure("Nova's API database"):
        wanted = {'is_public': True}
        return list(objects.FlavorList.get_all(nova_context, filters=wanted))


def zones(nova_context: Any) -> tuple[list[str], list[str]]:
    """Return the compute zones that are available, and those that are not."""
    with database.unavailable_on_failure("Nova's database"):
        found = availability_zones.get_availability_zones(
            nova_context.elevated(), compute.HostAPI()
        )
    internal = availability_zones.CONF.internal_service_availability_zone
    available, unavailable = (
        [zone for zone in names if zone != internal] for names in found
    )
    return available, unavailable


class ServerLists:
    """Nova's own server list, with its search put through a wrapper of ours."""

    def __init__(self) -> None:
        self._controller = servers.ServersController()

    def application(self, wrap_search: Callable[[Any], Any]) -> WSGIApplication:
        controller = copy.copy(self._controller)
        controller.compute_api = copy.copy(controller.compute_api)
        controller.compute_api.get_all = wrap_search(
            self._controller.compute_api.get_all
        )
        return wsgi.Resource(controller)
