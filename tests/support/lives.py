"""A stack's whole life, recorded so that two lives can be compared."""

import dataclasses
import re
import time

from heatclient import exc

from tests.support.cloud import wait_for
from tests.support.stacks import Stack

_SERVERS = ('OS::Nova::Server', 'AWS::EC2::Instance', 'OS::Heat::ScaledResource')
_RANDOM_NAME = re.compile('[a-z0-9]{12}')


@dataclasses.dataclass
class Outcome:
    status: str
    # Each is known by its name and the step that made it, so a replacement shows.
    resources: list
    # The same, with status and networks, for every server that the stack has ever had.
    servers: list
    # How many images Heat has made of the stack's servers.
    images: int
    reason: str = dataclasses.field(compare=False)


def _patiently(probe):
    """Many stacks are polled at once."""
    return wait_for(lambda: time.sleep(1.2) or probe(), timeout=240)


class Life:
    def __init__(self, user, template, damage=None, replacing=None, **arguments):
        """``replacing`` is a later template, which replaces a resource."""
        self._replacing = replacing
        self._user, self._heat, self._damage = user, user.heat, damage
        self._template, self._arguments = template, arguments
        self._stack = Stack(user, template, None, **arguments)
        self._path = self._stack.path
        self._labels, self._servers = {}, {}

    def begin(self):
        made = self._outcome('create', self._settled('CREATE'))
        assert made.status == 'CREATE_COMPLETE', made.reason
        if self._damage:
            self._damage(self._user, next(iter(self._servers)))

    def hand_over(self, colleague):
        self._heat, self._stack = colleague.heat, self._stack.as_seen_by(colleague)

    def live(self, drifts=False):
        """Return the outcome of each step."""
        check = self._drift_and_check if drifts else self._check
        steps = {'update': lambda: self._update(self._template)}
        if self._replacing:
            steps['replace'] = lambda: self._update(self._replacing)
        if 'out' in self._template['resources']:
            steps['out'] = lambda: self._signal('out')
            steps['in'] = lambda: self._signal('in')
        steps |= {
            'check': check,
            'suspend': lambda: self._act('SUSPEND', self._heat.actions.suspend),
            'resume': lambda: self._act('RESUME', self._heat.actions.resume),
            'snapshot': self._snapshot,
            'restore': self._restore,
        }
        if drifts:
            steps['last check'] = check
        steps['delete'] = lambda: self._act('DELETE', self._heat.stacks.delete)
        outcomes = {}
        for name, step in steps.items():
            try:
                result = step()
            except exc.HTTPBadRequest as error:
                result = 'refused', str(error)
            outcomes[name] = self._outcome(name, result)
        return outcomes

    def _update(self, template):
        self._stack.update(template, None, **self._arguments)
        return self._settled('UPDATE')

    def _check(self):
        return self._act('CHECK', self._heat.actions.check)

    def _drift_and_check(self):
        for server in filter(self._user.server, self._servers):
            self._user.tags.update('instance', server, {'env': 'by hand'})
        return self._check()

    def _act(self, action, start, *arguments):
        self._start(start, *arguments)
        return self._settled(action)

    def _start(self, start, *arguments):
        def accepted():
            try:
                return [start(self._path, *arguments)]
            except exc.HTTPConflict:
                # The last action still holds the stack's lock.
                return None

        return wait_for(accepted)[0]

    def _signal(self, policy):
        def latest_event():
            return self._heat.events.list(nested, sort_dir='desc', limit=1)[0].id

        def is_scaling():
            metadata = self._heat.resources.metadata(self._path, 'group')
            return metadata.get('scaling_in_progress')

        nested = self._heat.stacks.get(self._stack['group']).identifier
        before = latest_event()
        self._heat.resources.signal(self._path, policy)
        _patiently(lambda: latest_event() != before and not is_scaling())
        return self._settled('UPDATE', nested.partition('/')[2])

    def _snapshot(self):
        def finished():
            (taken,) = self._heat.stacks.snapshot_list(self._path)['snapshots']
            return 'IN_PROGRESS' not in taken['status'] and taken

        self._snapshot_id = self._start(self._heat.stacks.snapshot)['id']
        taken = _patiently(finished)
        self._settled('')
        return taken['status'], taken['status_reason']

    def _restore(self):
        return self._act('RESTORE', self._heat.stacks.restore, self._snapshot_id)

    def _settled(self, action, stack_id=None):
        def finished():
            (stack,) = self._heat.stacks.list(
                filters={'id': stack_id or self._stack.id},
                show_deleted=True,
                show_nested=True,
            )
            status = stack.stack_status
            return status.startswith(action) and 'IN_PROGRESS' not in status and stack

        stack = _patiently(finished)
        return stack.stack_status, stack.stack_status_reason

    def _outcome(self, step, result):
        def at_rest():
            # A stack fails with its first resource, while others still work.
            rows = self._heat.resources.list(self._path, nested_depth=4)
            return all('IN_PROGRESS' not in e.resource_status for e in rows) and [rows]

        status, reason = result
        resources = []
        for row in wait_for(at_rest)[0] if status != 'DELETE_COMPLETE' else ():
            name = _RANDOM_NAME.sub('*', row.resource_name)
            identity = row.physical_resource_id or name
            label = self._labels.setdefault(identity, f'{name} from {step}')
            resources.append((label, row.resource_status))
            if row.resource_type in _SERVERS and row.physical_resource_id:
                self._servers[identity] = label
        servers = [
            (label, found['status'], sorted(found['addresses']))
            for each, label in self._servers.items()
            # Nova shows a server as deleted for a moment before it is gone.
            if (found := self._user.server(each)) and found['status'] != 'DELETED'
        ]
        images = self._user.sdk.image.images(owner=self._user.project_id)
        count = sum(image.name.startswith(self._stack.name) for image in images)
        return Outcome(status, sorted(resources), sorted(servers), count, reason)
