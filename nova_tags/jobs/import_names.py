"""Gives existing servers their names as the tag Name."""

from nova_tags.jobs import base, tag_import
from nova_tags.model import rules


def import_names(run: base.Run) -> None:
    names = run.service.operator.server_names(run.arguments.project_id)
    tags = {server: {rules.NAME_KEY: name} for server, name in names.items()}
    tag_import.report(run, tag_import.merge(run, tags))


JOB = base.Job(
    'import-names',
    "turn servers' names into Name tags",
    import_names,
    base.add_project_id,
)
