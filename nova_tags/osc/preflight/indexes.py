"""Whether a group's members differ with the plugin and without.

The plugin resolves each function that reads the index once for each member. Stock Heat
resolves it once, and then puts the index into the values of the properties. The result
is the same wherever a function only passes the text along.
"""

from collections.abc import Mapping
from typing import Any

from nova_tags.model import heat_functions
from nova_tags.model.heat_functions import Call, as_call, children, mentions
from nova_tags.osc.preflight.template import Template, section


def members_differ(template: Template, resource_def: Any, variable: str) -> bool:
    # Stock Heat puts no index into metadata.
    metadata = section(resource_def, 'metadata')
    if heat_functions.reads_index(metadata, [variable], template.conditions):
        return True
    return _differs(template, resource_def, variable, in_function=False)


def _differs(
    template: Template, snippet: Any, variable: str, in_function: bool
) -> bool:
    if call := as_call(snippet):
        return _call_differs(template, call, variable)
    # Only the plugin puts the index into keys, and only within a function.
    keys = list(snippet) if in_function and isinstance(snippet, Mapping) else []
    return mentions(keys, [variable]) or any(
        _differs(template, child, variable, in_function) for child in children(snippet)
    )


def _call_differs(template: Template, call: Call, variable: str) -> bool:
    if call.name in heat_functions.IF and isinstance(call.args, list) and call.args:
        condition, *branches = call.args
        inspected = heat_functions.inline_conditions(condition, template.conditions)
        passed_along = template.possible_branches(condition, branches)
    else:
        inspected, passed_along = heat_functions.split_arguments(call)
    return mentions(inspected, [variable]) or _differs(
        template, passed_along, variable, in_function=True
    )
