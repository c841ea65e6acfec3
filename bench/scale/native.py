"""The native API's routes, and Nova's own that select by tag."""

import re

from bench.scale import tag_data
from bench.scale.case import PAGE, WHOLE, Case
from bench.scale.site import BUDGET, RATES, Site
from nova_tags.api.native import routes
from nova_tags.model import protocol

_PREFIX = '/os-ec2-'
ALL = {
    f'{method} {pattern}'
    for pattern, methods in routes.ROUTES.items()
    for method in methods
}


def _case(target, request, body=None, prepare=lambda site: None, is_admin=False):
    """``request`` may name the site's values. ``body`` may be a function of it."""
    method, template = request.split()
    path = template.partition('?')[0]
    pattern = next((each for each in routes.ROUTES if re.fullmatch(each, path)), path)
    is_admin = is_admin or 'all_tenants' in template

    def run(site, _):
        url = template.format_map(site.values)
        url = url if url.startswith('/') else _PREFIX + url
        user = site.cloud.admin if is_admin else site.user
        json = body(site) if callable(body) else body
        answer = user.compute.request(url, method, json=json)
        assert answer.ok, f'{answer.status_code} {answer.text[:200]}'
        if pattern == 'tags/bills' and method == 'POST':
            site.values['bill'] = answer.json()['bill']['id']

    return Case(f'{method} {pattern}', request, target, run, prepare)


def page(request, *arguments, **options):
    return _case(PAGE, request, *arguments, **options)


def whole(request, *arguments, **options):
    return _case(WHOLE, request, *arguments, **options)


def in_both_scopes(kind, request, *arguments):
    everywhere = request + ('&' if '?' in request else '?') + 'all_tenants=1'
    return [kind(request, *arguments), kind(everywhere, *arguments)]


def all_pages(path, collection, is_admin=False):
    def run(site, _):
        user = site.cloud.admin if is_admin else site.user
        query = {'all_tenants': 1} if is_admin else {}
        while True:
            answer = user.compute.get(_PREFIX + path, params=query)
            assert answer.ok, f'{answer.status_code} {answer.text[:200]}'
            query['marker'] = protocol.next_marker(answer.json(), collection)
            if not query['marker']:
                return

    scope = '?all_tenants=1' if is_admin else ''
    return Case(f'GET {path}', f'GET {path}{scope}, every page', WHOLE, run)


def _hundred(site):
    return [{'type': 'instance', 'id': each} for each in site.servers[:100]]


def _changes(site):
    return {
        'changes': [each | {'tags': {'k': site.new_value()}} for each in _hundred(site)]
    }


def _one_tag(site):
    return {'tags': {'k': site.new_value()}}


def _change_to_undo(site):
    tags = site.user.tags.as_one_request()
    tags.update('instance', site.real['instance'], {'k': site.new_value()})
    site.values['request'] = tags.request_id


def _cinder_change(site):
    return {
        'project_id': site.user.project_id,
        'resource_type': 'volume',
        'resource_id': site.real['volume'],
        'before': {},
        'after': {'tag:k': site.new_value()},
    }


def _new_volume(site):
    return {
        'resource_type': 'volume',
        'resource_id': site.real['volume'],
        'metadata': {},
        'tags': {'team': site.new_value()},
    }


def _last_month(site):
    period = {'start': site.values['last_month'], 'end': site.values['this_month']}
    return {'bill': period | {'accept_gaps': True}}


def _put(path, body):
    return lambda site: site.user.compute.put(_PREFIX + path, json=body, raise_exc=True)


_AUDIT = {'policy': {'keys': {'team': {'required': True}}}}
_DRAFT = {'policy': tag_data.POLICY}
_RATES = {'rates': RATES}
_SERVERS = 'tags/resources?limit=100&resource_type=instance'
_HISTORY_FILTERS = [
    '',
    '&marker={deep_change}',
    '&until={long_ago}',
    '&since={long_ago}',
    '&key=team',
    '&key=unused',
    '&user=user7',
    '&user=nobody',
    '&name=name7',
    '&resource_id={old_server}',
    '&resource_id=*zzz',
    '&resource_type=backup&key=team&user=user7',
    '&request_id=req-7',
]

