from django.urls import path

from nova_tags.dashboard import urls
from nova_tags.dashboard.views import costs, lifecycle, overview

urlpatterns = [
    path('', overview.Index.as_view(), name='index'),
    path('jobs/', lifecycle.Jobs.as_view(), name='jobs'),
    path('usage/rates/', costs.Rates.as_view(), name='rates'),
    path('usage/close/', costs.Close.as_view(), name='close'),
    *urls.shared_patterns(),
]
