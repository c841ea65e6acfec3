"""What an enforced policy asks for, but this cloud cannot make sure of."""

from collections.abc import Collection, Iterator

from nova_tags.model import compliance, errors, history, job_runs, resource_types, rules
from nova_tags.model.policies import ENFORCE, Policy


def find(policy: Policy, running: Collection[str]) -> Iterator[str]:
    """``running`` has the jobs and the filter that have succeeded lately."""
    if policy.mode != ENFORCE:
        return
    if policy.keys and (unseen := _covered(policy, None)):
        yield (
            f'Nothing refuses or adds tags as these are created outside Heat, so they '
            f'are only reported: {unseen}.'
        )
        if history.ADOPT not in running:
            yield _not_running(history.ADOPT, 'their key=value strings set no tags')
    in_cinder = _covered(policy, resource_types.CINDER)
    if policy.keys and in_cinder and job_runs.CINDER_FILTER not in running:
        yield (
            f'The filter in Cinder is not running, so these are only reported: '
            f'{in_cinder}.'
        )
    inherits = any(key_rules.is_inherited for key_rules in policy.keys.values())
    if inherits and history.INHERIT not in running:
        yield _not_running(history.INHERIT, 'existing resources inherit nothing')


def of_lifecycle_rules(
    policy: Policy, running: Collection[str], can_notify: bool
) -> Iterator[str]:
    if policy.mode != ENFORCE:
        return
    if (
        policy.guards
        and 'resource_types' in policy.document
        and (unseen := _covered(policy, None))
    ):
        yield f'Guards do not hold for these types: {unseen}.'
    in_cinder = _covered(policy, resource_types.CINDER)
    if policy.guards and in_cinder and job_runs.CINDER_FILTER not in running:
        yield (
            f'The filter in Cinder is not running, so guards do not hold '
            f'there for: {in_cinder}.'
        )
    yield from idle_jobs([policy], running)
    if policy.expiry and not can_notify:
        yield (
            'The cloud sends neither mail nor notifications, so owners learn of an '
            'expiry only from "openstack ec2 tag lifecycle".'
        )


def idle_jobs(enforced: Collection[Policy], running: Collection[str]) -> Iterator[str]:
    if any(policy.expiry for policy in enforced) and history.EXPIRE not in running:
        yield _not_running(history.EXPIRE, 'nothing expires')
    if any(policy.schedules for policy in enforced) and history.SCHEDULE not in running:
        yield _not_running(history.SCHEDULE, 'no schedule is followed')


def unprotected_guards(policy: Policy, others: Collection[Policy]) -> Iterator[str]:
    wider = [
        other
        for other in compliance.enforced(others)
        if other.includes_scope_of(policy)
    ]
    keys = {key for guard in policy.guards for key in guard.match.keys}
    for key in sorted(keys):
        protecting = (
            key in other.keys and other.keys[key].is_protected
            for other in [policy, *wider]
        )
        if not (rules.is_reserved(key) or any(protecting)):
            yield (
                f'The key {errors.quoted(key)} is not protected, so any member can '
                f'lift the guard by changing the tag. Add "protected: true" to the key.'
            )


def _covered(policy: Policy, service: str | None) -> str:
    type_names = filter(policy.covers, resource_types.created_in(service))
    return ', '.join(map(resource_types.noun, type_names))


def _not_running(job_name: str, effect: str) -> str:
    return f"nova-tags-agent has not run the job '{job_name}' lately, so {effect}."
