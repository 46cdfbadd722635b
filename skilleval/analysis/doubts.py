"""Find where a run's mocks or its simulated user, and not the skill, may have decided it."""

from msgspec import Struct

from skilleval.analysis import left_waiting, unmatched
from skilleval.analysis.report import Report


class Doubt(Struct, frozen=True):
    """Each field holds whole sentences."""

    cause: str
    aim: str
    fix: str

    @property
    def next_step(self) -> str:
        return f"{self.aim} {self.fix}"


def doubt_of(report: Report) -> Doubt | None:
    if cause := unmatched.doubt_of(report):
        return Doubt(cause, "Complete the mocks, and run it again.", unmatched.ADD_RESPONSES)
    if cause := left_waiting.doubt_of(report):
        aim = "Get the simulated user to reply, and run it again."
        return Doubt(cause, aim, left_waiting.MEND_THE_USER)
    return None
