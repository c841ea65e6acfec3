"""Heat's engine with no services behind it, to see what a group expands to."""

import functools
import logging

from heat.common import context, messaging
from heat.engine import environment, resources, stack, template
from heat.engine.resources.openstack.heat import (
    autoscaling_group,
    resource_chain,
    resource_group,
)
from oslo_config import cfg

from heat_plugins.resources import group_parents, resource_groups

GROUP = 'OS::Heat::ResourceGroup'
SCALING_GROUP = 'OS::Heat::AutoScalingGroup'
CHAIN = 'OS::Heat::ResourceChain'

_STOCK = {
    GROUP: resource_group.ResourceGroup,
    SCALING_GROUP: autoscaling_group.AutoScalingResourceGroup,
    CHAIN: resource_chain.ResourceChain,
}
_OURS = {
    GROUP: resource_groups.ResourceGroup,
    SCALING_GROUP: type(
        'ScalingGroup', (group_parents.ScalingGroup, _STOCK[SCALING_GROUP]), {}
    ),
    CHAIN: group_parents.ResourceChain,
}


@functools.cache
def initialise():
    # Each change of the group's class is logged as a warning.
    logging.getLogger(environment.__name__).setLevel(logging.ERROR)
    messaging.setup('fake://')
    resources.initialise()
    cfg.CONF.set_override('max_resources_per_stack', -1)


def load(document, parameters=None, stock=False, files=None):
    initialise()
    env = environment.Environment({'parameters': parameters or {}})
    for name, kind in (_STOCK if stock else _OURS).items():
        resources.global_env().register_class(name, kind)
    parsed = template.Template(document, env=env, files=files)
    return stack.Stack(
        context.RequestContext(project_id='p', is_admin=False), 'test', parsed
    )


def expand(loaded, name='group'):
    """Return the definitions of a group's members, by index."""
    return loaded[name].child_template().t.get('resources', {})
