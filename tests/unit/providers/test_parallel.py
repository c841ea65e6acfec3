import threading

import pytest
from oslo_context import context

from nova_tags.model import errors
from nova_tags.providers import parallel, registry

ALL = list(registry.BY_TYPE.values())


def test_services_are_asked_at_once_and_each_from_one_thread(caller):
    asking, threads = caller(), {}
    # Passed only when Nova, Cinder, Neutron and Glance are all being asked.
    meeting = threading.Barrier(4, timeout=60)

    def question(kind):
        if kind.service_name not in threads:
            threads[kind.service_name] = threading.current_thread()
            meeting.wait()
        assert threads[kind.service_name] is threading.current_thread()
        assert context.get_current() is asking.context
        return kind

    assert parallel.map_providers(asking, ALL, question) == ALL
    assert threads[None] is threading.current_thread()


def test_one_service_takes_no_thread(caller):
    kinds = [registry.get('vpc'), registry.get('subnet')]
    threads = parallel.map_providers(
        caller(), kinds, lambda _: threading.current_thread()
    )
    assert threads == [threading.current_thread()] * 2


@pytest.mark.parametrize('failing', ['instance', 'volume', 'image'])
def test_any_failure_is_the_requests(caller, failing):
    def question(kind):
        if kind.name == failing:
            raise errors.Unavailable(failing)

    with pytest.raises(errors.Unavailable, match=failing):
        parallel.map_providers(caller(), ALL, question)
