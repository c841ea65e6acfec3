"""STS's protocol: as EC2's, but for the envelopes."""

import re
from collections.abc import Mapping
from typing import Any
from urllib import parse

import webob
from botocore import model

from nova_tags.api.aws import faults
from nova_tags.api.aws.protocols import document, ec2_query

_SCOPE = re.compile(r'Credential=[^/]*/[^/]*/[^/]*/sts/')
_CODES = {
    'AuthFailure': ('InvalidClientTokenId', 403),
    'UnauthorizedOperation': ('AccessDenied', 403),
}


class AwsQuery(ec2_query.Ec2Query):
    @staticmethod
    def claims(request: webob.Request) -> bool:
        signed = request.headers.get('Authorization') or parse.unquote(
            request.query_string
        )
        return bool(_SCOPE.search(signed))

    def answer(
        self, operation: model.OperationModel, result: Mapping[str, Any]
    ) -> webob.Response:
        name = operation.name
        return self._envelope(
            f'{name}Response',
            document.element(operation.output_shape, f'{name}Result', result)
            + f'<ResponseMetadata><RequestId>{self.request_id}</RequestId>'
            '</ResponseMetadata>',
        )

    def refusal(self, fault: faults.Fault) -> webob.Response:
        code, status = _CODES.get(fault.code, (fault.code, fault.status))
        return self._envelope(
            'ErrorResponse',
            f'<Error><Type>{"Sender" if status < 500 else "Receiver"}</Type>'
            f'<Code>{code}</Code><Message>{document.escape(str(fault))}</Message>'
            f'</Error><RequestId>{self.request_id}</RequestId>',
            status,
        )

    def _envelope(self, root: str, content: str, status: int = 200) -> webob.Response:
        namespace = self.service.metadata['xmlNamespace']
        text = f'<{root} xmlns="{namespace}">{content}</{root}>'
        return ec2_query.xml(text.encode(), status)
