"""Every action of the Tagging API's that is served."""

from nova_tags.api.aws.action import by_name
from nova_tags.api.aws.tagging import read, write

ACTIONS = by_name(
    read.GET_RESOURCES,
    read.GET_TAG_KEYS,
    read.GET_TAG_VALUES,
    write.TAG_RESOURCES,
    write.UNTAG_RESOURCES,
)
