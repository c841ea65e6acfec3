"""Heat stacks in the sandbox, and the parts of templates that tests share."""

import copy
import json

import requests
from heatclient import exc

from tests.support.cloud import aws_tags, unique, wait_for

STACK_NAME = 'aws:cloudformation:stack-name'
STACK_ID = 'aws:cloudformation:stack-id'
LOGICAL_ID = 'aws:cloudformation:logical-id'
ROOT_STACK_NAME = 'aws:cloudformation:root-stack-name'
ROOT_STACK_ID = 'aws:cloudformation:root-stack-id'
GROUP_NAME = 'aws:autoscaling:groupName'

LAUNCH = {'ImageId': 'F19-x86_64', 'InstanceType': 'm1.small'}


def hot(resources, outputs=None, **sections):
    return {
        'heat_template_version': '2021-04-16',
        'resources': resources,
        'outputs': {name: {'value': value} for name, value in (outputs or {}).items()},
        **sections,
    }


def resource(resource_type, **properties):
    given = {name: value for name, value in properties.items() if value is not None}
    return {'type': resource_type, 'properties': given}


def _listed(tags):
    return aws_tags(tags) if isinstance(tags, dict) else tags


def instance(tags=None, **properties):
    return resource(
        'AWS::EC2::Instance', Tags=_listed(tags), **{**LAUNCH, **properties}
    )


def server(**properties):
    defaults = {
        'image': 'F19-x86_64',
        'flavor': 'm1.small',
        'networks': [{'allocate_network': 'none'}],
    }
    return resource('OS::Nova::Server', **{**defaults, **properties})


def volume(tags=None):
    return resource(
        'AWS::EC2::Volume', AvailabilityZone='az2', Size=1, Tags=_listed(tags)
    )


def security_group(tags=None):
    """The quickest tagged resource to make."""
    return resource('AWS::EC2::SecurityGroup', GroupDescription='d', Tags=_listed(tags))


def launch_configuration(**properties):
    return resource('AWS::AutoScaling::LaunchConfiguration', **{**LAUNCH, **properties})


def scaling_group(tags=None, **properties):
    defaults = {
        'LaunchConfigurationName': {'get_resource': 'launch'},
        'AvailabilityZones': ['az1', 'az2'],
        'MinSize': 1,
        'MaxSize': 9,
    }
    return resource(
        'AWS::AutoScaling::AutoScalingGroup',
        Tags=_listed(tags),
        **{**defaults, **properties},
    )


def scaling_policy(group=None, **properties):
    return resource(
        'AWS::AutoScaling::ScalingPolicy',
        AutoScalingGroupName=group or {'get_resource': 'group'},
        AdjustmentType='ChangeInCapacity',
        ScalingAdjustment=1,
        **properties,
    )


def resource_group(count, member, **properties):
    return resource(
        'OS::Heat::ResourceGroup', count=count, resource_def=member, **properties
    )


def user_tags(tags):
    return {key: value for key, value in tags.items() if not key.startswith('aws:')}


def enforce(user, keys, **fields):
    """Enforce a tag policy in the user's project, and return the project's manager."""
    manager = user.colleague('manager')
    manager.tags.set_policy('basics', {'mode': 'enforce', 'keys': keys, **fields})
    return manager


def refusal(user, template, **arguments):
    """Return the reason why Heat will not even start on a template."""
    name = unique()
    try:
        user.heat.stacks.create(
            stack_name=name, template=template, **_with_files(arguments)
        )
    except exc.HTTPBadRequest as error:
        assert not list(user.heat.stacks.list(filters={'name': name}))
        return error.error['error']['message']
    raise AssertionError('Heat accepted the template')


def _with_files(arguments):
    files = {
        name: json.dumps(each) for name, each in arguments.get('files', {}).items()
    }
    return {**arguments, 'files': files}


