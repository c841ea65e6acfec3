import contextlib
import uuid
from collections.abc import Iterator
from typing import Any

from django import http, shortcuts
from django.utils.translation import gettext_lazy as _
from django.views import generic

from nova_tags.client import workbook
from nova_tags.dashboard import api
from nova_tags.model import errors

_TITLES = {
    'overview': _('Tags'),
    'resources': _('Tags'),
    'lifecycle': _('Expiry and Schedules'),
    'jobs': _('Tag Jobs'),
    'compliance': _('Tag Compliance'),
    'policies': _('Tag Policies'),
    'usage': _('Costs by Tag'),
    'history': _('Tag History'),
}


class Page(generic.View):
    """A handler fills ``context``, or returns a response of its own.

    If the API fails it, the page is shown as far as it was filled, with the cause.
    So a handler puts what the user typed there before it calls the API.
    """

    template_name = 'ec2_tags/base.html'
    # The route of the panel's tab that it belongs to.
    section = 'resources'

    def dispatch(self, request: Any, **arguments: str) -> Any:
        self.cloud = api.Cloud(request)
        self.context: dict[str, Any] = {
            'cloud': self.cloud,
            'page_title': _TITLES[self.section],
            'section': self.section,
        }
        try:
            self._require_same_project(request)
            response = super().dispatch(request, **arguments)
        except api.ERRORS as error:
            response = self.report_problem(api.explain(error))
        return response or shortcuts.render(request, self.template_name, self.context)

    def _require_same_project(self, request: Any) -> None:
        """Another tab can switch the project, for the whole session."""
        is_post = request.method == 'POST'
        opened_in = (request.POST if is_post else request.GET).get('opened_in')
        if (is_post or opened_in) and opened_in != request.user.project_id:
            raise errors.InvalidInput(
                _('That page is not of this project, %s. Nothing was changed.')
                % request.user.project_name
            )

    @property
    def form_request_id(self) -> str:
        """Is the same each time one form is sent, so the history shows a repeat."""
        form_id = self.request.POST.get('form_id', '')
        form = f'{self.request.get_full_path()} {form_id}'
        return f'req-{uuid.uuid5(uuid.NAMESPACE_URL, form)}'

    @contextlib.contextmanager
    def optional_part(self) -> Iterator[None]:
        """Leave out a part of the page that fails, and go on with the others."""
        try:
            yield
        except api.ERRORS as error:
            self.warn(api.explain(error))

    def warn(self, *warnings: str) -> None:
        shown = [*self.context.get('warnings', ()), *warnings]
        self.context['warnings'] = list(dict.fromkeys(shown))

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
