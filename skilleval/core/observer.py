"""How a run tells of its progress. This base is silent."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Observer:
    def say(self, message: str) -> None:
        """Something that the user should read now, before the report."""

    def warn(self, message: str) -> None:
        """A warning of the report's, told before anything is spent."""

    def can_ask(self) -> bool:
        """Tell whether somebody is there to answer a question."""
        return False

    def ask(self, question: str) -> bool:
        """Put a question to the user, and tell whether they said yes."""
        return False

    def start(self, trials: int, uncached: int, label: str = "") -> None:
        """A batch of trials begins. One of many small batches has a label."""

    def advance(self, cached: bool, spent: float | None) -> None:
        """One trial of the batch is done. `spent` is the whole run's; None is unknown."""

    def slowed(self, seconds: float) -> None:
        """The provider's rate limit holds back a model's calls for this long."""

    def finish(self) -> None:
        """The batch is over, whether done or not."""


_current: ContextVar[Observer | None] = ContextVar("observer", default=None)


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Send the progress of every command that runs within the block to this observer."""
    token = _current.set(observer)
    try:
        yield
    finally:
        _current.reset(token)


def current_observer() -> Observer:
    return _current.get() or Observer()
