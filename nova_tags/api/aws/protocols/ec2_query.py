"""EC2's protocol: flat parameters in, XML out."""

import contextlib
import datetime
import os
from collections.abc import Mapping
from typing import Any

import webob
from botocore import model
from webob import static

from nova_tags.api.aws import faults
from nova_tags.api.aws.message import Message
from nova_tags.api.aws.protocols import base, document, query
from nova_tags.model import errors

FIRST_VERSION = '2006-06-26'


class Ec2Query(base.Protocol):
    # The answer's namespace repeats the request's version.
    _version: str

    @staticmethod
    def claims(request: webob.Request) -> bool:
        """Its clients mark their requests in no way, so it takes all that is left."""
        return True

    def action_name(self, message: Message) -> str:
        return message.parameters.get('Action', '')

    def arguments(
        self, operation: model.OperationModel, message: Message
    ) -> dict[str, Any]:
        parameters = dict(message.parameters)
        del parameters['Action']
        newest = self.service.api_version
        self._version = _checked_version(parameters.pop('Version', newest), newest)
        return query.arguments(operation.input_shape, parameters)

    def answer(
        self, operation: model.OperationModel, result: Mapping[str, Any]
    ) -> webob.Response:
        body = document.answer(operation, self._version, self.request_id, result)
        response, length = xml(b''), body.seek(0, os.SEEK_END)
        body.seek(0)
        response.app_iter = static.FileIter(body)
        response.content_length = length
        return response

    def refusal(self, fault: faults.Fault) -> webob.Response:
        body = document.error(fault.code, str(fault), self.request_id)
        return xml(body, fault.status)


def xml(body: bytes, status: int = 200) -> webob.Response:
    return webob.Response(body, status, content_type='text/xml', charset='UTF-8')


def _checked_version(text: str, newest: str) -> str:
    with contextlib.suppress(ValueError):
        is_date = datetime.date.fromisoformat(text).isoformat() == text
        if is_date and FIRST_VERSION <= text <= newest:
            return text
    raise faults.Fault('NoSuchVersion', f'There is no version {errors.quoted(text)}')
