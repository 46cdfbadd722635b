"""Carry out one trial and score it."""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from skilleval.core.calls import total_usage
from skilleval.core.contents import shows_work
from skilleval.core.errors import CallFailed, FailureKind
from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.manifest import Manifest
from skilleval.core.protocols import Batch, Model, Solver
from skilleval.core.records import replace
from skilleval.core.text import shorten
from skilleval.core.trials import Arm, Evidence, Replay, Score, Task, Transcript, Trial
from skilleval.core.values import derive_seed, digest
from skilleval.runs.unmatched import with_unmatched_calls
from skilleval.runs.user import LEFT_WAITING, CaseUser, is_left_waiting, script_of
from skilleval.scoring.calls import why_unfinished
from skilleval.scoring.context import Services
from skilleval.scoring.regrading import Regrading
from skilleval.scoring.scorer import Scorer, weighted
from skilleval.scoring.turns import is_broken_off

# Shared, since a run keeps every row in memory.
_NONE: Mapping[str, Any] = {}


class TrialServices(Services, Protocol):
    """A trial may use all that a metric may, and the model that plays the user."""

    def user_model(self) -> Model: ...


class Job(Struct, frozen=True):
    case: Case
    suite: Suite
    arm: Arm
    repeat: int
    seed: int
    replay: Replay | None = None
    # These two are the batch's, for this arm and case.
    regrades: bool = False
    earlier_answers: Collection[str] = ()

    @property
    def task(self) -> Task:
        case = self.case
        suite = self.suite
        return Task(
            case.id,
            case.input,
            case.files,
            suite.workspace,
            suite.environment,
            suite.max_steps,
            self.replay,
            tools=suite.tools_of(case),
            mcp_servers=suite.mcp_servers,
            history=case.history,
            script=script_of(case),
            attach_files=case.attach_files,
        )

    @property
    def metrics(self) -> tuple[MetricSpec, ...]:
        return self.suite.metrics_of(self.case)


def whole_grid(manifest: Manifest) -> Batch:
    """Return every case of the manifest, with every repeat."""
    assert manifest.parameters is not None
    return Batch(manifest.suite.cases, range(manifest.parameters.repeats))


def jobs_of(manifest: Manifest, batch: Batch) -> list[Job]:
    """List a batch's trials. Each arm leads in turn, so that a provider's drift hits all alike."""
    assert manifest.parameters is not None
    arms = [arm for arm in manifest.arms if not batch.arms or arm.name in batch.arms]
    salt = manifest.parameters.salt
    arm_salts = {arm.salt for arm in arms}
    jobs = []
    for repeat in batch.repeats:
        for n, case in enumerate(batch.cases):
            # Most arms share a salt, and so a seed.
            seeds = {
                each: derive_seed(manifest.question.seed, case.id, repeat, salt + each)
                for each in arm_salts
            }
            lead = (n + repeat) % len(arms)
            for arm in arms[lead:] + arms[:lead]:
                if arm.cases and case.id not in arm.cases:
                    continue
                job = Job(
                    case=case,
                    suite=manifest.suite,
                    arm=arm,
                    repeat=repeat,
                    seed=seeds[arm.salt],
                    replay=manifest.replays.get(case.id),
                    regrades=batch.regrades,
                    earlier_answers=batch.earlier_answers.get((arm.name, case.id), ()),
                )
                jobs.append(job)
    return jobs


async def run_trial(
    job: Job, agent: Solver, scorer: Scorer, services: TrialServices
) -> tuple[Trial, Evidence | None]:
    """Carry out a trial and score it. There is no evidence where the provider failed."""
    transcript = None
    error = None
    error_kind: FailureKind | None = None
    # In a replay, the user must say again what it said in the recorded trial.
    user_seed = job.replay.seed if job.replay else job.seed
    user = CaseUser(job.case, user_seed, services.user_model)
    try:
        transcript = await _carry_out(job, agent, user)
    except CallFailed as failure:
        error = str(failure)
        error_kind = failure.kind
    grading: Services = services
    if transcript and _needs_a_new_grade(job, transcript):
        grading = Regrading(services, job.seed)
    metrics = job.metrics
    scores = await scorer.score(metrics, job.case, transcript, grading)
    unscored = [name for name, score in scores.items() if score.value is None]
    if error is None and unscored:
        first = scores[unscored[0]]
        error = f"metric '{unscored[0]}': {first.evidence}"
        error_kind = first.judge_failure or "metric"
    trial = Trial(
        case=job.case.id,
        arm=job.arm.name,
        repeat=job.repeat,
        score=weighted(metrics, scores),
        metrics={name: each.value for name, each in scores.items()},
        fields={name: each.fields for name, each in scores.items() if each.fields} or _NONE,
        error=error,
        error_kind=error_kind,
        seed=job.seed,
        user_usage=user.usage,
        user_version=user.model_version,
        **(_facts(transcript, metrics, scores) if transcript else {}),
    )
    if transcript is None:
        return trial, None
    trial = with_unmatched_calls(trial, transcript, job.suite.tools_of(job.case))
    if is_left_waiting(transcript) and trial.score is not None and trial.score < 1:
        trial = replace(trial, notes=(*trial.notes, LEFT_WAITING), left_waiting=True)
    lacks_answer = transcript.flags and not _scored_on_its_work(trial, transcript, metrics, scorer)
    if lacks_answer or is_broken_off(job.case, transcript):
        trial = replace(trial, blank=True)
    return trial, Evidence(_as_stored(transcript), scores)


