"""A tag list's filters, sorted by where they are applied."""

from collections.abc import Sequence

from nova_tags.model import filters, ids, patterns, resource_types
from nova_tags.model.records import ResourceKey
from nova_tags.providers import lookup, registry
from nova_tags.providers.caller import Caller

_ALIASES = {'key': filters.TAG_KEY, 'value': filters.TAG_VALUE}


class TagSearch:
    def __init__(self, caller: Caller, given: Sequence[filters.Filter]) -> None:
        self.types = list(registry.BY_TYPE)
        self.conditions: list[filters.TagCondition] = []
        # How the UUIDs that can match start, if the filters say.
        self.uuid_prefixes: set[str] | None = None
        self._id_filters = []
        for name, values in given:
            if name == 'resource-type':
                self.types = list(filter(patterns.AnyOf(values).matches, self.types))
            elif name == 'resource-id':
                wanted = patterns.AnyOf(values)
                uuid_prefixes = lookup.uuid_prefixes(caller, wanted.exact)
                self._id_filters.append((uuid_prefixes, wanted))
                if not wanted.wild:
                    self.types = [
                        type_name
                        for type_name in self.types
                        if uuid_prefixes[type_name]
                    ]
                    self.uuid_prefixes = set().union(*uuid_prefixes.values())
            else:
                aliased = filters.Filter(_ALIASES.get(name, name), values)
                self.conditions.append(filters.tag_condition(aliased))

    @property
    def needs_window(self) -> bool:
        """Tell whether no index serves the filters, so a page could read every tag."""
        if self.uuid_prefixes is not None:
            return False
        has_wild_id = any(wanted.wild for _, wanted in self._id_filters)
        return has_wild_id or any(
            part.has_leading_wildcard
            for condition in self.conditions
            for part in (condition.keys, condition.values)
            if part
        )

    def matches(self, resource_key: ResourceKey) -> bool:
        return all(
            uuid_prefixes[resource_key.resource_type].intersection(
                ids.prefixes_of(resource_key.resource_id)
            )
            or wanted.matches(resource_types.ec2_id(resource_key))
            or wanted.matches(resource_key.resource_id)
            for uuid_prefixes, wanted in self._id_filters
        )
