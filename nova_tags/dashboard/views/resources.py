"""Finding resources by their tags."""

from typing import Any

from django import shortcuts

from nova_tags.client import spreadsheet
from nova_tags.dashboard import kinds
from nova_tags.dashboard.search import Search
from nova_tags.dashboard.views import base


class Index(base.Page):
    template_name = 'ec2_tags/resources.html'

    def get(self, request: Any) -> None:
        self.context['kinds'] = kinds.CHOICES
        search = self.context['search'] = Search.from_query(request.GET)
        window = self.context['window'] = self.cloud.window()
        self.context['allowed'] = self.cloud.allowed
        self.context['resources'] = list(search.run(self.cloud.tags.within(window)))

    def post(self, request: Any) -> Any:
        """Go to the address of the search with one more condition."""
        typed = request.POST
        self.context.update(kinds=kinds.CHOICES, typed=typed)
        search = self.context['search'] = Search.from_query(request.GET)
        key, value = typed.get('key', ''), typed.get('value', '').strip()
        if not value:
            # A whole tag may be typed in the first field.
            key, _, value = key.partition('=')
        refined = search.refined(
            typed.get('kind', ''),
            key.strip(),
            value.strip(),
            wanted=typed.get('test') != 'lacks',
        )
        return shortcuts.redirect(f'{request.path}?{refined.query}')


class Download(base.Page):
    def get(self, request: Any) -> Any:
        search = Search.from_query(request.GET)
        found = list(search.run(self.cloud.tags))
        return base.csv_file('tags', spreadsheet.write(found, search.absent_keys))
