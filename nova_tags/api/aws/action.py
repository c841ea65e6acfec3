"""What an action declares. It knows neither how it was signed nor how it was sent."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any

from nova_tags import policy
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

# Both are keyed as in boto3.
Arguments = dict[str, Any]
Result = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Action:
    # As in botocore's model.
    name: str
    run: Callable[[Service, Caller, Arguments], Result]
    # Rules of our policy and of Nova's. All must allow the caller, also for DryRun.
    rules: Sequence[str]
    # The arguments that ``run`` honours. Any other but DryRun is refused.
    parameters: Collection[str]
    # For DryRun: raises what the rules cannot foresee, such as a service's refusal.
    dry_run: Callable[[Service, Caller, Arguments], object] | None = None
    # Refused unless [ec2_tags] allowed_actions lists it.
    is_opt_in: bool = False

    def __post_init__(self) -> None:
        if not self.rules:
            raise ValueError(f'{self.name} names no policy rule')


def opt_in(
    name: str,
    prepare: Callable[[Service, Caller, Arguments], Callable[[], Result]],
    rules: Sequence[str],
    parameters: Collection[str],
) -> Action:
    """Declare an action that changes more than tags.

    ``prepare`` makes every check, and returns the call that acts. DryRun stops there.
    """

    def run(service: Service, caller: Caller, arguments: Arguments) -> Result:
        return prepare(service, caller, arguments)()

    return Action(name, run, [policy.ACT, *rules], parameters, prepare, is_opt_in=True)


def by_name(*actions: Action) -> dict[str, Action]:
    return {action.name: action for action in actions}
