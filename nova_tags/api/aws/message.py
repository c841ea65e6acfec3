"""What authentication hands to a protocol: the part of a request that was signed."""

import dataclasses
from collections.abc import Callable, Mapping


@dataclasses.dataclass(frozen=True)
class Message:
    # By their names in lower case.
    headers: Mapping[str, str]
    body: bytes = dataclasses.field(repr=False)
    decode: Callable[[], Mapping[str, str]] = dataclasses.field(repr=False)

    @property
    def parameters(self) -> Mapping[str, str]:
        """Those of the URL or the form, without the signature's own.

        A large form is costly, so it is decoded only now that its sender is known.
        """
        return self.decode()
