"""A tag list's filters, sorted by where they are applied."""

from collections.abc import Sequence

from nova_tags.model import filters, ids, patterns
from nova_tags.model.records import Holder
from nova_tags.resources import lookup, types
from nova_tags.resources.caller import Caller

_ALIASES = {'key': 'tag-key', 'value': 'tag-value'}


class TagSearch:
    def __init__(self, caller: Caller, given: Sequence[filters.Filter]) -> None:
        self.types = list(types.TYPES)
        self.conditions: list[filters.TagCondition] = []
        # How the UUIDs that can match start, if the filters say.
        self.stems: set[str] | None = None
        self._id_filters = []
        for name, values in given:
            if name == 'resource-type':
                self.types = list(filter(patterns.AnyOf(values).matches, self.types))
            elif name == 'resource-id':
                wanted = patterns.AnyOf(values)
                stems = lookup.stems(caller, wanted.exact)
                self._id_filters.append((stems, wanted))
                if not wanted.wild:
                    self.types = [each for each in self.types if stems[each]]
                    self.stems = set().union(*stems.values())
            else:
                aliased = filters.Filter(_ALIASES.get(name, name), values)
                self.conditions.append(filters.tag_condition(aliased))

    def wants(self, holder: Holder) -> bool:
        return all(
            stems[holder.resource_type].intersection(ids.stems_of(holder.resource_id))
            or wanted.matches(types.ec2_id(holder))
            or wanted.matches(holder.resource_id)
            for stems, wanted in self._id_filters
        )
