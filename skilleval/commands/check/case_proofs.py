"""Keep what a proof found in each drafted case, for as long as that case stays as it is."""

from msgspec import Struct

from skilleval.cache.store import Store
from skilleval.commands.check.result import WeakCheck
from skilleval.core.inputs import Case, Suite
from skilleval.core.judge_proof import JudgeVerdict
from skilleval.core.values import digest
from skilleval.experiment.measuring import conditions_of
from skilleval.scoring.scorer import Scorer

CASE_PROOF_FORMAT = 1


class CaseProof(Struct, frozen=True):
    """What the known answers show of one case."""

    format: int
    # This many of its checks were tried.
    checks: int
    weak_checks: tuple[WeakCheck, ...]
    # An unrelated text passes every one of its checks.
    is_idle: bool
    not_proved: tuple[str, ...]
    # These are None where the suite needs no judge.
    judge: str | None
    judge_verdict: JudgeVerdict | None


class CaseProofs:
    """The latest proof of each case of a suite, whichever judge made it."""

    def __init__(self, store: Store, suite: Suite, scorer: Scorer) -> None:
        self._store = store
        self._conditions = conditions_of(suite)
        self._code = scorer.content_hashes()

    def save(self, case: Case, proof: CaseProof) -> None:
        self._store.set(self._key(case), proof)

    def of(self, case: Case) -> CaseProof | None:
        return self._store.get(self._key(case), CaseProof)

    def _key(self, case: Case) -> str:
        return f"case-proof:{CASE_PROOF_FORMAT}:{digest(self._conditions[case.id], self._code)}"
