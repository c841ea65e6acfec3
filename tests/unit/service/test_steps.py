from unittest import mock

import pytest

from nova_tags.backends import remote, services
from nova_tags.model import errors
from nova_tags.service.actions import steps


def failing(error):
    def step():
        raise error

    return step


def test_a_first_step_that_changed_nothing_fails_as_itself():
    with pytest.raises(errors.Unavailable):
        steps.run_in_order({'a': failing(errors.Unavailable('Nova')), 'b': pytest.fail})


@pytest.mark.parametrize(
    ('before', 'error', 'told'),
    [
        (['a'], errors.Unavailable('Nova'), 'Nova is not available'),
        ([], errors.PartlyDone('No answer.'), 'No answer.'),
        ([], KeyError('private'), 'An internal error'),
    ],
)
def test_whatever_may_have_changed_something_is_not_for_retrying(before, error, told):
    with pytest.raises(errors.PartlyDone) as caught:
        steps.run_in_order(
            {**dict.fromkeys(before, str), 'b': failing(error), 'c': pytest.fail}
        )
    done = ''.join(before) or 'none'
    assert str(caught.value).startswith(
        f'Done: {done}. Not tried: c. Failed at b: {told}'
    )


@pytest.mark.parametrize(
    ('status', 'reason'),
    [(403, 'UnauthorizedOperation'), (409, 'Its'), (429, 'RequestLimitExceeded')],
)
def test_a_services_refusal_has_the_code_that_clients_act_on(status, reason):
    response = mock.Mock(status_code=status, **{'json.return_value': {}})
    rejection = remote.RequestRejected(services.NOVA, response)
    assert steps.refusal(rejection, 'Its', 'It failed').reason == reason