def _as_stored(transcript: Transcript) -> Transcript:
    """Leave out the bytes of images and PDFs, which the run's manifest holds once."""
    if not any(message.attachments for step in transcript.steps for message in step.shown):
        return transcript
    steps = []
    for step in transcript.steps:
        shown = tuple(message.without_file_contents() for message in step.shown)
        steps.append(replace(step, shown=shown))
    return replace(transcript, steps=tuple(steps))


async def _carry_out(job: Job, agent: Solver, user: CaseUser) -> Transcript:
    if not job.case.is_conversation:
        return await agent.run(job.task, job.arm, job.seed)
    transcript = await agent.run(replace(job.task, user=user), job.arm, job.seed)
    return user.with_ending(transcript)


def _answer_hash(transcript: Transcript) -> str:
    words = [(turn.message, turn.answer) for turn in transcript.turns]
    return digest(transcript.answer, *filter(None, [transcript.actions, words]))[:12]


def _needs_a_new_grade(job: Job, transcript: Transcript) -> bool:
    if job.earlier_answers and _answer_hash(transcript) in job.earlier_answers:
        return True
    # A single turn may repeat an earlier one, though the whole conversation is new.
    if job.earlier_answers and any(spec.turns_checked for spec in job.metrics):
        return True
    return job.regrades


def _scored_on_its_work(
    trial: Trial, transcript: Transcript, metrics: Sequence[MetricSpec], scorer: Scorer
) -> bool:
    """Tell whether a trial with no whole answer was still scored on what it did.

    An agent that runs out of steps in an environment has a real result. One that was cut off has
    one only if it had done everything by then.
    """
    counted = [spec for spec in metrics if spec.weight and spec.name in trial.metrics]
    needs_answer = any(scorer.metric(spec).needs_answer for spec in counted)
    if needs_answer and not shows_work(transcript.files):
        return False
    if why_unfinished(transcript) and any(scorer.metric(spec).needs_ending for spec in counted):
        return False
    acted = any(step.reply.tool_calls or step.reply.text.strip() for step in transcript.steps)
    if not acted and not transcript.files:
        return False
    if "cut_off" in transcript.flags or "context_overflow" in transcript.flags:
        return trial.score == 1
    return True


def _facts(
    transcript: Transcript, metrics: Sequence[MetricSpec], scores: Mapping[str, Score]
) -> dict[str, Any]:
    lists = [scores.get(spec.name) for spec in metrics if spec.type == "assertions"]
    asserted = enumerate((grade for each in lists if each for grade in each.grades), 1)
    replies = [step.reply for step in transcript.steps]
    version = replies[-1].model_version
    judges = [score.judge_version for score in scores.values() if score.judge_version]
    gradings = [score.judge_usage for score in scores.values() if score.judge_usage]
    return {
        "judge_version": sys.intern(judges[0]) if judges else None,
        "flags": transcript.flags,
        "turns": len(transcript.turns) or None,
        "ended_by": transcript.ended_by,
        "use": transcript.use,
        "notes": transcript.notes,
        "assertions": {f"{n}. {shorten(g.text, 40)}": g.value for n, g in asserted} or _NONE,
        "answer_hash": _answer_hash(transcript),
        "usage": total_usage([reply.usage for reply in replies]),
        "judge_usage": total_usage(gradings) if gradings else None,
        "model_version": version and sys.intern(version),
        "fingerprint": replies[-1].fingerprint,
        "dropped": tuple(sorted({control for reply in replies for control in reply.dropped})),
        "created": min(reply.created for reply in replies),
        "cached": all(reply.cached for reply in replies),
        "keys": tuple(reply.key for reply in replies if reply.key),
    }
