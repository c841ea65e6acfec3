"""What a protocol has to provide. One is made for each request."""

import abc
from collections.abc import Mapping
from typing import Any

import webob
from botocore import model

from nova_tags.api.aws import faults
from nova_tags.api.aws.message import Message


class Protocol(abc.ABC):
    def __init__(self, service: model.ServiceModel, request_id: str) -> None:
        self.service = service
        self.request_id = request_id

    @staticmethod
    @abc.abstractmethod
    def claims(request: webob.Request) -> bool:
        """Tell by the headers: a refusal of the signature needs its form too."""

    @abc.abstractmethod
    def action_name(self, message: Message) -> str:
        """Return '' if the message names none."""

    @abc.abstractmethod
    def arguments(
        self, operation: model.OperationModel, message: Message
    ) -> dict[str, Any]: ...

    @abc.abstractmethod
    def answer(
        self, operation: model.OperationModel, result: Mapping[str, Any]
    ) -> webob.Response: ...

    @abc.abstractmethod
    def refusal(self, fault: faults.Fault) -> webob.Response: ...
