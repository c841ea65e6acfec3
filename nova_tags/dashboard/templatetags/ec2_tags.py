"""What the templates share."""

import html
import json
from collections.abc import Iterable, Mapping
from typing import Any

from django import template
from django.utils import safestring, translation
from horizon.utils import filters

from nova_tags.client import records
from nova_tags.dashboard import links, search, type_labels
from nova_tags.model import protocol, rules
from nova_tags.model.rule_kinds.base import Rule

register = template.Library()
register.filter(filters.parse_isotime)

_TAGS_SHOWN = 6


@register.filter
def exact(text: object) -> str:
    """Escape text, for use below ``ng-non-bindable`` alone.

    Horizon's own escaping keeps text from AngularJS by turning ``{$`` into ``{%``,
    which would show, and then save, another tag.
    """
    return safestring.mark_safe(html.escape(str(text)))


@register.filter
def as_json(value: object) -> str:
    """Carry text through a form, which would change its line breaks."""
    return exact(json.dumps(value))


@register.filter
def type_label(type_name: str) -> str:
    return type_labels.label(type_name)


@register.simple_tag(takes_context=True)
def panel_url(context: Any, name: str, *arguments: str) -> str:
    return context['cloud'].url(name, *arguments)


@register.simple_tag(takes_context=True)
def search_url(context: Any, key: str, value: str) -> str:
    return f'{context["cloud"].url("index")}?{search.Search.for_tag(key, value).query}'


@register.simple_tag(takes_context=True)
def project_name(context: Any, project_id: str) -> str:
    return exact(context['cloud'].project_names.get(project_id, project_id))


@register.inclusion_tag('ec2_tags/_link.html', takes_context=True)
def resource_link(context: Any, resource: Any) -> dict[str, Any]:
    url = links.resource_url(
        context['cloud'], resource.resource_type, resource.resource_id
    )
    return {'resource': resource, 'url': url}


@register.inclusion_tag('ec2_tags/_tags.html', takes_context=True)
def tag_list(context: Any, tags: Mapping[str, str]) -> dict[str, Any]:
    keys = sorted(tags, key=lambda key: (rules.is_reserved(key), key))
    ordered = [(key, tags[key]) for key in keys]
    first = [
        (key, value)
        for key, value in ordered
        if key == protocol.STACK_NAME or not rules.is_reserved(key)
    ][:_TAGS_SHOWN]
    rest = [tag for tag in ordered if tag not in first]
    return {'cloud': context['cloud'], 'first': first, 'rest': rest}


@register.inclusion_tag('ec2_tags/_rule_summary.html')
def rule_summary(rule: Rule) -> dict[str, Any]:
    return {
        'label': translation.gettext(rule.label),
        'schema_type': rule.schema['type'],
        'setting': rule.setting,
    }


@register.simple_tag
def pairs(mapping: Mapping[str, Any]) -> Any:
    """In a template, ``mapping.items`` would be the tag with the key "items"."""
    return sorted(mapping.items())


@register.inclusion_tag('ec2_tags/_paging.html', takes_context=True)
def paging(context: Any) -> dict[str, Any]:
    window, query = context['window'], context['cloud'].request.GET.copy()
    query.pop('marker', None)
    first = f'?{query.urlencode()}' if window.marker else None
    query['marker'] = window.next_marker
    following = f'?{query.urlencode()}' if window.next_marker else None
    return {'first': first, 'following': following}


@register.filter
def any_repair(violations: Iterable[records.Violation]) -> bool:
    return any(violation.repair for violation in violations)
