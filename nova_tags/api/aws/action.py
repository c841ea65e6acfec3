"""What an action declares. It knows neither how it was signed nor how it was sent."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any

from nova_tags.resources.caller import Caller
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
    # For DryRun: raises if another service's policy would refuse the caller.
    rehearse: Callable[[Caller], None] | None = None

    def __post_init__(self) -> None:
        if not self.rules:
            raise ValueError(f'{self.name} names no policy rule')


def by_name(*actions: Action) -> dict[str, Action]:
    return {each.name: each for each in actions}
