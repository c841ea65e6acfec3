"""Adding attributes to a stock type."""

from collections.abc import Mapping
from typing import Any


class Attributes(dict[str, Any]):
    """A stock type's attributes and ours.

    A template that an environment puts in a type's place must have every attribute in
    a copy of its schema. One that was written for stock Heat has none of ours.
    """

    def __init__(self, stock: Mapping[str, Any], added: Mapping[str, Any]) -> None:
        super().__init__({**stock, **added})
        self.stock = stock

    def copy(self) -> dict[str, Any]:
        return dict(self.stock)
