"""What this cloud's extension offers, for programs that must work with several."""

import functools
import importlib.metadata

import webob

from nova_tags.api.native import wire
from nova_tags.model import filters, paging, rules
from nova_tags.resources import types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service

FEATURES = [
    'expect',
    'resources',
    'server-create',
    'server-list',
    'sts',
    'summary',
    'tagging-api',
    'tags',
]
LIMITS = {
    'tags_per_resource': rules.MAX_USER_TAGS,
    'key_length': rules.MAX_KEY_LENGTH,
    'value_length': rules.MAX_VALUE_LENGTH,
    'resources_per_request': rules.MAX_RESOURCES,
    'filters_per_request': filters.MAX_FILTERS,
    'filter_values_per_request': filters.MAX_FILTER_VALUES,
    'page_size': paging.MAX_PAGE_SIZE,
}

_version = functools.cache(functools.partial(importlib.metadata.version, 'nova-tags'))


def show(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    return wire.answer(
        {
            'version': _version(),
            'resource_types': list(types.TYPES),
            'features': FEATURES,
            'limits': LIMITS,
        }
    )
