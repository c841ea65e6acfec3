"""What the jobs that import tags share. A tag that is already here always wins."""

import dataclasses
from collections.abc import Mapping

import tqdm

from nova_tags.jobs import base
from nova_tags.model import errors, history, paging, rules
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.service.enforcement import WriteContext, WriteValidator

BATCH_SIZE = 200


@dataclasses.dataclass
class Outcome:
    imported: int = 0
    present: int = 0
    aliases: int = 0
    skipped: list[str] = dataclasses.field(default_factory=list)

    def skip(self, resource: str, key: str | None, reason: object) -> None:
        what = resource if key is None else f'{resource} {errors.quoted(key)}'
        self.skipped.append(f'{what}: {reason}')

    def add(self, other: 'Outcome') -> None:
        self.imported += other.imported
        self.present += other.present
        self.skipped += other.skipped


def merge(run: base.Run, incoming: Mapping[ResourceKey, Tags]) -> Outcome:
    writer = run.service.writer
    write_context = WriteContext(run.service.operator.context(), history.IMPORT)
    write = writer.preview if run.dry_run else writer.write
    # A plan may run more than once, so the last run for each resource counts.
    outcomes: dict[ResourceKey, Outcome] = {}

    def plan(
        validator: WriteValidator, resource: ResourceKey, tags: Tags
    ) -> rules.Edit:
        edit, outcomes[resource] = _plan(validator, resource, tags, incoming[resource])
        return edit

    total = Outcome()
    with tqdm.tqdm(total=len(incoming), unit=' resources', disable=None) as bar:
        for batch in paging.batches(incoming, BATCH_SIZE):
            run.before_write()
            for change in write(write_context, batch, plan).changes:
                total.add(outcomes.pop(change.resource_key))
            writer.flush()
            bar.update(len(batch))
    return total


def report(run: base.Run, outcome: Outcome) -> None:
    for line in outcome.skipped:
        run.report(f'Skipped {line}')
    done = 'Would import' if run.dry_run else 'Imported'
    run.report(
        f'{done} {outcome.imported} tags and {outcome.aliases} old ids; '
        f'{outcome.present} tags were there already, and {len(outcome.skipped)} were '
        f'skipped.'
    )


def _plan(
    validator: WriteValidator, resource: ResourceKey, tags: Tags, incoming: Tags
) -> tuple[rules.Edit, Outcome]:
    """Return an edit with the tags that the writer will take."""
    added, outcome = {}, Outcome()
    for key, value in incoming.items():
        if tags.get(key) == value:
            outcome.present += 1
            continue
        try:
            if key in tags:
                raise errors.Conflict('it already has another value')
            tags = validator.validate(resource, tags, rules.Edit({key: value}))
            added[key] = value
        except errors.TagError as error:
            outcome.skip(f'{resource.resource_type} {resource.resource_id}', key, error)
    outcome.imported = len(added)
    return rules.Edit(added), outcome
