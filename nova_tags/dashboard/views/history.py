"""Who changed which tag, and taking a request back."""

from typing import Any

from django import shortcuts
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from horizon import messages

from nova_tags.dashboard.views import base
from nova_tags.model import errors

_SKIPPED_SHOWN = 5


class Index(base.Page):
    template_name = 'ec2_tags/history.html'
    section = 'history'

    def get(self, request: Any) -> None:
        only = {
            name: request.GET.get(name) or None
            for name in ('request_id', 'resource_id')
        }
        window = self.cloud.window()
        self.context.update(only, window=window, allowed=self.cloud.allowed)
        self.context['changes'] = list(
            self.cloud.tags.within(window).history(
                **only, all_projects=self.cloud.all_projects
            )
        )

    def post(self, request: Any) -> Any:
        """Undo the request that the address names."""
        self.get(request)
        undone = self.cloud.tags.undo(request.GET.get('request_id', ''))
        count = len(undone.changes)
        messages.success(
            request,
            ngettext('%d change was undone.', '%d changes were undone.', count) % count,
        )
        if undone.skipped:
            listed = '; '.join(
                f'{errors.quoted(each.key)}, {each.ec2_id}: {each.why}'
                for each in undone.skipped[:_SKIPPED_SHOWN]
            )
            messages.warning(
                request,
                _('%(count)d could not be undone, such as: %(listed)s')
                % {'count': len(undone.skipped), 'listed': listed},
            )
        return shortcuts.redirect(self.cloud.url('history'))
