"""The errors that ``nova_tags.client.bulk`` can raise, at their released path."""

from nova_tags.model.errors import InvalidInput, TagError, TooManyTags

__all__ = ['InvalidInput', 'TagError', 'TooManyTags']
