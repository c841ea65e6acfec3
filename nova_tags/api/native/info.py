"""What this cloud's extension offers, for programs that must work with several."""

import functools
import importlib.metadata

import webob

from nova_tags import policy
from nova_tags.api.native import wire
from nova_tags.model import filters, paging, policies, resource_types, rules
from nova_tags.model.rule_kinds import values
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, undo

FEATURES = [
    'bills',
    'budgets',
    'changes',
    'expect',
    'guest-access',
    'history',
    'jobs',
    'lifecycle',
    'policies',
    'preview',
    'rates',
    'resources',
    'server-create',
    'server-list',
    'sts',
    'summary',
    'tagging-api',
    'tags',
    'usage',
]
LIMITS = {
    'tags_per_resource': rules.MAX_USER_TAGS,
    'key_length': rules.MAX_KEY_LENGTH,
    'value_length': rules.MAX_VALUE_LENGTH,
    'resources_per_request': rules.MAX_RESOURCES,
    'filters_per_request': filters.MAX_FILTERS,
    'filter_values_per_request': filters.MAX_FILTER_VALUES,
    'page_size': paging.MAX_PAGE_SIZE,
    'policies_per_project': policies.MAX_POLICIES,
    'keys_per_policy': policies.MAX_KEYS,
    'values_per_policy': values.MAX_VALUES,
    'changes_per_undo': undo.MAX_UNDONE,
}
# So that a user interface offers only what will work.
_RULES = {
    'write': policy.WRITE,
    'write_protected': policy.WRITE_PROTECTED,
    'write_unchecked': policy.WRITE_UNCHECKED,
    'write_policies': policy.WRITE_POLICIES,
    'write_cloud_policies': policy.WRITE_CLOUD_POLICIES,
    'write_budgets': policy.WRITE_BUDGETS,
    'write_rates': policy.WRITE_RATES,
    'close_bills': policy.CLOSE_BILLS,
    'all_projects': policy.READ_ALL_PROJECTS,
}

_version = functools.cache(functools.partial(importlib.metadata.version, 'nova-tags'))


def show(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    return wire.answer(
        {
            'version': _version(),
            'resource_types': list(resource_types.TYPES),
            'features': FEATURES,
            'limits': LIMITS,
            'project_id': caller.project_id,
            'worker_threads': service.threads,
            'can_spool': service.launches.can_spool(),
            'allowed': {
                name: service.access.allows(caller, rule)
                for name, rule in _RULES.items()
            },
        }
    )
