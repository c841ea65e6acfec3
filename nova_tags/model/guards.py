"""A policy's ``guards``, which refuse to delete or stop what matches."""

from collections.abc import Collection, Mapping
from typing import Any

from nova_tags.model import errors, ids, tag_match

DELETE, STOP = 'delete', 'stop'
_NOUNS = {DELETE: 'deletion', STOP: 'being stopped'}


class Guard:
    field = 'guards'
    schema = tag_match.rule_schema(
        [],
        deny=tag_match.TEXT_OR_TEXTS,
        allow_roles={'type': ['string', 'array'], 'items': tag_match.TEXT},
    )

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.match = tag_match.Match(given['match'])
        self.deny = tag_match.as_list(given.get('deny', DELETE))
        for action in self.deny:
            if action not in _NOUNS:
                raise errors.InvalidInput(
                    f'deny takes {DELETE} and {STOP}, not {errors.quoted(action)}'
                )
        self.allow_roles = tag_match.as_list(given.get('allow_roles', []))

    def refuses(
        self, action: str, tags: Mapping[str, str], roles: Collection[str]
    ) -> bool:
        # As in oslo.policy, the letter case of a role does not matter.
        allowed = {role.lower() for role in self.allow_roles}
        is_allowed = not allowed.isdisjoint(role.lower() for role in roles)
        return action in self.deny and not is_allowed and self.match.matches(tags)

    def explain(self, action: str, subject: str, tags: Mapping[str, str]) -> str:
        """Complete the sentence "The tag policy 'NAME' ...", and say how to proceed."""
        advice = 'To proceed, change that tag first, which may need a manager'
        if self.allow_roles:
            roles = ' or '.join(map(errors.quoted, self.allow_roles))
            advice += f', or ask a user with the role {roles}'
        return (
            f'guards {subject} against {_NOUNS[action]}, because it has the tag '
            f'{self.match.describe(tags)}. {advice}.'
        )


def require_plain_id(type_name: str, resource_id: str) -> None:
    """Cinder on MySQL would take an id with an accent or a space for the plain one."""
    if not ids.is_plain_uuid(resource_id):
        raise errors.NotFound('InvalidID', [resource_id], type_name)
