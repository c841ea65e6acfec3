"""NovaTags::AutomaticTags."""

from heat.engine import attributes, resource

from heat_plugins.tagging import api, automatic
from nova_tags.model import protocol

_KEYS_BY_ATTRIBUTE = {
    'stack_name': protocol.STACK_NAME,
    'stack_id': protocol.STACK_ID,
    'root_stack_name': protocol.ROOT_STACK_NAME,
    'root_stack_id': protocol.ROOT_STACK_ID,
    'group_name': protocol.GROUP_NAME,
}


class AutomaticTags(resource.Resource):
    """Gives a template the values of the aws: tags that its resources get.

    It creates nothing. A server cannot read its own attributes in its user data, so
    the values need a resource of their own.
    """

    properties_schema: dict[str, object] = {}
    attributes_schema = {
        name: attributes.Schema(
            f'The value of the tag {key}.', type=attributes.Schema.STRING
        )
        for name, key in _KEYS_BY_ATTRIBUTE.items()
    }

    def _resolve_attribute(self, name: str) -> str | None:
        tags = automatic.tags(self, api.TagApi(self.context).region)
        return tags.get(_KEYS_BY_ATTRIBUTE[name])
