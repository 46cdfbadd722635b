"""Does the skill beat each baseline?"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from skilleval.analysis.report import FEW_CASES, Report, extended
from skilleval.commands.compare.coexistence import coexistence_arms
from skilleval.commands.compare.recording import record_comparison, record_noise, record_saved_runs
from skilleval.commands.compare.result import CompareReport
from skilleval.commands.compare.versus import Rival
from skilleval.core.errors import InputError, Notice
from skilleval.core.invocation import plain_command
from skilleval.core.json_types import CompareResult
from skilleval.core.manifest import Manifest
from skilleval.core.observer import current_observer
from skilleval.core.protocols import Scheduler
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count
from skilleval.core.trials import Trial
from skilleval.experiment.arms import DEFAULT_ARMS, arm_names, build_arms
from skilleval.experiment.design import design
from skilleval.experiment.entry import entry, open_context
from skilleval.experiment.readable import readable_by
from skilleval.experiment.results import as_json
from skilleval.experiment.schedulers import EarlyStopping, FixedGrid, RepeatsWhereNeeded
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject, load_subject
from skilleval.inputs.discover import is_pack
from skilleval.inputs.plugin_manifest import is_plugin
from skilleval.runs.context import RunContext
from skilleval.stats.looks import FEWEST_LOOKS
from skilleval.stats.sizes import fewest_for_significance

# It adds to the report of a run that has ended.
Conclusion = Callable[[RunContext, Subject, Manifest, Sequence[Trial], Report], Report]


@entry
def compare(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    sample: int | None = None,
    stop_early: bool = False,
    confirm: bool = False,
    aa: bool = False,
    with_: str | Path | None = None,
    others: str | Path | None = None,
    versus: str | Path | None = None,
) -> CompareResult:
    """Compare a skill with its baselines. An incomplete run returns too, with `complete` false.

    `with_` is the flag --with, and `others` is another name for it. `versus` is another
    candidate: a path, a run folder or a git ref.
    """
    packing = _note_on_packing(Path(skill))
    if packing:
        current_observer().warn(packing)
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    if packing:
        subject = replace(subject, warnings=(packing, *subject.warnings))
    context = open_context(settings)
    subject = readable_by(context, subject)
    names = arm_names(arms)
    conclude: Conclusion = _without_history
    if versus is not None:
        if aa or with_ or others:
            raise InputError("--versus, --aa and --with ask different questions. Give one of them.")
        rival = Rival(versus, subject)
        baselines = [] if names == DEFAULT_ARMS else [name for name in names if name != "skill"]
        manifest = _warned_of_size(rival.design(context, baselines, confirm))
        conclude = rival.conclude
    elif neighbours := with_ or others:
        if aa:
            raise InputError("--aa and --with ask different questions. Give one of them.")
        if names != DEFAULT_ARMS:
            raise InputError("--with has arms of its own. Leave out --arms.")
        built, pairs = coexistence_arms(subject, Path(neighbours), settings)
        manifest = design(context, subject, "company", built, pairs, confirm)
    elif aa:
        manifest = _against_itself(context, subject, names, confirm)
    else:
        manifest = against_baselines(context, subject, names, confirm)
        record_saved_runs(Path(subject.skill.path))
        conclude = record_comparison
    report = run_comparison(context, subject, manifest, stop_early, conclude)
    return cast(CompareResult, as_json(report))


def _note_on_packing(skill: Path) -> Notice | None:
    if not is_pack(skill) or is_plugin(skill):
        return None
    audit = plain_command("audit", skill)
    text = (
        f"This packs all the skills in {skill} together, and gives one verdict for the pack. For "
        f"one on each skill, use `{audit.line()}`."
    )
    return Notice("packed_skills", text)


def against_baselines(
    context: RunContext, subject: Subject, names: Sequence[str], confirm: bool = False
) -> Manifest:
    """Design the run that compares the skill with each of the other arms."""
    arms = build_arms(names, subject.skill, subject.suite, context.settings)
    pairs = [("skill", name) for name in names if name != "skill"]
    return _warned_of_size(design(context, subject, "compare", arms, pairs, confirm))


def _against_itself(
    context: RunContext, subject: Subject, names: Sequence[str], confirm: bool
) -> Manifest:
    """Design the run that compares the first baseline with itself, on other seeds."""
    baseline = build_arms(names, subject.skill, subject.suite, context.settings)[0]
    again = replace(baseline, name=f"{baseline.name}-again", salt="again")
    return design(context, subject, "aa", (baseline, again), [(again.name, baseline.name)], confirm)


def _without_history(
    context: RunContext,
    subject: Subject,
    manifest: Manifest,
    trials: Sequence[Trial],
    report: Report,
) -> CompareReport:
    record_noise(context, subject, manifest, trials, report)
    return extended(report, CompareReport)


def run_comparison(
    context: RunContext,
    subject: Subject,
    manifest: Manifest,
    stop_early: bool = False,
    conclude: Conclusion = _without_history,
) -> Report:
    if stop_early and subject.suite.units < FEWEST_LOOKS:
        raise InputError(f"--stop-early needs at least {FEWEST_LOOKS} cases. Leave it out.")
    scheduler = early_stopping(context, subject) if stop_early else FixedGrid()
    experiment = Experiment(context, subject, context.settings.out)

    def work() -> Report:
        run = experiment.run(manifest, scheduler)
        return conclude(context, subject, run.manifest, run.trials, run.report)

    return experiment.conduct_with(work, lambda report: extended(report, CompareReport))


def early_stopping(context: RunContext, subject: Subject) -> Scheduler:
    """A small suite needs all of its cases, and can save only on repeats."""
    if subject.suite.units < FEW_CASES and context.settings.repeats > 1:
        return RepeatsWhereNeeded()
    return EarlyStopping()


def _warned_of_size(manifest: Manifest) -> Manifest:
    question = manifest.question
    units = manifest.suite.units
    fewest = fewest_for_significance(question.alpha)
    if units >= fewest:
        return manifest
    warning = (
        f"The suite is too small for a verdict in general: it has {count(units, 'case')}, and that "
        f"takes {fewest} at the very least. `skilleval plan` tells how many you need."
    )
    return replace(manifest, warnings=(*manifest.warnings, Notice("too_few_cases", warning)))
