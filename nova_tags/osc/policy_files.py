"""Tag policies as people write them, in YAML or JSON."""

from typing import Any

import yaml

from nova_tags.client import api, documents, type_names
from nova_tags.model import policies
from nova_tags.model.rule_kinds import RULE_KINDS
from nova_tags.osc import base


def load(path: str) -> api.Policy:
    return parse(base.read_file(path, documents.MAX_BYTES))


def parse(content: bytes) -> api.Policy:
    """Read a policy. Whether it is a valid one is for the API to say."""
    document = documents.mapping(content)
    if isinstance(document.get('resource_types'), str):
        document['resource_types'] = [document['resource_types']]
    if (types := document.get('resource_types')) and isinstance(types, list):
        document['resource_types'] = type_names.resolve_all(map(str, types))
    if isinstance(keys := document.get('keys'), dict):
        document['keys'] = {key: _parse_rules(given) for key, given in keys.items()}
    policies.check_size(document)
    return document


def _parse_rules(given: Any) -> Any:
    if not isinstance(given, dict):
        return {} if given is None else given
    return {name: _parse_setting(name, setting) for name, setting in given.items()}


def _parse_setting(kind_name: str, setting: Any) -> Any:
    """A file's scalars are read as text, so convert those of a boolean rule."""
    kind = RULE_KINDS.get(kind_name)
    if kind and kind.schema['type'] == 'boolean':
        return yaml.SafeLoader.bool_values.get(str(setting).lower(), setting)
    return setting
