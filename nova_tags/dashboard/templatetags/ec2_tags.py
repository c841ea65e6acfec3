"""What the templates share."""

import html
import json
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from django import template
from django.utils import safestring, translation
from horizon.utils import filters

from nova_tags.client import records
from nova_tags.dashboard import links, search, type_labels
from nova_tags.model import protocol, rules, tag_match
from nova_tags.model.rule_kinds.base import Rule

register = template.Library()
register.filter(filters.parse_isotime)

_TAGS_SHOWN = 6
# As many as keep an address under the 4 KiB that uWSGI takes by default.
_PAGES_REMEMBERED = 15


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


@register.simple_tag
def new_form_id() -> str:
    return str(uuid.uuid4())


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
    """Markers lead forwards only, so the address keeps those of the earlier pages."""
    window, query = context['window'], context['cloud'].request.GET.copy()
    earlier = query.getlist('earlier')

    def address(marker: str | None, markers_before: list[str]) -> str:
        query.setlist('marker', [marker] if marker else [])
        query.setlist('earlier', markers_before[-_PAGES_REMEMBERED:])
        return f'?{query.urlencode()}'

    links = {}
    if window.marker:
        links['first'] = address(None, [])
    if window.marker and earlier:
        links['previous'] = address(earlier[-1], earlier[:-1])
    if window.next_marker:
        links['following'] = address(
            window.next_marker, [*earlier, window.marker or '']
        )
    return links


@register.inclusion_tag('ec2_tags/_paging.html', takes_context=True)
def listing_pages(context: Any) -> dict[str, str]:
    return context['listing'].page_links


@register.inclusion_tag('ec2_tags/_column.html', takes_context=True)
def column(context: Any, name: str, label: str, css: str = '') -> dict[str, Any]:
    """A column's heading, which sorts the table if the page has a listing."""
    heading = {'label': label, 'css': css}
    if listing := context.get('listing'):
        orders = {name: 'ascending', f'-{name}': 'descending'}
        heading |= {
            'link': listing.sort_link(name),
            'order': orders.get(listing.sort, ''),
        }
    return heading


@register.filter
def any_repair(violations: Iterable[records.Violation]) -> bool:
    return any(violation.repair for violation in violations)


@register.filter
def match_text(match: Mapping[str, Any]) -> str:
    return exact(
        ', '.join(f'{key}={"|".join(tag_match.as_list(match[key]))}' for key in match)
    )


@register.filter
def listed(given: str | list[str]) -> str:
    return exact(', '.join(tag_match.as_list(given)))
