from typing import Any

from django import http, shortcuts
from django.utils.translation import gettext_lazy as _
from django.views import generic

from nova_tags.client import workbook
from nova_tags.dashboard import api

_TITLES = {
    'index': _('Tags'),
    'compliance': _('Tag Compliance'),
    'policies': _('Tag Policies'),
    'usage': _('Usage by Tag'),
    'history': _('Tag History'),
}


class Page(generic.View):
    """A handler fills ``context``, or returns a response of its own.

    If the API fails it, the page is shown as far as it was filled, with the cause.
    So a handler puts what the user typed there before it calls the API.
    """

    template_name = 'ec2_tags/base.html'
    # The route of the panel's tab that it belongs to.
    section = 'index'

    def dispatch(self, request: Any, **arguments: str) -> Any:
        self.cloud = api.Cloud(request)
        self.context: dict[str, Any] = {
            'cloud': self.cloud,
            'page_title': _TITLES[self.section],
            'section': self.section,
        }
        try:
            response = super().dispatch(request, **arguments)
        except api.ERRORS as error:
            response = self.report_problem(api.explain(error))
        return response or shortcuts.render(request, self.template_name, self.context)

    def report_problem(self, problem: str) -> Any:
        self.context['problem'] = problem


def json_error(problem: str) -> Any:
    """Answer a script, which shows this beside what the user typed."""
    return http.JsonResponse({'problem': problem}, status=400)


def download(file_name: str, content: bytes) -> Any:
    is_csv = file_name.endswith('.csv')
    return http.HttpResponse(
        content,
        content_type='text/csv; charset=utf-8' if is_csv else workbook.CONTENT_TYPE,
        headers={'Content-Disposition': f'attachment; filename="{file_name}"'},
    )