CASES = [
    page('GET tags/info'),
    page('GET tags/jobs', is_admin=True),
    page('GET tags/instance/{server}'),
    page('GET tags/instance/{old_server}?at={long_ago}'),
    page('PATCH tags/instance/{server}', _one_tag),
    page('DELETE tags/instance/{server}', prepare=_change_to_undo),
    page(
        'POST tags',
        lambda site: {'resources': _hundred(site), 'set': {'k': site.new_value()}},
    ),
    page('POST tags/changes', _changes),
    page('POST tags/preview', _changes),
    page(
        'POST tags/undo',
        lambda site: {'request_id': site.values['request']},
        _change_to_undo,
    ),
    page('GET tags/instance/{server}/guest-access'),
    page('PUT tags/instance/{server}/guest-access', {'enabled': True}),
    page('POST tags/instance/{expiring}/renew'),
    page('POST tags/guards', lambda site: {'resources': _hundred(site)}),
    page('POST tags/cinder-resources', _new_volume),
    page('POST tags/cinder-metadata', _cinder_change),
    whole('GET bound-projects', is_admin=True),
    *in_both_scopes(page, 'GET tags?limit=100'),
    *in_both_scopes(page, 'GET tags?limit=100&marker={deep_tag}'),
    *in_both_scopes(page, 'GET tags?limit=100&key=group&value={group}'),
    *in_both_scopes(page, 'GET tags?limit=100&resource_type=volume'),
    page('GET tags?limit=100&value=*zzz'),
    all_pages('tags', 'tags'),
    *in_both_scopes(whole, 'GET tags/summary'),
    *in_both_scopes(page, f'GET {_SERVERS}'),
    *in_both_scopes(page, f'GET {_SERVERS}&marker={{deep_instance}}'),
    *in_both_scopes(page, f'GET {_SERVERS}&tag:group={{group}}'),
    *in_both_scopes(page, f'GET {_SERVERS}&tag:env=test'),
    *in_both_scopes(page, f'GET {_SERVERS}&not-tag-key=env'),
    *in_both_scopes(page, f'GET {_SERVERS}&name={{old_name}}'),
    *(
        case
        for type_name in ('volume', 'network-interface', 'image')
        for case in in_both_scopes(
            page,
            f'GET tags/resources?limit=3&resource_type={type_name}'
            f'&marker={{deep_{type_name}}}',
        )
    ),
    all_pages('tags/resources', 'resources'),
    all_pages('tags/resources', 'resources', is_admin=True),
    whole('GET tags/resources/sorted?limit=20'),
    *in_both_scopes(page, 'GET tags/compliance?limit=10&resource_type=instance'),
    *in_both_scopes(
        page,
        'GET tags/compliance?limit=10&resource_type=instance&marker={deep_violation}',
    ),
    page('POST tags/compliance?limit=10&resource_type=instance', _AUDIT),
    *in_both_scopes(whole, 'GET tags/compliance/share'),
    whole('GET tags/compliance/sorted?limit=20'),
    whole('POST tags/inheritance', _DRAFT),
    *(
        case
        for filters in _HISTORY_FILTERS
        for case in in_both_scopes(page, f'GET tags/history?limit=100{filters}')
    ),
    *in_both_scopes(page, 'GET tag-policies?limit=100'),
    page('GET tag-policies/rules'),
    page('PUT tag-policies/more', _AUDIT),
    page('DELETE tag-policies/more', prepare=_put('tag-policies/more', _AUDIT)),
    *in_both_scopes(whole, 'GET tags/lifecycle'),
    whole('POST tags/lifecycle', _DRAFT),
    *in_both_scopes(whole, 'GET tags/lifecycle/guarded'),
    whole('POST tags/lifecycle/guarded', _DRAFT),
    *in_both_scopes(page, 'GET tags/lifecycle/history?limit=100'),
    page('GET tag-rates'),
    page('PUT tag-rates', _RATES, is_admin=True),
    *in_both_scopes(whole, 'GET tags/usage?key=team'),
    whole('POST tags/usage?key=team&start={last_month}&end={this_month}', _RATES),
    whole('GET tags/usage/days'),
    whole('GET tags/usage/resources?key=team&limit=100'),
    whole('GET tags/usage/csv?key=team&by=resource&all_tenants=1'),
    whole('POST tags/usage/csv?key=team', _RATES),
    # Each answers with what the project has spent this month.
    whole('PUT tag-budgets/more', {'budget': BUDGET}),
    whole('GET tag-budgets/team'),
    *in_both_scopes(whole, 'GET tag-budgets'),
    page(
        'DELETE tag-budgets/more', prepare=_put('tag-budgets/more', {'budget': BUDGET})
    ),
    whole('POST tags/bills', _last_month, Site.remove_bills, is_admin=True),
    *in_both_scopes(page, 'GET tags/bills'),
    *in_both_scopes(whole, 'GET tags/bills/{bill}?key=team'),
    whole('GET tags/bills/{bill}/csv?key=team&by=resource&all_tenants=1'),
    whole('GET tags/bills/{bill}/focus?all_tenants=1'),
    page('GET /servers?limit=100&tag:group={group}'),
    page('GET /servers?limit=100&tag:env=test'),
    page('GET /servers?limit=100&not-tag-key=team'),
]
