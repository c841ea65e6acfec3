"""AWS::EC2::InternetGateway."""

from typing import Any

from heat.engine.resources.aws.ec2 import internet_gateway

from heat_plugins.engine import events
from heat_plugins.tagging import no_value, schemas
from nova_tags.model import heat


class InternetGateway(internet_gateway.InternetGateway):
    """Stands for the external network. Nothing is made, so Tags has no effect."""

    properties_schema = {
        **internet_gateway.InternetGateway.properties_schema,
        heat.AWS_TAGS: schemas.TAGS[heat.AWS_TAGS],
    }

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, no_value.remove(definition, self.TAGS), stack)

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        return super().update(no_value.remove(after, self.TAGS), *args, **kwargs)

    def handle_create(self) -> None:
        self._warn_if_given(self.properties[self.TAGS])
        super().handle_create()

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> None:
        self._warn_if_given(prop_diff.get(self.TAGS))

    def _warn_if_given(self, tags: Any) -> None:
        if tags:
            events.warn(self, 'Tags has no effect, as no resource stands behind this')
