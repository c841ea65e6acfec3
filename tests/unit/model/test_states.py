"""The tables against the services' own lists, and the cases that tools act on."""

import itertools

import pytest
from cinder.objects import fields as cinder
from nova.compute import instance_actions
from nova.objects import fields as nova

from nova_tags.model import states

RUNNING, SHUTDOWN, UNKNOWN = 1, 4, 0


def test_every_state_of_nova_and_cinder_is_in_a_table():
    assert set(nova.InstanceState.ALL) == states.BY_VM_STATE.keys()
    assert set(nova.InstanceTaskState.ALL) == states.BY_TASK_STATE.keys()
    assert set(cinder.VolumeStatus.ALL) <= states.BY_VOLUME_STATUS.keys()
    assert set(cinder.SnapshotStatus.ALL) == states.BY_SNAPSHOT_STATUS.keys()
    power = nova.InstancePowerState
    assert (power.index(power.RUNNING), power.index(power.SHUTDOWN)) == (
        states.POWER_RUNNING,
        states.POWER_SHUTDOWN,
    )
    actions = {
        *(*states.START_ACTIONS, *states.STOP_ACTIONS),
        *(*states.RESTART_ACTIONS, *states.REBUILD_ACTIONS),
    }
    assert actions <= {v for k, v in vars(instance_actions).items() if k.isupper()}


@pytest.mark.parametrize(
    ('vm_state', 'task_state', 'power_state', 'state'),
    [
        ('active', None, RUNNING, 'running'),
        ('active', None, SHUTDOWN, 'stopped'),
        ('active', None, UNKNOWN, 'running'),
        ('active', 'rebooting', RUNNING, 'running'),
        ('active', 'shelving', RUNNING, 'stopping'),
        ('building', 'deleting', None, 'shutting-down'),
        ('building', 'scheduling', None, 'pending'),
        ('deleted', 'deleting', RUNNING, 'terminated'),
        ('error', None, RUNNING, 'running'),
        ('error', None, UNKNOWN, 'stopped'),
        ('error', 'powering-off', RUNNING, 'stopping'),
        ('resized', None, RUNNING, 'running'),
        ('resized', None, SHUTDOWN, 'stopped'),
        ('shelved_offloaded', 'spawning', SHUTDOWN, 'pending'),
        ('stopped', 'rebooting_hard', SHUTDOWN, 'pending'),
        ('stopped', 'rescuing', SHUTDOWN, 'pending'),
        ('stopped', 'resize_migrating', SHUTDOWN, 'stopped'),
        ('stopped', 'shelving', SHUTDOWN, 'stopped'),
        ('of a later Nova', 'of a later Nova', UNKNOWN, 'pending'),
    ],
)
def test_a_servers_state(vm_state, task_state, power_state, state):
    assert states.of_server(vm_state, task_state, power_state) == state


def test_a_guest_that_may_be_serving_is_never_stopped():
    serving = ['active', 'error', 'rescued', 'resized', 'of a later Nova']
    for vm_state, task in itertools.product(serving, [None, *states.BY_TASK_STATE]):
        assert states.of_server(vm_state, task, RUNNING) != 'stopped'


def test_a_volume_that_may_be_a_servers_is_never_available():
    for status in states.BY_VOLUME_STATUS:
        assert states.of_volume(status, is_attached=True) != 'available'
    for status in ('reserved', 'attaching', 'maintenance', 'of a later Cinder'):
        assert states.of_volume(status, is_attached=False) == 'in-use'
    assert states.of_volume('backing-up', is_attached=False) == 'available'
