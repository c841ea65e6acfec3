"""Form fields that keep users' text exact."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from nova_tags.dashboard.templatetags.ec2_tags import exact
from nova_tags.model import tag_match


class _ExactWidget(forms.Widget):
    def format_value(self, value: object) -> str | None:
        return None if value in (None, '') else exact(value)


class TextInput(_ExactWidget, forms.TextInput):
    pass


class Textarea(_ExactWidget, forms.Textarea):
    pass


def autocompleted_input(part: str) -> TextInput:
    return TextInput({'data-complete': part, 'autocomplete': 'off'})


class ListField(forms.CharField):
    """One item to a line. The page's script shows them as separate items."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            required=False, widget=Textarea({'rows': 2, 'data-items': ''}), **options
        )

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return '\n'.join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        lines = (line.strip() for line in (value or '').split('\n'))
        return [line for line in lines if line]


class TagsField(ListField):
    """One ``key=value`` to a line. A key that is repeated has alternatives."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.widget.attrs['placeholder'] = 'key=value'

    def prepare_value(self, value: Any) -> str | None:
        if isinstance(value, dict):
            value = [
                f'{key}={text}'
                for key in value
                for text in tag_match.as_list(value[key])
            ]
        return super().prepare_value(value)

    def clean(self, value: Any) -> dict[str, Any]:
        values: dict[str, list[str]] = {}
        for line in super().clean(value):
            key, equals, text = line.partition('=')
            if not (equals and key.strip()):
                raise forms.ValidationError(_('Write each tag as key=value.'))
            values.setdefault(key.strip(), []).append(text.strip())
        return {
            key: texts[0] if len(texts) == 1 else texts for key, texts in values.items()
        }


class SingleTagsField(TagsField):
    def clean(self, value: Any) -> dict[str, Any]:
        tags = super().clean(value)
        if any(isinstance(texts, list) for texts in tags.values()):
            raise forms.ValidationError(_('Give each key once.'))
        return tags


class ProjectsField(forms.MultipleChoiceField):
    """The API has the last word, since Keystone may not have listed every project."""

    def valid_value(self, value: str) -> bool:
        return True
