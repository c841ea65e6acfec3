from typing import Any

from neutron_lib.plugins.ml2 import api


class BindEveryPort(api.MechanismDriver):
    """Binds ports with no agent behind them, which no stock driver does."""

    connectivity = 'l2'

    def initialize(self) -> None:
        pass

    def bind_port(self, context: Any) -> None:
        segment = context.segments_to_bind[0][api.ID]
        context.set_binding(segment, 'ovs', {'port_filter': True}, status='ACTIVE')
