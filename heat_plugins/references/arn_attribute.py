"""The attribute that stands in for a ``Ref`` that is only a logical name."""

from typing import Any

from heat.engine import attributes, resource

from heat_plugins.references import resolver
from nova_tags.model import heat

SCHEMA = {
    heat.ARN: attributes.Schema(
        'A reference to this resource that works in any stack of the project.',
        type=attributes.Schema.STRING,
    )
}


class HasArn(resource.Resource):
    def _resolve_attribute(self, name: str) -> Any:
        if name == heat.ARN:
            return resolver.arn_of(self)
        return super()._resolve_attribute(name)
