"""Find out whether the arms of a run met the same model and the same judge."""

from collections.abc import Callable, Iterator, Sequence

from skilleval.core.errors import Notice
from skilleval.core.judge_proof import JudgeProof
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.core.trials import Trial

_FIX = "--confirm reruns every arm now, and so does another --seed."
_SECONDS_IN_AN_HOUR = 3600
# Two trials that were made this many hours apart were made on different days.
_FAR_APART = 12
# A run is warned of if this share of its pairs of trials are so far apart.
_MANY_PAIRS = 0.25
_COMMANDS_THAT_CONFIRM = ("compare", "company", "aa", "gate", "ablate", "changes", "trigger")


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
    if users := _differing(trials, lambda trial: trial.user_version):
        return (
            f"The arms talked to different versions of the simulated user ({listing(users)}), so "
            f"a change cannot be put down to the skill. {_FIX}"
        )
    return None


def far_apart(manifest: Manifest, trials: Sequence[Trial]) -> Iterator[Notice]:
    """Warn where an arm's answers come from another day than its baseline's.

    A hosted model can change from day to day, under the same version.
    """
    if manifest.parameters is None or manifest.parameters.is_embedded:
        return
    made = {(each.arm, each.case, each.repeat): each.created for each in trials if each.created}
    for arm, baseline in manifest.question.pairs:
        gaps = [
            abs(created - made[baseline, case, repeat]) / _SECONDS_IN_AN_HOUR
            for (name, case, repeat), created in made.items()
            if name == arm and (baseline, case, repeat) in made
        ]
        long_gaps = [hours for hours in gaps if hours >= _FAR_APART]
        if long_gaps and len(long_gaps) >= _MANY_PAIRS * len(gaps):
            text = (
                f"The answers of {arm} and {baseline} were made up to "
                f"{_in_words(max(long_gaps))} apart. A model can behave differently from one day "
                "to the next, so part of any difference may come from that."
            )
            if manifest.question.command in _COMMANDS_THAT_CONFIRM:
                text += " --confirm reruns every arm now."
            yield Notice("arms_far_apart", text)
            return


def _in_words(hours: float) -> str:
    if hours < 48:
        return count(round(hours), "hour")
    return count(round(hours / 24), "day")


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
