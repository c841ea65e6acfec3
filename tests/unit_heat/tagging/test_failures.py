import types

import pytest
from heat.common import exception

from heat_plugins.tagging import failures


def as_heat_words_it(error):
    return str(exception.ResourceFailure(error, None, 'UPDATE'))


@pytest.mark.parametrize(
    ('status', 'reason', 'expected'),
    [
        ('FAILED', as_heat_words_it(failures.TagFailure(reason='100%')), True),
        ('FAILED', 'TagFailure: resources.web: stored by an earlier release', True),
        ('FAILED', as_heat_words_it(ValueError('TagFailure')), False),
        ('FAILED', None, False),
        ('COMPLETE', 'TagFailure: over', False),
    ],
)
def test_a_failure_is_about_tags_by_its_stored_reason(status, reason, expected):
    row = types.SimpleNamespace(status=status, status_reason=reason)
    assert failures.is_about_tags(row) is expected
