"""EC2's states, from those of Nova and Cinder.

Tools stop and delete resources by these. So where a state is in doubt, it is the one
that no clean-up selects: a server is not stopped, and a volume is not available.
"""

from collections.abc import Mapping

PENDING, RUNNING, STOPPING, STOPPED = 'pending', 'running', 'stopping', 'stopped'
SHUTTING_DOWN, TERMINATED = 'shutting-down', 'terminated'

# Nova's power states.
POWER_RUNNING, POWER_SHUTDOWN = 1, 4

# By Nova's vm_state. The first is the state of a guest that the hypervisor runs, the
# second of one that is shut down, and the third of any other.
BY_VM_STATE = {
    'building': (PENDING, PENDING, PENDING),
    'active': (RUNNING, STOPPED, RUNNING),
    'rescued': (RUNNING, STOPPED, RUNNING),
    # A stopped server stays off through a resize or a cold migration.
    'resized': (RUNNING, STOPPED, RUNNING),
    # A failed migration can leave the guest running.
    'error': (RUNNING, STOPPED, STOPPED),
    'stopped': (STOPPED, STOPPED, STOPPED),
    'paused': (STOPPED, STOPPED, STOPPED),
    'suspended': (STOPPED, STOPPED, STOPPED),
    'shelved': (STOPPED, STOPPED, STOPPED),
    'shelved_offloaded': (STOPPED, STOPPED, STOPPED),
    'soft-delete': (TERMINATED, TERMINATED, TERMINATED),
    'deleted': (TERMINATED, TERMINATED, TERMINATED),
}
_UNKNOWN_VM_STATE = (RUNNING, STOPPED, PENDING)

# Nova answers a delete at once, and lists the server with such a task until it is done.
DELETE_TASKS = ('deleting', 'soft-deleting')

# What a task makes of each state that the server would have without it.
_CREATES = dict.fromkeys([RUNNING, STOPPED], PENDING)
_STARTS = {STOPPED: PENDING}
_STOPS = dict.fromkeys([RUNNING, STOPPED], STOPPING)
_STOPS_IF_RUNNING = {RUNNING: STOPPING}
_DELETES = dict.fromkeys([PENDING, RUNNING, STOPPED], SHUTTING_DOWN)
_NO_CHANGE: Mapping[str, str] = {}
# By Nova's task_state.
BY_TASK_STATE = {
    'scheduling': _CREATES,
    'block_device_mapping': _CREATES,
    'networking': _CREATES,
    'spawning': _CREATES,
    'powering-on': _CREATES,
    'resuming': _CREATES,
    'unpausing': _CREATES,
    'unshelving': _CREATES,
    'rebooting': _STARTS,
    'reboot_pending': _STARTS,
    'reboot_started': _STARTS,
    'rebooting_hard': _STARTS,
    'reboot_pending_hard': _STARTS,
    'reboot_started_hard': _STARTS,
    'rescuing': _STARTS,
    'unrescuing': _STARTS,
    'restoring': _STARTS,
    'powering-off': _STOPS,
    'pausing': _STOPS,
    'suspending': _STOPS,
    'shelving': _STOPS_IF_RUNNING,
    'shelving_image_pending_upload': _STOPS_IF_RUNNING,
    'shelving_image_uploading': _STOPS_IF_RUNNING,
    'shelving_offloading': _STOPS_IF_RUNNING,
    **dict.fromkeys(DELETE_TASKS, _DELETES),
    'image_snapshot': _NO_CHANGE,
    'image_snapshot_pending': _NO_CHANGE,
    'image_pending_upload': _NO_CHANGE,
    'image_uploading': _NO_CHANGE,
    'image_backup': _NO_CHANGE,
    'updating_password': _NO_CHANGE,
    'resize_prep': _NO_CHANGE,
    'resize_migrating': _NO_CHANGE,
    'resize_migrated': _NO_CHANGE,
    'resize_finish': _NO_CHANGE,
    'resize_reverting': _NO_CHANGE,
    'resize_confirming': _NO_CHANGE,
    'rebuilding': _NO_CHANGE,
    'rebuild_block_device_mapping': _NO_CHANGE,
    'rebuild_spawning': _NO_CHANGE,
    'migrating': _NO_CHANGE,
}

