"""How a run tells of its progress. This base is silent."""


class Observer:
    def say(self, message: str) -> None:
        """Something that the user should read now, before the report."""

    def warn(self, message: str) -> None:
        """A warning of the report's, told before anything is spent."""

    def start(self, trials: int, uncached: int) -> None:
        """A batch of trials begins."""

    def advance(self, cached: bool, spent: float | None) -> None:
        """One trial of the batch is done. `spent` is the whole run's; None is unknown."""

    def finish(self) -> None:
        """The batch is over, whether done or not."""
