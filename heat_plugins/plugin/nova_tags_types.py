"""What Heat loads: our types, and a report if this Heat does not suit them.

An exception from here would stop heat-engine from starting, so none gets out.
"""

import copy
from typing import Any

from oslo_log import log

LOG = log.getLogger(__name__)


def resource_mapping() -> dict[str, type]:
    try:
        return _checked_types()
    except Exception:
        LOG.critical(
            'nova-tags: the plugin could not be loaded, and Heat is using its stock '
            'types. Update no stack that relies on nova-tags until this is put right.',
            exc_info=True,
        )
        return {}


def _checked_types() -> dict[str, type]:
    # Not at the top: these import modules that another Heat may lack.
    from heat_plugins.engine import contract

    problems = '; '.join(contract.problems())
    report = f'nova-tags: the plugin may not work with this Heat: {problems}.'
    if problems:
        LOG.critical(report)

    from heat_plugins import catalog, stack

    # Ours stay in use even so. The stock types would refuse stacks that have ec2_tags,
    # and on a change of Tags would replace groups and overwrite servers' metadata.
    types = catalog.resource_mapping()
    stack.install()
    if problems and 'OS::Nova::Server' in types:
        _show_in_api(types['OS::Nova::Server'], report)
    return types


def _show_in_api(resource_class: Any, report: str) -> None:
    # A copy, since most of Heat's types share one status.
    resource_class.support_status = copy.copy(resource_class.support_status)
    resource_class.support_status.message = report
