"""The tags that a server is born with.

Only those that the request asks for outright may fail it for a fault of ours. The rest
are a courtesy to a request that plain Nova would take.
"""

import collections
import dataclasses
from collections.abc import Iterable, Mapping

from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import policy
from nova_tags.model import errors, rules
from nova_tags.model.records import Tags
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service.access import Access
from nova_tags.service.judge import Judge
from nova_tags.service.tags import TagService
from nova_tags.store.policies import PolicyStore


@dataclasses.dataclass
class Birth:
    tags: Tags
    # Each server's own name becomes its Name tag.
    is_named: bool = False
    store_is_down: bool = False
    warnings: list[str] = dataclasses.field(default_factory=list)


class Births:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        access: Access,
        policies: PolicyStore,
        tags: TagService,
    ) -> None:
        self._settings = conf[options.GROUP]
        self._access = access
        self._policies = policies
        self._tags = tags

    def admit(
        self,
        caller: Caller,
        asked: Mapping[str, str],
        strings: Iterable[str],
        name: str,
    ) -> Birth:
        """Return what the servers of a request get, or refuse it."""
        if asked:
            self._tags.check(caller, rules.Edit(asked))
            self._tags.check_store()
        birth = Birth(dict(asked))
        self._add_strings(caller, birth, strings)
        try:
            policies = self._policies.read([caller.project_id])
        except errors.Unavailable:
            policies, is_whole = self._policies.last_seen(caller.project_id)
            if asked or (
                not is_whole and self._settings.refuse_servers_without_policies
            ):
                raise
            birth.store_is_down = True
        judge = Judge(self._access.author(caller), policies)

        named = {rules.NAME_KEY: name}
        if self._settings.tag_servers_with_name and rules.NAME_KEY not in birth.tags:
            try:
                rules.Edit({**birth.tags, **named})
                book = judge.books.of(caller.project_id, INSTANCE.name)
                if violations := book.caused({}, named):
                    raise errors.PolicyViolation(violations[0].message)
                birth.is_named = True
            except errors.TagError as error:
                birth.warnings.append(f'The name did not become a tag: {error}')
        try:
            birth.tags = judge.admit_new(
                caller.project_id,
                INSTANCE.name,
                birth.tags | (named if birth.is_named else {}),
            )
        except errors.PolicyViolation as error:
            raise type(error)(' '.join([str(error), *birth.warnings])) from None
        if birth.is_named:
            del birth.tags[rules.NAME_KEY]
        return birth

    def _add_strings(
        self, caller: Caller, birth: Birth, strings: Iterable[str]
    ) -> None:
        values = collections.defaultdict(set)
        for key, equals, value in (each.partition('=') for each in strings):
            if equals and key not in birth.tags:
                values[key].add(value)
        may_write = values and self._access.allows(caller, policy.WRITE)
        for key, (value, *others) in values.items():
            try:
                if not may_write:
                    raise errors.Forbidden(f'it needs {policy.WRITE}')
                if others:
                    raise errors.InvalidInput('it is given with several values')
                if rules.is_reserved(key):
                    raise errors.ReservedKey(key)
                rules.check_tag(key, value)
                rules.check_count([*birth.tags, key])
                birth.tags[key] = value
            except errors.TagError as error:
                birth.warnings.append(
                    f'The string tag for {errors.quoted(key)} made no tag: {error}'
                )