class Stack:
    def __init__(
        self, user, template, expect='CREATE_COMPLETE', name=None, **arguments
    ):
        self.user = user
        self.name = name or unique()
        self._heat = user.heat
        arguments = {'disable_rollback': True, **_with_files(arguments)}
        made = self._heat.stacks.create(
            stack_name=self.name, template=template, **arguments
        )
        self.id = made['stack']['id']
        self.path = f'{self.name}/{self.id}'
        self.wait(expect)

    def wait(self, expect):
        if expect:

            def settled():
                stack = self._heat.stacks.get(self.path, resolve_outputs=False)
                about_to_roll_back = 'ROLLBACK' in expect and stack.status == 'FAILED'
                return (
                    stack.status != 'IN_PROGRESS' and not about_to_roll_back and stack
                )

            stack = wait_for(settled, timeout=240)
            self.reason = stack.stack_status_reason
            assert stack.stack_status == expect, self.reason

    def update(self, template=None, expect='UPDATE_COMPLETE', **arguments):
        arguments |= {'template': template} if template else {'existing': True}
        self._heat.stacks.update(self.path, **_with_files(arguments))
        self.wait(expect)

    def check(self, expect='CHECK_COMPLETE'):
        self._heat.actions.check(self.path)
        self.wait(expect)
        # The stack fails with its first resource, while others are still checked.
        wait_for(
            lambda: (
                not any(
                    'IN_PROGRESS' in each.resource_status
                    for each in self._heat.resources.list(self.path, nested_depth=2)
                )
            )
        )

    def act(self, action):
        """Suspend or resume."""
        getattr(self._heat.actions, action)(self.path)
        self.wait(f'{action.upper()}_COMPLETE')

    def snapshot(self):
        def is_complete():
            shown = self._heat.stacks.snapshot_show(self.path, snapshot)
            return shown['snapshot']['status'] == 'COMPLETE'

        snapshot = self._heat.stacks.snapshot(self.path)['id']
        self.wait('SNAPSHOT_COMPLETE')
        wait_for(is_complete)
        return snapshot

    def restore(self, snapshot):
        self._heat.stacks.restore(self.path, snapshot)
        self.wait('RESTORE_COMPLETE')

    def scale(self, policy):
        """Signal a scaling policy, and wait until it has acted."""
        done = 'No signal details provided'
        before = self.events(policy).count(done)
        self._heat.resources.signal(self.path, policy)
        wait_for(lambda: self.events(policy).count(done) > before)

    def as_seen_by(self, colleague):
        other = copy.copy(self)
        other.user, other._heat = colleague, colleague.heat
        return other

    def labels(self):
        """Return the stack's own tags, as Heat shows them."""
        return sorted(
            self._heat.stacks.get(self.path, resolve_outputs=False).tags or []
        )

    def status(self, name):
        return self._heat.resources.get(self.path, name).resource_status

    def status_reason(self, name):
        return self._heat.resources.get(self.path, name).resource_status_reason

    def delete(self):
        self._heat.stacks.delete(self.path)
        self.wait('DELETE_COMPLETE')

    def abandon(self):
        data = self._heat.stacks.abandon(self.path)
        self.wait('DELETE_COMPLETE')
        return data

    def export(self):
        return self._heat.stacks.export(self.path)

    def __getitem__(self, name):
        """Return a resource's physical id."""
        return self._heat.resources.get(self.path, name).physical_resource_id

    def output(self, name):
        output = self._heat.stacks.output_show(self.path, name)['output']
        assert not output.get('output_error')
        return output['output_value']

    def members(self, group):
        listed = self._heat.resources.list(self[group])
        return {each.resource_name: each.physical_resource_id for each in listed}

    def events(self, name):
        return [
            each.resource_status_reason
            for each in self._heat.events.list(self.path, name)
        ]

    def warnings(self, name):
        return [each for each in self.events(name) if each.startswith('Warning')]

    def tags(self, name, resource_type='instance'):
        return self.user.tags.get(resource_type, self[name])

    def automatic_tags(self, logical_id):
        arn = (
            f'arn:aws:cloudformation:RegionOne:{self.user.project_id}:stack/{self.path}'
        )
        return {
            STACK_NAME: self.name,
            STACK_ID: arn,
            LOGICAL_ID: logical_id,
            ROOT_STACK_NAME: self.name,
            ROOT_STACK_ID: arn,
        }

    def wait_for_resource(self, name, status):
        wait_for(
            lambda: any(
                (each.resource_name, each.resource_status) == (name, status)
                for each in self._heat.resources.list(self.path)
            )
        )

    def wait_for_size(self, group, size):
        nested = self[group]
        wait_for(
            lambda: (
                len(self.members(group)) == size
                and self._heat.stacks.get(nested).status == 'COMPLETE'
            ),
            # Nova builds few servers at a time, and other tests may have many waiting.
            timeout=240,
        )


def signal(url):
    """Call a signed URL as an alarm or a guest does, with no token."""
    requests.post(url, timeout=120).raise_for_status()
