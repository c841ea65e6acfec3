"""What all of a project's policies together mean for one resource, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from nova_tags.model import (
    compliance,
    guards,
    lifecycle,
    resource_types,
    tag_match,
    text,
)
from nova_tags.model.policies import ENFORCE, Policy
from nova_tags.model.variables import Variables

_VALUES_NAMED = 12


def policy_set(
    policies: Iterable[Policy], user: Any, type_name: str
) -> compliance.PolicySet:
    variables = Variables.of_login(user.username, user.project_name)
    return compliance.PolicySet(policies, user.project_id, type_name, variables)


def of_new(
    policies: Sequence[Policy], user: Any, type_name: str
) -> list[dict[str, Any]]:
    """Return a row for each key that the policies have something to say about."""
    enforced = policy_set(compliance.enforced(policies), user, type_name)
    every = policy_set(policies, user, type_name)
    defaults, missing = enforced.defaults({}), every.violations({})
    rows = []
    # Where policies spell a key differently, an enforced one decides.
    for key in {
        text.normalize(key): key for key in [*every.keys, *enforced.keys]
    }.values():
        asking = [
            violation.policy
            for violation in missing
            if text.normalize(violation.key) == text.normalize(key)
        ]
        requiring = [policy.name for policy in asking if policy.mode == ENFORCE]
        values = enforced.allowed_values(key)
        notes = []
        if key in defaults:
            notes.append(_('If left empty, it becomes %s.') % defaults[key])
        elif requiring:
            notes.append(_('Required by the policy %s.') % ', '.join(requiring))
        elif asking:
            notes.append(
                _('The policy %s reports a resource without it.') % asking[0].name
            )
        if values:
            more = ', ...' if values[_VALUES_NAMED:] else ''
            notes.append(_('Allowed: %s') % (', '.join(values[:_VALUES_NAMED]) + more))
        if notes:
            is_required = bool(requiring) and key not in defaults
            rows.append(
                {'key': key, 'is_required': is_required, 'help': ' '.join(notes)}
            )
    return sorted(rows, key=lambda row: (not row['is_required'], row['key']))


def lifecycle_notes(
    enforced: Sequence[Policy], project_id: str, type_name: str, tags: Mapping[str, str]
) -> list[str]:
    """Tell whether a resource with these tags is guarded, expires or has a schedule."""
    notes = []
    nouns = {guards.DELETE: _('deletion'), guards.STOP: _('stopping')}
    for policy in enforced:
        if (
            type_name in resource_types.guardable()
            and policy.binds(project_id)
            and policy.covers(type_name)
        ):
            denied = {
                action
                for guard in policy.guards
                if guard.match.matches(tags)
                for action in guard.deny
            }
            if denied:
                what = _(' and ').join(nouns[action] for action in sorted(denied))
                notes.append(
                    _('The policy %(name)s guards it against %(what)s.')
                    % {'name': policy.name, 'what': what}
                )
    if type_name != resource_types.INSTANCE.name:
        return notes
    if expiring := lifecycle.expiry_rule(enforced, project_id, tags):
        policy, rule = expiring
        given = policy.document['expiry'][policy.expiry.index(rule)]
        sentence = _(
            'The policy %(name)s stops it after %(after)s, unless it is renewed.'
        )
        if rule.grace:
            sentence += ' ' + _('It is deleted %(grace)s after that.')
        notes.append(sentence % {'name': policy.name, **given})
    if scheduled := lifecycle.schedule_rule(enforced, project_id, tags):
        policy, schedule = scheduled
        given = policy.document['schedules'][policy.schedules.index(schedule)]
        running = ', '.join(tag_match.as_list(given['running']))
        hours = f'{running} ({given.get("timezone", "UTC")})'
        notes.append(
            _('The policy %(name)s runs it only %(hours)s.')
            % {'name': policy.name, 'hours': hours}
        )
    return notes
