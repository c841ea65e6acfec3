"""Who changed which tag, and taking a request back."""

from typing import Any

from django import shortcuts
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from horizon import messages

from nova_tags import client
from nova_tags.client import records
from nova_tags.dashboard import forms
from nova_tags.dashboard.views import base
from nova_tags.model import errors

_SKIPPED_SHOWN = 5


class Index(base.Page):
    template_name = 'ec2_tags/history.html'
    section = 'history'

    def get(self, request: Any) -> None:
        request_id = request.GET.get('request_id') or None
        resource_id = request.GET.get('resource_id') or None
        window = self.cloud.window()
        form = forms.HistoryForm(request.GET, self.cloud, auto_id='history_%s')
        self.context.update(
            request_id=request_id,
            resource_id=resource_id,
            form=form,
            window=window,
            allowed=self.cloud.allowed,
        )
        if not form.is_valid():
            return
        page = self.cloud.tags.within(window)
        changes = list(
            page.history(resource_id=resource_id, request_id=request_id, **form.filters)
        )
        # Heat would only make the change again.
        is_heats = any(change.service_user_id for change in changes)
        self.context.update(changes=changes, can_undo=bool(changes) and not is_heats)

    def post(self, request: Any) -> Any:
        """Undo the request that the address names."""
        self.get(request)
        own_id = self.form_request_id
        try:
            undone = self.cloud.tags.as_one_request(own_id).undo(
                request.GET.get('request_id', ''), 'skip_changed' in request.POST
            )
        except client.Refused as error:
            self.context['can_skip_changed'] = error.reason == errors.Conflict.reason
            undone = records.Undone([], [])
            if not any(self.cloud.tags.history(request_id=own_id)):
                raise
        # The history also has what this form did when it was sent before.
        count = sum(1 for _change in self.cloud.tags.history(request_id=own_id))
        if count:
            messages.success(
                request,
                ngettext('%d change was undone.', '%d changes were undone.', count)
                % count,
            )
        else:
            messages.warning(request, _('Nothing was undone.'))
        if undone.skipped:
            listed = '; '.join(
                f'{errors.quoted(tag.key)}, {tag.name or tag.resource_id}: {tag.why}'
                for tag in undone.skipped[:_SKIPPED_SHOWN]
            )
            messages.warning(
                request,
                _('%(count)d could not be undone, such as: %(listed)s')
                % {'count': len(undone.skipped), 'listed': listed},
            )
        return shortcuts.redirect(self.cloud.url('history'))
