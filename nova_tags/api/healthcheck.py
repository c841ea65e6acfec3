"""The ``ec2_tags_database`` backend of oslo.middleware's healthcheck."""

from oslo_middleware.healthcheck import pluginbase

from nova_tags.model import errors
from nova_tags.service import wiring


class DatabaseCheck(pluginbase.HealthcheckBaseExtension):
    def healthcheck(self, server_port: int) -> pluginbase.HealthcheckResult:
        try:
            wiring.from_nova_conf().check_database()
        except errors.Unavailable as error:
            return pluginbase.HealthcheckResult(available=False, reason=str(error))
        return pluginbase.HealthcheckResult(available=True, reason='OK')
