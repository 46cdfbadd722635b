"""Keep the proofs of judges in the cache, and find the one that a run should cite."""

from skilleval.core.errors import InputError
from skilleval.core.inputs import Suite
from skilleval.core.judge_proof import PROOF_FORMAT, JudgeProof, least_favourable
from skilleval.core.records import replace
from skilleval.core.values import digest
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext

_UNPROVED = "The judge is untested on this suite. Try it with `skilleval check --prove`."


class JudgeProofs:
    """The proofs of a command's judge, which is a model at an address with its request options."""

    def __init__(self, context: RunContext) -> None:
        judge = context.judge()
        self._store = context.store
        self._name = judge.name
        self._prefix = f"proof:{PROOF_FORMAT}:{digest(judge.identity, judge.endpoint)}"
        # Editing a suite must not clear a judge, so its last failure is kept under this key too.
        self._last_failure = f"{self._prefix}:lenient"

    def save(self, suite: Suite, proof: JudgeProof) -> None:
        self._store.set(f"{self._prefix}:{suite.hash}", proof)
        if proof.is_too_lenient:
            self._store.set(self._last_failure, proof)

    def of(self, suite: Suite) -> JudgeProof | None:
        hashes = suite.joined_from or (suite.hash,)
        return least_favourable(self._find(suite.name, suite_hash) for suite_hash in hashes)

    def _find(self, suite_name: str, suite_hash: str) -> JudgeProof:
        own = self._store.get(f"{self._prefix}:{suite_hash}", JudgeProof)
        if own and own.verdict != "inconclusive":
            return own
        if failure := self._store.get(self._last_failure, JudgeProof):
            summary = f"{failure.summary} No proof on the cases of this run has cleared it."
            return replace(failure, summary=summary)
        return own or JudgeProof(PROOF_FORMAT, self._name, suite_name, "unproved", _UNPROVED)


def proof_to_cite(context: RunContext, subject: Subject) -> JudgeProof | None:
    """Return what is known of the judge of a run, or None if no judge grades it."""
    suite = subject.suite
    is_judged = any(metric.needs_judge for metric in subject.scorer.metrics_in(suite))
    if context.judge_stack is None or not (is_judged or suite.environment):
        return None
    try:
        proofs = JudgeProofs(context)
    except InputError:
        # The judge is an agent that is not installed. A run says so, and `plan` can do without.
        return None
    proof = proofs.of(suite)
    if is_judged or (proof and proof.is_too_lenient):
        return proof
    # An environment may ask the judge, but in words of its own that no proof covers.
    return None
