"""A place to which a resource's tags are written."""

import abc

from heat_plugins.tagging.desired import DesiredTags


class Target(abc.ABC):
    """Its methods raise the errors of the services that they call."""

    # Starts the warning event if a write fails.
    write_problem: str

    @abc.abstractmethod
    def write_new(self, desired: DesiredTags) -> None:
        """Write for a resource that has just been built."""

    @abc.abstractmethod
    def write(self, desired: DesiredTags) -> None:
        """Write what differs, for a resource that others may have changed."""

    @abc.abstractmethod
    def drift(self, desired: DesiredTags) -> list[str]:
        """Return a sentence for each way in which the target is not as desired."""
