"""The registry of what a tag policy can say about a key.

A new kind is one module in this package, which names its class as ``RULE_KIND``.
"""

from nova_tags.model import discovery
from nova_tags.model.rule_kinds.base import Rule

_found: list[type[Rule]] = list(discovery.collect(__name__, 'RULE_KIND'))

RULE_KINDS = {kind.name: kind for kind in sorted(_found, key=lambda kind: kind.order)}
