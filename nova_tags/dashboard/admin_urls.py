from django.urls import path

from nova_tags.dashboard import urls
from nova_tags.dashboard.views import compliance

urlpatterns = [
    path('', compliance.Index.as_view(), name='index'),
    *urls.shared_patterns(),
]
