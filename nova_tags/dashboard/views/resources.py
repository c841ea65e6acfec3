"""Finding resources by their tags."""

from typing import Any

from django import shortcuts

from nova_tags.client import spreadsheet
from nova_tags.dashboard import type_labels
from nova_tags.dashboard.search import Search
from nova_tags.dashboard.views import base


class Index(base.Page):
    template_name = 'ec2_tags/resources.html'

    def get(self, request: Any) -> None:
        self.context['type_choices'] = type_labels.choices()
        search = self.context['search'] = Search.from_query(request.GET)
        window = self.context['window'] = self.cloud.window()
        self.context['allowed'] = self.cloud.allowed
        self.context['resources'] = list(search.run(self.cloud.tags.within(window)))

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
        return shortcuts.redirect(f'{request.path}?{refined.query}')


class Download(base.Page):
    is_workbook = False

    def get(self, request: Any) -> Any:
        search = Search.from_query(request.GET)
        found, keys = list(search.run(self.cloud.tags)), search.absent_keys
        if self.is_workbook:
            content = spreadsheet.write_workbook(self.cloud.tags, found, keys)
            return base.download('tags.xlsx', content)
        return base.download('tags.csv', spreadsheet.write(found, keys))
