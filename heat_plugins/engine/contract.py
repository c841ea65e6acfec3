"""What we rely on in Heat that Heat does not promise.

An override of a method that Heat has renamed is never called, and nothing fails.
"""

import dis
import inspect
import pkgutil
from collections.abc import Iterator
from typing import Any

from heat import version
from oslo_config import cfg

SUPPORTED_RELEASES = ('26', '27')

LEGACY_ENGINE = (
    "nova-tags does not support Heat's legacy engine, on which tags and the values of "
    '%index% can be wrong. Set convergence_engine = true, and convert each older stack '
    'with "heat-manage migrate_convergence_1"'
)

# In place of a signature: an attribute that the class's constructor sets.
ATTRIBUTE = 'an attribute'

# Every private name that we override or use, by its class under heat.engine.
# A parameter that ends in "=" has a default.
PRIVATE_NAMES = {
    'resource:Resource': {
        '_add_event': '(action, status, reason)',
        '_data': ATTRIBUTE,
        '_load_data': '(resource)',
        '_resolve_attribute': '(name)',
    },
    'rsrc_defn:ResourceDefinition': {
        '_all_dep_attrs': ATTRIBUTE,
        '_dep_names': ATTRIBUTE,
        '_metadata': ATTRIBUTE,
        '_properties': ATTRIBUTE,
        '_rendering': ATTRIBUTE,
    },
    'stack:Stack': {'_explicit_dependencies': '()'},
    'resources.aws.autoscaling.autoscaling_group:AutoScalingGroup': {
        '_get_conf_properties': '()',
        '_tags': '()',
    },
    'resources.aws.cfn.wait_condition:WaitCondition': {'_validate_handle_url': '()'},
    'resources.aws.ec2.instance:Instance': {
        '_availability_zone': '()',
        '_build_nics': '(network_interfaces, security_groups=, subnet_id=)',
        '_port_data_delete': '()',
        '_update_network_interfaces': '(server, prop_diff)',
    },
    'resources.aws.iam.user:AccessKey': {
        '_get_user': '()',
        '_register_access_key': '()',
    },
    'resources.aws.iam.user:User': {'_validate_policies': '(policies)'},
    'resources.aws.lb.loadbalancer:LoadBalancer': {'_resolve_attribute': '(name)'},
    'resources.openstack.heat.autoscaling_group:AutoScalingResourceGroup': {
        '_get_resource_definition': '()',
    },
    'resources.openstack.heat.instance_group:InstanceGroup': {
        '_create_template': '(num_instances, num_replace=, template_version=)',
        '_get_conf_properties': '()',
        '_get_resource_definition': '()',
        '_lb_reload': '(exclude=, refresh_data=)',
        '_nested_output_defns': '(resource_names, get_attr_fn, get_res_fn)',
        '_resolve_attribute': '(name)',
        '_tags': '()',
    },
    'resources.openstack.heat.resource_chain:ResourceChain': {
        '_build_resource_definition': '(resource_name, resource_type, depends_on=)',
    },
    'resources.openstack.heat.resource_group:ResourceGroup': {
        '_get_batches': '(targ_cap, curr_cap, batch_size, min_in_service)',
        '_name_skiplist': '()',
        '_replace': '(min_in_service, batch_size, pause_sec)',
        '_resource_names': '(size=)',
    },
    'resources.openstack.heat.wait_condition:HeatWaitCondition': {
        '_get_handle_resource': '()',
        '_wait': '(handle, started_at, timeout_in)',
    },
    'resources.openstack.nova.server:Server': {
        '_data_get_ports': '(port_type=)',
        '_update_server_tags': '(tags)',
    },
    'resources.stack_resource:StackResource': {
        '_child_parsed_template': '(child_template, child_env)',
        '_resolve_attribute': '(name)',
    },
    'resources.stack_user:StackUser': {
        '_create_keypair': '()',
        '_delete_keypair': '()',
        '_delete_user': '()',
        '_get_user_id': '()',
    },
}


def problems() -> Iterator[str]:
    """Yield each way in which the installed Heat is not one that we were made for."""
    installed = version.version_info.version_string()
    if installed.partition('.')[0] not in SUPPORTED_RELEASES:
        supported = ' and '.join(SUPPORTED_RELEASES)
        yield f'Heat {installed} is not supported, only {supported}'
    if not cfg.CONF.convergence_engine:
        yield LEGACY_ENGINE
    for path, names in PRIVATE_NAMES.items():
        try:
            stock = pkgutil.resolve_name(f'heat.engine.{path}')
        except (ImportError, AttributeError):
            yield f'heat.engine.{path} is missing'
            continue
        for name, expected in names.items():
            if (found := _shape(stock, name)) is None:
                yield f'{stock.__name__}.{name} is missing'
            elif found != expected:
                yield f'{stock.__name__}.{name} is {found}, not {expected}'


def attributes_set_by(method: Any) -> set[str]:
    steps = dis.get_instructions(inspect.unwrap(method))
    return {step.argval for step in steps if step.opname == 'STORE_ATTR'}


def _shape(stock: Any, name: str) -> str | None:
    if not callable(method := getattr(stock, name, None)):
        return ATTRIBUTE if name in attributes_set_by(stock.__init__) else None
    parameters = (
        str(parameter) if parameter.default is parameter.empty else f'{name}='
        for name, parameter in inspect.signature(method).parameters.items()
        if name != 'self'
    )
    return f'({", ".join(parameters)})'
