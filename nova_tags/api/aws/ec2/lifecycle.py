"""StartInstances, StopInstances, RebootInstances and TerminateInstances."""

from collections.abc import Callable

from nova_tags.api.aws.action import Action, Arguments, Result, opt_in
from nova_tags.api.aws.ec2 import instances, states
from nova_tags.api.aws.ec2.arguments import require, require_as_is
from nova_tags.providers.caller import Caller
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import Service
from nova_tags.service.actions import lifecycle


def _action(
    name: str, power_action: lifecycle.PowerAction, answer: str | None, *flags: str
) -> Action:
    """Nova can honour none of the ``flags``, but tools send them as false."""

    def prepare(
        service: Service, caller: Caller, arguments: Arguments
    ) -> Callable[[], Result]:
        require(arguments, 'InstanceIds')
        require_as_is(arguments, dict.fromkeys(flags, False))
        references = instances.INSTANCES.references(arguments['InstanceIds'])
        plan = lifecycle.Plan(service.guards, caller, power_action, references)

        def act() -> Result:
            changes = [
                {
                    'InstanceId': INSTANCE.ec2_id(transition.uuid),
                    'PreviousState': states.named(transition.before),
                    'CurrentState': states.named(transition.after),
                }
                for transition in plan.execute()
            ]
            return {answer: changes} if answer else {}

        return act

    return opt_in(name, prepare, [power_action.rule], ['InstanceIds', *flags])


_FORCE_FLAGS = ('Force', 'SkipOsShutdown')
ACTIONS = [
    _action('StartInstances', lifecycle.START, 'StartingInstances'),
    _action(
        'StopInstances', lifecycle.STOP, 'StoppingInstances', 'Hibernate', *_FORCE_FLAGS
    ),
    _action('RebootInstances', lifecycle.REBOOT, None),
    _action(
        'TerminateInstances', lifecycle.TERMINATE, 'TerminatingInstances', *_FORCE_FLAGS
    ),
]
