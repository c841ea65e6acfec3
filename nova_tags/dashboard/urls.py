from typing import Any

from django.urls import path

from nova_tags.dashboard import volume_form
from nova_tags.dashboard.views import (
    changes,
    completion,
    compliance,
    costs,
    editor,
    history,
    lifecycle,
    overview,
    policies,
    resources,
    usage,
)


def shared_patterns() -> list[Any]:
    """Return new patterns, as Horizon binds each to its panel in place."""
    return [
        path('apply/', changes.Apply.as_view(), name='apply'),
        path('applied/', changes.Applied.as_view(), name='applied'),
        path('overview/', overview.Index.as_view(), name='overview'),
        path('lifecycle/', lifecycle.Index.as_view(), name='lifecycle'),
        path('lifecycle/<server_id>/renew/', lifecycle.Renew.as_view(), name='renew'),
        path('usage/resources/', usage.Resources.as_view(), name='usage_resources'),
        path('usage/budgets/', costs.Budgets.as_view(), name='budgets'),
        path('compliance/', compliance.Index.as_view(), name='compliance'),
        path('compliance/repair/', compliance.Repair.as_view(), name='repair'),
        path('policies/', policies.Index.as_view(), name='policies'),
        path('policies/create/', policies.Edit.as_view(), name='create_policy'),
        path('policies/<name>/edit/', policies.Edit.as_view(), name='edit_policy'),
        path(
            'policies/<name>/delete/', policies.Delete.as_view(), name='delete_policy'
        ),
        path('usage/', usage.Index.as_view(), name='usage'),
        path('usage/bills/<str:bill_id>/', usage.Bill.as_view(), name='bill'),
        path('history/', history.Index.as_view(), name='history'),
        path('completions/', completion.Completions.as_view(), name='completions'),
        path(
            'resource/<type_name>/<resource_id>/',
            editor.Editor.as_view(),
            name='resource',
        ),
    ]


urlpatterns = [
    path('', resources.Start.as_view(), name='index'),
    path('resources/', resources.Index.as_view(), name='resources'),
    path('download/', resources.Download.as_view(), name='download'),
    path('workbook/', resources.Download.as_view(is_workbook=True), name='workbook'),
    path('upload/', changes.Upload.as_view(), name='upload'),
    path('edit/', changes.Edit.as_view(), name='edit'),
    path('launch/', completion.Launch.as_view(), name='launch'),
    *shared_patterns(),
]

# Horizon loads this module as it builds its routes, when its own views are at hand.
volume_form.install()
