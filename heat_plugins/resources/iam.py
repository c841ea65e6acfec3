"""Users, their access keys and their access policies, each in any stack.

Keystone confines a user's keys to one stack's domain project, and Heat shows them only
that stack. So a user whose policies are in another stack is made in that stack's
project, and can read what they allow there.
"""

import contextlib
import copy
import functools
import json
from collections.abc import Iterator
from typing import Any

from heat.engine import function
from heat.engine.resources.aws.iam import user as stock
from heat.engine.resources.openstack.heat import access_policy
from keystoneauth1 import exceptions as keystone_exceptions

from heat_plugins.engine import events, private, schemas, stacks
from heat_plugins.references import arn_attribute, resolver

# In a policy's data, before a user's id: the names of all of that user's policies.
_GRANT = 'user:'
# In a user's data, before an access key that was made in another stack: its id.
_KEY = 'key:'


def _entries(heat_resource: Any, prefix: str) -> dict[str, str]:
    data = heat_resource.data().items()
    return {
        key.removeprefix(prefix): value for key, value in data if key.startswith(prefix)
    }


def _ignore_missing_policy() -> contextlib.AbstractContextManager[None]:
    """Without its policies' stack a user has no project, and so no keys."""
    return events.ignore_expected('The user has no keys left', resolver.BadReference)


def _all_allow(stack: Any, policy_names: list[Any], resource_name: str) -> bool:
    return all(
        name in stack
        and stacks.is_a(stack[name], access_policy.AccessPolicy)
        and stack[name].access_allowed(resource_name)
        for name in policy_names
    )


class AccessPolicy(arn_attribute.HasArn, access_policy.AccessPolicy):
    """The resources of this stack that users, of any stack, may describe."""

    attributes_schema = schemas.Attributes({}, arn_attribute.SCHEMA)
    properties_schema = copy.deepcopy(access_policy.AccessPolicy.properties_schema)
    # A replacement would not know the users in other stacks.
    properties_schema['AllowedResources'].update_allowed = True

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, definition, stack)
        grants = _entries(self, _GRANT) if private.has_loaded_data(self) else {}
        for user_id, names in grants.items():
            stack.register_access_allowed_handler(
                user_id, functools.partial(self._grants, names)
            )

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> None:
        """Do nothing, where the default would replace the resource."""

    def _grants(self, policy_names: str, resource_name: str) -> bool:
        return _all_allow(self.stack, json.loads(policy_names), resource_name)


