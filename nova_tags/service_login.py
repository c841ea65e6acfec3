"""The service user, for our parts inside Nova and Heat."""

from typing import Any

from keystoneauth1 import loading
from oslo_config import cfg

_HOST_GROUP = 'keystone_authtoken'


def load(conf: cfg.ConfigOpts, own_group: str) -> Any:
    """Load the login in our own group or, if that has none, the host's; or None."""
    has_own = conf[own_group].auth_type or conf[own_group].auth_section
    group = own_group if has_own else _HOST_GROUP
    loading.register_auth_conf_options(conf, group)
    return loading.load_auth_from_conf_options(conf, group)
