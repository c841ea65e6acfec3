"""Every action of the Tagging API's that is served."""

from nova_tags.api.aws.action import by_name
from nova_tags.api.aws.tagging import changing, finding

ACTIONS = by_name(
    finding.GET_RESOURCES,
    finding.GET_TAG_KEYS,
    finding.GET_TAG_VALUES,
    changing.TAG_RESOURCES,
    changing.UNTAG_RESOURCES,
)