class User(stock.User):
    """A user in Heat's Keystone domain, whose policies and keys may be elsewhere."""

    policy_reference = resolver.Reference(
        'Policies',
        AccessPolicy,
        'an access policy',
        resolver.CHANGE,
        has_logical_ref=True,
    )

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, definition, stack)
        for access_key in _entries(self, _KEY) if private.has_loaded_data(self) else ():
            stack.register_access_allowed_handler(access_key, self.access_allowed)

    def validate(self) -> Any:
        result = super().validate()
        written = self.properties.data.get(self.POLICIES)
        is_known = not any(function.dependencies(written))
        # A stored user keeps working, as far as it can, whatever became of its policy.
        is_new = stacks.stored_row(self) is None
        if is_known and is_new and stacks.has_real_values(self.stack):
            for reference in self._references():
                self.policy_reference.resolve(self, reference)
        return result

    def _policies(self) -> list[str]:
        # As stored: while a key's request is checked, no function can be resolved.
        with self.frozen_properties():
            given = self.properties[self.POLICIES] or []
        # Stock Heat skips AWS's inline policies, which are maps.
        return [policy for policy in given if isinstance(policy, str)]

    def _references(self) -> list[str]:
        return [
            policy
            for policy in self._policies()
            if not resolver.name_in_stack(self.stack, policy)
        ]

    def _cross_stack_policies(self) -> list[AccessPolicy]:
        policies = [
            self.policy_reference.resolve(self, reference)
            for reference in self._references()
        ]
        for value, policy in zip(self._references(), policies, strict=True):
            if (
                len(policies) < len(self._policies())
                or policy.stack.id != policies[0].stack.id
            ):
                raise self.policy_reference.error(
                    value,
                    "is not in the same stack as the user's other policies. Keystone "
                    "confines a user's keys to one stack",
                )
        return policies

    def _validate_policies(self, policies: Any) -> bool:
        names = (
            resolver.name_in_stack(self.stack, policy) for policy in self._policies()
        )
        return super()._validate_policies(list(filter(None, names)))

    def access_allowed(self, resource_name: str) -> bool:
        names = [
            resolver.name_in_stack(self.stack, policy) for policy in self._policies()
        ]
        return _all_allow(self.stack, names, resource_name)

    @contextlib.contextmanager
    def _in_policy_project(self) -> Iterator[str]:
        """Have the stock code work in the project of the policies' stack.

        That is looked up each time: adoption could forge it in the resource's data.
        """
        stack = self.stack
        own = stack.stack_user_project_id
        if not (policies := self._cross_stack_policies()):
            yield own
            return
        stack.stack_user_project_id = policies[0].stack.stack_user_project_id
        try:
            yield stack.stack_user_project_id
        finally:
            stack.stack_user_project_id = own

    def handle_create(self) -> None:
        with self._in_policy_project():
            super().handle_create()
        policies = self._cross_stack_policies()
        for policy in policies:
            policy.data_set(
                _GRANT + self.resource_id,
                json.dumps([granted.name for granted in policies]),
            )

    def handle_suspend(self) -> None:
        with self._in_policy_project():
            super().handle_suspend()

    def handle_resume(self) -> None:
        with self._in_policy_project():
            super().handle_resume()

    def _create_keypair(self) -> Any:
        with self._in_policy_project():
            return super()._create_keypair()

    def _delete_keypair(self) -> None:
        with _ignore_missing_policy(), self._in_policy_project():
            super()._delete_keypair()

    def _delete_user(self) -> None:
        user_id = private.user_id(self)
        if not (user_id and self._references()):
            super()._delete_user()
            return
        for reference in self._references():
            if policy := self.policy_reference.find(self, reference):
                policy.data_delete(_GRANT + user_id)
        # Its project may be gone, so its name has to show that the user is ours.
        users = self.keystone().domain_admin_client.users
        with contextlib.suppress(keystone_exceptions.NotFound):
            if users.get(user_id).name == self.physical_resource_name():
                users.delete(user_id)
        self.data_delete('user_id')

    def add_key(self) -> Any:
        """Make a key for another stack. Stock Heat keeps only one for each user."""
        with self._in_policy_project() as project_id:
            key = self.keystone().create_stack_domain_user_keypair(
                user_id=private.user_id(self), project_id=project_id
            )
        self.data_set(_KEY + key.access, key.id, redact=True)
        return key

    def remove_key(self, access_key: str) -> None:
        if not (credential_id := _entries(self, _KEY).get(access_key)):
            return
        with _ignore_missing_policy(), self._in_policy_project() as project_id:
            self.keystone().delete_stack_domain_user_keypair(
                user_id=private.user_id(self),
                project_id=project_id,
                credential_id=credential_id,
            )
        self.data_delete(_KEY + access_key)


class AccessKey(stock.AccessKey):
    """An EC2 key pair for a user, in this stack or another."""

    user_reference = resolver.Reference('UserName', User, 'a user', resolver.CHANGE)

    def handle_create(self) -> None:
        if private.user_of(self):
            super().handle_create()
            return
        key = self.user_reference.resolve(
            self, self.properties[self.USER_NAME]
        ).add_key()
        self.resource_id_set(key.access)
        self.data_set('secret_key', key.secret, redact=True)

    def handle_delete(self) -> None:
        if self.resource_id is None or private.user_of(self):
            super().handle_delete()
        elif user := self.user_reference.find(self, self.properties[self.USER_NAME]):
            user.remove_key(self.resource_id)

    def _register_access_key(self) -> None:
        def access_allowed(resource_name: str) -> bool:
            user = private.user_of(self)
            return bool(user and user.access_allowed(resource_name))

        self.stack.register_access_allowed_handler(self.resource_id, access_allowed)
