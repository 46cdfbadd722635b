"""Find out whether the arms of a run met the same model and the same judge."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from skilleval.core.judge_proof import JudgeProof
from skilleval.core.text import listing
from skilleval.core.trials import Trial

_FIX = "--confirm reruns every arm now, and so does another --seed."


def mixed_versions(trials: Sequence[Trial]) -> str | None:
    """Return a reason to give no verdict, if the two sides of a pair met different versions."""
    if models := _differing(trials, lambda trial: trial.model_version):
        return (
            f"The arms were answered by different model versions ({listing(models)}), so a change "
            f"cannot be put down to the skill. {_FIX}"
        )
    if judges := _differing(trials, lambda trial: trial.judge_version):
        return (
            f"The arms were graded by different versions of the judge ({listing(judges)}), so a "
            "change cannot be put down to the skill. Give --judge-model a dated version, or run it "
            "with an empty --cache-dir, so that one judge grades every arm."
        )
    return None


def _differing(trials: Sequence[Trial], version_of: Callable[[Trial], str | None]) -> list[str]:
    """Return the first two versions that meet on one case and repeat."""
    first: dict[tuple[str, int], str] = {}
    for trial in trials:
        version = version_of(trial)
        if version is None:
            continue
        other = first.setdefault((trial.case, trial.repeat), version)
        if other != version:
            return sorted([other, version])
    return []


def proof_for_these_grades(proof: JudgeProof | None, trials: Sequence[Trial]) -> JudgeProof | None:
    """Take back a judge's clearance if another version of it graded the trials."""
    if proof is None or proof.verdict != "sound" or proof.judge_version is None:
        return proof
    others = {trial.judge_version for trial in trials} - {None, proof.judge_version}
    if not others:
        return proof
    summary = (
        f"The judge '{proof.judge}' was tried as {proof.judge_version}, and this run was graded by "
        f"{min(map(str, others))}, which is untested."
    )
    return replace(proof, verdict="inconclusive", summary=summary)
