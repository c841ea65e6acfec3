"""Finding resources by their tags."""

from typing import Any

from django import shortcuts

from nova_tags.client import spreadsheet
from nova_tags.dashboard import type_labels
from nova_tags.dashboard.listing import NAME, SORT, Listing
from nova_tags.dashboard.search import Search
from nova_tags.dashboard.views import base


class Index(base.Page):
    template_name = 'ec2_tags/resources.html'

    def get(self, request: Any) -> Any:
        self.context['type_choices'] = type_labels.choices()
        search = self.context['search'] = Search.from_query(request.GET)
        self.context['allowed'] = self.cloud.allowed
        listing = Listing(self.cloud)
        self.context.update(
            resources=search.page(self.cloud.tags, listing),
            listing=listing,
            selection_key=f'{request.user.project_id}?{search.without(SORT).query}',
        )

    def post(self, request: Any) -> Any:
        """Go to the address of the search with one more condition."""
        typed = request.POST
        self.context.update(type_choices=type_labels.choices(), typed=typed)
        search = self.context['search'] = Search.from_query(request.GET)
        key, value = typed.get('key', ''), typed.get('value', '').strip()
        if not value:
            # A whole tag may be typed in the first field.
            key, _, value = key.partition('=')
        refined = search.refined(
            typed.get('resource_type', ''),
            key.strip(),
            value.strip(),
            negate=typed.get('test') == 'lacks',
        )
        refined = refined.with_parameter(NAME, typed.get(NAME, '').strip())
        return shortcuts.redirect(f'{self.cloud.url("resources")}?{refined.query}')


class Start(Index):
    """The panel's first page, which is the overview for a manager."""

    def get(self, request: Any) -> Any:
        if not request.GET and self.cloud.allowed['write_policies']:
            return shortcuts.redirect(self.cloud.url('overview'))
        return super().get(request)


class Download(base.Page):
    is_workbook = False

    def get(self, request: Any) -> Any:
        search = Search.from_query(request.GET)
        found, keys = list(search.run(self.cloud.tags)), search.absent_keys
        if self.is_workbook:
            content = spreadsheet.write_workbook(self.cloud.tags, found, keys)
            return base.download('tags.xlsx', content)
        return base.download('tags.csv', spreadsheet.write(found, keys))
