"""Adds tags to Horizon's Create Volume form, which has no hook for plugins."""

import contextvars
import functools
import html
import logging
import re
from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from horizon import forms as horizon_forms
from horizon import messages
from openstack_dashboard.api import cinder
from openstack_dashboard.dashboards.project.volumes import views

from nova_tags.dashboard import api, fields, requirements
from nova_tags.model import compliance, errors, rules

LOG = logging.getLogger(__name__)

_TYPE = 'volume'
# Short, since the form must open even if the tag API hangs.
_TIMEOUT = 3
_METADATA_KEY = re.compile(r'[a-zA-Z0-9_:. /-]{1,251}')
_new_metadata: contextvars.ContextVar[dict[str, str] | None] = contextvars.ContextVar(
    'new_metadata', default=None
)


class TagFields(horizon_forms.SelfHandlingForm):
    """Comes before the stock form."""

    request: Any

    def __init__(self, request: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(request, *arguments, **options)
        self._cloud = api.Cloud(request, _TIMEOUT)
        self._tags: dict[str, str] = {}
        # By the name of their fields.
        self._keys: dict[str, str] = {}
        try:
            self._policies = self._cloud.policies()
        except api.ERRORS as error:
            LOG.warning('Create Volume has no tags: %r', error)
            self._policies = []
            return
        for number, row in enumerate(
            requirements.of_new(self._policies, request.user, _TYPE)
        ):
            self._keys[f'ec2_tag_{number}'] = row['key']
            self.fields[f'ec2_tag_{number}'] = forms.CharField(
                label=_('Tag: %s') % row['key'],
                help_text=html.escape(row['help']),
                required=row['is_required'],
            )
        self.fields['ec2_tags'] = fields.SingleTagsField(label=_('Other Tags'))
        self.fields['ec2_tags'].widget = forms.Textarea(
            {'rows': 2, 'placeholder': 'key=value'}
        )

    def clean(self) -> dict[str, Any]:
        given = super().clean()
        self._tags = {
            key: given[name] for name, key in self._keys.items() if given.get(name)
        }
        self._tags |= given.get('ec2_tags') or {}
        policy_set = requirements.policy_set(
            compliance.enforced(self._policies), self.request.user, _TYPE
        )
        try:
            rules.check_tags(self._tags)
            compliance.refuse(
                policy_set.violations_caused({}, self._tags), _('the new volume')
            )
        except errors.TagError as error:
            raise forms.ValidationError(str(error)) from None
        return given

    def handle(self, request: Any, data: dict[str, Any]) -> Any:
        # The filter in Cinder needs the tags in the request itself.
        metadata = {
            f'tag:{key}': value
            for key, value in self._tags.items()
            if _METADATA_KEY.fullmatch(key)
        }
        token = _new_metadata.set(metadata)
        try:
            volume = super().handle(request, data)
        finally:
            _new_metadata.reset(token)
        if volume and self._tags:
            try:
                self._cloud.tags.update(_TYPE, volume.id, self._tags)
            except api.ERRORS as error:
                messages.warning(
                    request, _('The volume may lack its tags: %s') % api.explain(error)
                )
        return volume


def _with_new_metadata(create: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(create)
    def volume_create(*arguments: Any, **options: Any) -> Any:
        if added := _new_metadata.get():
            options['metadata'] = (options.get('metadata') or {}) | added
        return create(*arguments, **options)

    return volume_create


def install() -> None:
    stock = views.CreateView.form_class
    if not issubclass(stock, TagFields):
        views.CreateView.form_class = type(stock)(
            stock.__name__, (TagFields, stock), {}
        )
        cinder.volume_create = _with_new_metadata(cinder.volume_create)