# The entries of Nova's action log that give a server its times.
START_ACTIONS = ('start', 'unpause', 'resume', 'unshelve', 'restore')
STOP_ACTIONS = ('stop', 'pause', 'suspend', 'shelve', 'delete')
# These start a server that was stopped, and leave a running one running.
RESTART_ACTIONS = ('reboot', 'rescue')
# These may leave a server stopped without a stop. If it is, they were the last change.
REBUILD_ACTIONS = ('evacuate', 'rebuild')

_CREATING, _AVAILABLE, _IN_USE = 'creating', 'available', 'in-use'
_DELETING, _DELETED, _ERROR = 'deleting', 'deleted', 'error'
# By Cinder's status: the state of a volume with no attachment, and with one.
BY_VOLUME_STATUS = {
    'creating': (_CREATING, _CREATING),
    'managing': (_CREATING, _CREATING),
    'downloading': (_CREATING, _IN_USE),
    'restoring-backup': (_CREATING, _IN_USE),
    'available': (_AVAILABLE, _IN_USE),
    'awaiting-transfer': (_AVAILABLE, _IN_USE),
    'backing-up': (_AVAILABLE, _IN_USE),
    'extending': (_AVAILABLE, _IN_USE),
    'retyping': (_AVAILABLE, _IN_USE),
    'reverting': (_AVAILABLE, _IN_USE),
    'uploading': (_AVAILABLE, _IN_USE),
    # A shelved server's volumes are reserved, and Cinder lists no attachment for them.
    'reserved': (_IN_USE, _IN_USE),
    'attaching': (_IN_USE, _IN_USE),
    'in-use': (_IN_USE, _IN_USE),
    'detaching': (_IN_USE, _IN_USE),
    'maintenance': (_IN_USE, _IN_USE),
    'deleting': (_DELETING, _DELETING),
    'unmanaging': (_DELETING, _DELETING),
    'deleted': (_DELETED, _DELETED),
    'error': (_ERROR, _ERROR),
    'error_backing-up': (_ERROR, _ERROR),
    'error_deleting': (_ERROR, _ERROR),
    'error_extending': (_ERROR, _ERROR),
    'error_managing': (_ERROR, _ERROR),
    'error_managing_deleting': (_ERROR, _ERROR),
    'error_restoring': (_ERROR, _ERROR),
}
# Only a snapshot that will stay is completed, so that tools count no other as a backup.
BY_SNAPSHOT_STATUS = {
    'creating': 'pending',
    'available': 'completed',
    'backing-up': 'completed',
    'restoring': 'completed',
    'updating': 'completed',
    'deleting': 'pending',
    'unmanaging': 'pending',
    'deleted': 'pending',
    'error': 'error',
    'error_deleting': 'error',
}


def of_server(vm_state: str, task_state: str | None, power_state: int | None) -> str:
    if_running, if_shut_down, otherwise = BY_VM_STATE.get(vm_state, _UNKNOWN_VM_STATE)
    by_power = {POWER_RUNNING: if_running, POWER_SHUTDOWN: if_shut_down}
    at_rest = by_power.get(power_state or 0, otherwise)
    return BY_TASK_STATE.get(task_state or '', _NO_CHANGE).get(at_rest, at_rest)


def of_volume(status: str, is_attached: bool) -> str:
    if_detached, if_attached = BY_VOLUME_STATUS.get(status, (_IN_USE, _IN_USE))
    return if_attached if is_attached else if_detached


def of_snapshot(status: str) -> str:
    return BY_SNAPSHOT_STATUS.get(status, 'pending')
