"""Write down a run before it starts: its subject, its arms and its question."""

import time
from collections.abc import Sequence
from contextlib import suppress

from skilleval.core.errors import InputError, Notice
from skilleval.core.inputs import Case
from skilleval.core.manifest import RUN_FORMAT, Manifest, Parameters, Question
from skilleval.core.model_spec import SIMULATED_USER
from skilleval.core.records import replace
from skilleval.core.trials import Arm
from skilleval.core.values import digest
from skilleval.core.version import VERSION
from skilleval.experiment.judge_proofs import proof_to_cite
from skilleval.experiment.subject import Subject
from skilleval.runs.case_files import unseen_files
from skilleval.runs.context import RunContext
from skilleval.runs.history import History
from skilleval.runs.readers import attaches_files


def history_of(context: RunContext, subject: Subject) -> History:
    return History(context.store, subject.skill, subject.suite, context.model.name)


def design(
    context: RunContext,
    subject: Subject,
    command: str,
    arms: Sequence[Arm],
    pairs: Sequence[tuple[str, str]],
    confirm: bool = False,
) -> Manifest:
    """Write the manifest of a run. With `confirm`, it gets seeds that were never used."""
    settings = context.settings
    history = history_of(context, subject)
    context.hide(subject.secret, subject.skill)
    confirmation = 0
    if confirm:
        # Offline, no seed is fresh, so the last confirmation is replayed.
        done = history.confirmations()
        confirmation = max(1, done) if settings.offline else done + 1
    judged = any(metric.needs_judge for metric in subject.scorer.metrics_in(subject.suite))
    simulated = any(case.user for case in subject.suite.cases)
    warnings = list(subject.warnings)
    if text := history.suite_warning():
        warnings.append(Notice("suite_changed", text))
    if judged and _judge_is_the_model(context):
        text = "The judge is the model under test, and may favour its own habits. Name another."
        warnings.append(Notice("judge_is_the_model", text))
    is_real_agent = context.capabilities.has_own_workspace
    is_attached = attaches_files(subject.suite, is_real_agent)
    if not is_attached and (unseen := unseen_files(subject.suite, subject.scorer, is_real_agent)):
        warnings.append(unseen)
    proof = proof_to_cite(context, subject)
    if proof and proof.is_too_lenient:
        warnings.append(proof.warning())
    if any(skill.kind == "subagent" for arm in arms for skill in arm.skills):
        arms = [replace(arm, has_subagents=True) for arm in arms]
    return Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question(command, tuple(pairs), settings.margin, settings.seed),
        skill=subject.skill,
        suite=subject.suite,
        arms=tuple(arms),
        parameters=Parameters(
            model=context.model.name,
            endpoint=context.model.endpoint,
            temperature=settings.temperature,
            max_tokens=settings.max_tokens,
            repeats=settings.repeats,
            salt=f"confirm:{subject.skill.hash}:{confirmation}" if confirm else "",
            judge=settings.judge_model if judged else None,
            max_steps=settings.max_steps,
            tool_protocol=settings.tool_protocol,
            program=context.model.program,
            capabilities=context.capabilities,
            request_options=context.request_options(judged, simulated),
            is_embedded=context.model.is_embedded,
            user=settings.user_model if simulated else None,
        ),
        metric_files=subject.scorer.file_hashes(),
        versions_tried=len(history.versions_tried()),
        confirmation=confirmation,
        warnings=tuple(warnings),
        judge_proof=proof,
        metric_versions=subject.scorer.user_versions(),
        identities=_identities(context, judged, simulated),
    )


def _identities(context: RunContext, judged: bool, simulated: bool) -> dict[str, str]:
    """Hash what a name alone does not tell: a model's address, and an agent's version."""
    stacks = {"model": context.model, "judge": context.judge_stack if judged else None}
    if simulated:
        stacks[SIMULATED_USER] = context.user_stack
    identities = {}
    for role, stack in stacks.items():
        # An agent that is not installed has none. A run says so, and `plan` can do without.
        with suppress(InputError):
            if stack:
                identities[role] = digest(stack.identity, stack.endpoint)
    return identities


def _judge_is_the_model(context: RunContext) -> bool:
    """Compare the two names without their providers, since one model may be served by several."""
    judge = context.judge_stack
    return judge is not None and judge.name.split("/")[-1] == context.model.name.split("/")[-1]


def on_fresh_seeds(manifest: Manifest, salt: str, repeats: int | None = None) -> Manifest:
    """Return the same run with `salt` mixed into its seeds."""
    old = manifest.parameters
    assert old is not None
    new = replace(old, salt=old.salt + salt, repeats=repeats or old.repeats)
    return replace(manifest, parameters=new)


def with_repeats(manifest: Manifest, repeats: int) -> Manifest:
    assert manifest.parameters is not None
    return replace(manifest, parameters=replace(manifest.parameters, repeats=repeats))


def design_stage(
    context: RunContext,
    subject: Subject,
    command: str,
    arms: Sequence[Arm],
    pairs: Sequence[tuple[str, str]] = (),
    *,
    cases: Sequence[Case] | None = None,
    salt: str = "",
    repeats: int | None = None,
) -> Manifest:
    """Design a run on some of the cases. A `salt` gives it seeds of its own."""
    manifest = on_fresh_seeds(design(context, subject, command, arms, pairs), salt, repeats)
    suite = subject.suite if cases is None else replace(subject.suite, cases=tuple(cases))
    return replace(manifest, suite=suite, warnings=(), versions_tried=1)
