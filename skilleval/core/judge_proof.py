"""What `check --prove` found out about a judge. The cache stores it, and later reports cite it."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from skilleval.core.errors import Notice

PROOF_FORMAT = 1

# The least favourable comes first. A report says "unproved" where it finds no proof to cite.
JudgeVerdict = Literal["too lenient", "unproved", "inconclusive", "sound"]


class Tally(Struct, frozen=True):
    """The judge's grades on one kind of known answer."""

    answer: str
    should_pass: bool
    passed: int
    graded: int

    @property
    def share(self) -> float:
        return self.passed / self.graded if self.graded else 0.0


class JudgeProof(Struct, frozen=True):
    format: int
    # These name the judge, and the suite on which it was tried.
    judge: str
    suite: str
    verdict: JudgeVerdict
    # This gives the verdict and its evidence in words.
    summary: str
    tallies: tuple[Tally, ...] = ()
    # The judge that gave the grades, as its provider named it.
    judge_version: str | None = None

    @property
    def is_too_lenient(self) -> bool:
        return self.verdict == "too lenient"

    @property
    def citation(self) -> str:
        """Return what a later report says of the judge."""
        if self.verdict == "unproved":
            return self.summary
        return f"From `check --prove` on {self.suite}: {self.summary}"

    def warning(self) -> Notice:
        """Return the warning for a run whose judge is too lenient."""
        text = f"{self.citation} Do not rely on its grades. Name another --judge-model."
        return Notice("lenient_judge", text)


def least_favourable(proofs: Iterable[JudgeProof | None]) -> JudgeProof | None:
    """Choose the proof to cite for a run on several suites."""
    order = get_args(JudgeVerdict)
    return min(filter(None, proofs), key=lambda proof: order.index(proof.verdict), default=None)
