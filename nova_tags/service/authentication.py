"""Turns a token, a signature or Nova's own login into a caller."""

import dataclasses
from typing import Any

from keystoneauth1 import identity
from keystoneauth1.access import AccessInfo
from oslo_context import context as oslo_context

from nova_tags.backends import keystone, nova, remote
from nova_tags.backends.cloud import Budget, Cloud
from nova_tags.backends.recent_tokens import RecentTokens
from nova_tags.model import errors
from nova_tags.model.scope import ALL_PROJECTS, Scope
from nova_tags.providers.caller import Caller
from nova_tags.store.known_ids import KnownIds


class Authentication:
    def __init__(self, cloud: Cloud, known_ids: KnownIds) -> None:
        self._cloud = cloud
        self._known_ids = known_ids
        self._recent_tokens = RecentTokens()

    def from_token(
        self, context: oslo_context.RequestContext, token: AccessInfo
    ) -> Caller:
        """For a request that Keystone's middleware has authenticated."""
        return self._caller(context, token, self._cloud.budget())

    def from_signature(self, credentials: dict[str, Any], request_id: str) -> Caller:
        budget = self._cloud.budget()
        token = keystone.authenticate(self._cloud, credentials, request_id, budget)
        if keystone.has_access_rules(token):
            raise errors.Forbidden(
                'This key was made under an application credential with access rules, '
                'which cannot be applied to AWS actions.'
            )
        context = nova.RequestContext(
            user_id=token.user_id,
            user_name=token.username,
            project_id=token.project_id,
            project_name=token.project_name,
            user_domain_id=token.user_domain_id,
            project_domain_id=token.project_domain_id,
            roles=token.role_names,
            is_admin_project=token.is_admin_project,
            request_id=request_id,
        )
        earlier = self._recent_tokens.equivalent_to(token, credentials['access'])
        caller = self._caller(context, token, budget, earlier)
        return dataclasses.replace(caller, is_project_only=True)

    def as_admin(self, job_name: str) -> Caller:
        """Log in as the user in nova.conf, with no limit on the time spent."""
        if login := self._cloud.login:
            caller = self._caller(nova.admin_context(), login, Budget())
            if 'admin' in (caller.remote.token.role_names or ()):
                return dataclasses.replace(caller, scope=ALL_PROJECTS)
        raise errors.Forbidden(
            f'{job_name} needs a login with the admin role, in [ec2_tags] or '
            f'[keystone_authtoken].'
        )

    def start_anonymous_request(self, request_id: str) -> None:
        """Or this thread's log lines would bear the previous request's user."""
        nova.RequestContext(request_id=request_id, is_admin=False).update_store()

    def _caller(
        self,
        context: oslo_context.RequestContext,
        token: AccessInfo | identity.BaseIdentityPlugin,
        budget: Budget,
        earlier_token: str | None = None,
    ) -> Caller:
        return Caller(
            context,
            remote.Remote(self._cloud, token, context.global_id, budget, earlier_token),
            self._known_ids,
            Scope(context.project_id or ''),
        )
