"""Decides, before Nova acts, which tags new servers get and whether they are made."""

import dataclasses
from collections.abc import Iterable, Mapping

from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import policy
from nova_tags.model import errors, rules, string_tags, times
from nova_tags.model.launches import Launch
from nova_tags.model.records import Tags
from nova_tags.model.resource_types import INSTANCE
from nova_tags.model.rules import Option
from nova_tags.providers.caller import Caller
from nova_tags.service import bound_projects
from nova_tags.service.access import Access
from nova_tags.service.enforcement import WriteContext
from nova_tags.service.writer import Writer
from nova_tags.store.policies import PolicyStore


@dataclasses.dataclass(frozen=True)
class Admission:
    launch: Launch
    write_context: WriteContext
    # The request fails if its tags cannot be written. Any other request is one that
    # plain Nova would take, and no fault of ours may fail it.
    needs_tags: bool
    database_is_down: bool
    warnings: list[str]


class LaunchAdmission:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        access: Access,
        policies: PolicyStore,
        bound: bound_projects.BoundProjects,
        writer: Writer,
    ) -> None:
        self._writer = writer
        self._settings = conf[options.GROUP]
        self._access = access
        self._policies = policies
        self._bound = bound

    def admit(
        self,
        caller: Caller,
        asked: Mapping[str, str],
        strings: Iterable[str],
        name: str,
    ) -> Admission:
        """``asked`` is the request's ``ec2_tags``, and ``strings`` its ``tags``."""
        project_id, write_context = (
            caller.project_id,
            self._access.write_context(caller),
        )
        if asked:
            self._access.require(caller, policy.WRITE)
            write_context.check(rules.Edit(asked))
        is_unchecked = Option.REPORT in write_context.options

        database_is_down = False
        try:
            policies = self._policies.read([project_id])
        except errors.Unavailable:
            if asked or (
                not is_unchecked and self._bound.may_be_bound(project_id, INSTANCE.name)
            ):
                raise
            policies, database_is_down = [], True
        validator = self._writer.validator_for(write_context, policies)

        tags, warnings = dict(asked), list[str]()
        self._add_strings(caller, tags, strings, warnings)
        adds_name = self._settings.tag_servers_with_name and rules.NAME_KEY not in tags
        try:
            if adds_name:
                tags = validator.with_name(project_id, INSTANCE.name, tags, name)
        except errors.TagError as error:
            adds_name = False
            warnings.append(f'The name did not become a tag: {error}')
        try:
            tags = validator.validate_new(project_id, INSTANCE.name, tags)
        except errors.PolicyViolation as error:
            raise errors.PolicyViolation(' '.join([str(error), *warnings])) from None
        if adds_name:
            # Nova has the last word on names: it trims them, and numbers several.
            del tags[rules.NAME_KEY]

        is_bound = not is_unchecked and bound_projects.binds(
            policies, project_id, INSTANCE.name
        )
        launch = Launch(
            project_id,
            write_context.origin,
            times.now(),
            name,
            tags,
            adds_name,
            is_unchecked,
        )
        needs_tags = bool(asked) or is_bound
        return Admission(launch, write_context, needs_tags, database_is_down, warnings)

    def _add_strings(
        self, caller: Caller, tags: Tags, strings: Iterable[str], warnings: list[str]
    ) -> None:
        for key, values in string_tags.values_by_key(strings).items():
            if key in tags:
                continue
            try:
                self._access.require(caller, policy.WRITE)
                value = string_tags.tag_value(key, values)
                rules.check_count([*tags, key])
                tags[key] = value
            except errors.TagError as error:
                warnings.append(string_tags.warning(key, error))
