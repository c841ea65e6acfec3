"""Flavors that only some of the sandbox's compute hosts can take."""

from nova_tags.sandbox import layout
from tests.support.cloud import unique, wait_for


class SpecialFlavor:
    """A project's private flavor, which needs a trait that no host has at first."""

    def __init__(self, user):
        self._admin = user.cloud.admin.sdk
        self._trait = f'CUSTOM_{unique().upper()}'
        self._placement('PUT', f'/traits/{self._trait}').raise_for_status()
        nova = self._admin.compute
        flavor = nova.create_flavor(
            name=unique(), ram=64, vcpus=1, disk=1, is_public=False
        )
        nova.create_flavor_extra_specs(flavor, {f'trait:{self._trait}': 'required'})
        nova.flavor_add_tenant_access(flavor, user.project_id)
        self.name = flavor.name

    def allow_in(self, zone):
        (host,) = (name for name, its in layout.COMPUTE_ZONES.items() if its == zone)
        listed = self._placement('GET', f'/resource_providers?name={host}').json()
        path = f'/resource_providers/{listed["resource_providers"][0]["uuid"]}/traits'

        def added():
            # Each new server changes the host's generation.
            body = self._placement('GET', path).json()
            body['traits'].append(self._trait)
            return self._placement('PUT', path, json=body).ok

        wait_for(added)

    def _placement(self, method, path, **more):
        return self._admin.placement.request(path, method, microversion='1.6', **more)
