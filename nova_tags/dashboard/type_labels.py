"""The types of resource by Horizon's names for them, in the user's language."""

from django.utils.translation import gettext as _

from nova_tags.model import resource_types


def label(type_name: str) -> str:
    """A type that only a newer server knows goes by the API's name."""
    resource_type = resource_types.TYPES.get(type_name)
    return _(resource_type.label) if resource_type else type_name


def choices() -> list[tuple[str, str]]:
    return [(type_name, label(type_name)) for type_name in resource_types.TYPES]
