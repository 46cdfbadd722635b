"""What `review --drafts` finds and does. No score of an arm with the skill belongs here."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from skilleval.commands.check.case_proofs import CaseProof
from skilleval.core.errors import Notice

DRAFTS_FORMAT = 1


class BareResult(Struct, frozen=True):
    """How the model did on one case without the skill, in the newest run that shows it."""

    model: str
    judge: str | None
    run: str
    # So many trials were scored, and so many of those got full marks.
    trials: int
    passed: int
    score: float
    # These were unscored, cut off or empty, and so show nothing.
    left_out: int

    @property
    def always_passes(self) -> bool:
        return self.passed == self.trials


class Draft(Struct, frozen=True):
    id: str
    stratum: str
    should_trigger: bool
    prompt: str
    expected: Any
    # These are its assertions, and the names of its other metrics.
    checks: tuple[str, ...]
    # These are its checks that cannot be run.
    unchecked: tuple[str, ...]
    # These are its other keys, as they stand in the file.
    other: Mapping[str, Any]
    # Each is None where nothing is stored about the case as it now stands.
    proof: CaseProof | None
    bare: BareResult | None


class DraftReview(Struct, frozen=True):
    format: int
    suite: str
    # The cases stand in this file.
    file: str
    # The suite now has this many cases, drafts included.
    cases: int
    # These are still marked.
    drafts: tuple[Draft, ...]
    accepted: tuple[str, ...]
    edited: tuple[str, ...]
    dropped: tuple[str, ...]
    # The drafts were put to a person, who has seen them and the warning on bias.
    was_asked: bool
    # It is false if a proof or a run that was asked for stopped early.
    complete: bool
    warnings: tuple[Notice, ...]
    next: tuple[str, ...]
