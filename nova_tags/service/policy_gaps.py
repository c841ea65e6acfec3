"""What an enforced policy asks for, but this cloud cannot make sure of."""

from collections.abc import Collection, Iterator

from nova_tags.model import history, job_runs, resource_types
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


def _covered(policy: Policy, service: str | None) -> str:
    type_names = filter(policy.covers, resource_types.created_in(service))
    return ', '.join(map(resource_types.noun, type_names))


def _not_running(job_name: str, effect: str) -> str:
    return f"nova-tags-agent has not run the job '{job_name}' lately, so {effect}."
