"""Design each skill's comparison, and estimate what they will cost together."""

from collections.abc import Sequence

from msgspec import Struct

from skilleval.commands.audit.result import Action, SkillRow
from skilleval.commands.audit.search import problems_in_words, untested_row
from skilleval.commands.compare.command import against_baselines
from skilleval.core.errors import InputError
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Trial
from skilleval.core.values import digest
from skilleval.experiment.arms import skill_text
from skilleval.experiment.costs import Spend, estimate_spend
from skilleval.experiment.readable import readable_by
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import slug
from skilleval.runs.trial import jobs_of, whole_grid
from skilleval.tools.setup import SetupFailed


class Planned(Struct, frozen=True):
    """One skill's comparison, before it is run."""

    stage: str
    subject: Subject
    manifest: Manifest


def plan_comparisons(
    context: RunContext, subjects: Sequence[Subject], arms: Sequence[str], confirm: bool
) -> tuple[list[Planned], list[SkillRow]]:
    """Return the comparisons that can run, and a row for each that lacks a judge or the like.

    If none can run, the fault is likely to lie in the flags, and is raised.
    """
    planned = []
    refused = []
    errors = []
    names: set[str] = set()
    for subject in subjects:
        # The skill's own code is at fault if it does not load, and the flags for anything later.
        action: Action = "fix"
        try:
            subject.scorer.load_code()
            action = "rerun"
            readable = readable_by(context, subject)
            manifest = against_baselines(context, readable, arms, confirm)
            context.check(manifest, subject.scorer)
            context.set_up(subject.suite)
        except InputError as error:
            if isinstance(error, SetupFailed):
                action = "fix"
            errors.append(error)
            skill = subject.skill
            refused.append(untested_row(skill.name, skill.path, action, problems_in_words(error)))
            continue
        planned.append(Planned(_new_name(subject.skill.name, names), readable, manifest))
    if errors and not planned:
        raise errors[0]
    # If the budget runs out, the skills that cost most in every use have had their turn.
    planned.sort(key=lambda each: -len(skill_text(each.subject.skill)))
    return planned, refused


def _new_name(name: str, taken: set[str]) -> str:
    """Name a stage's folder so that it differs from the others, even where case is ignored."""
    chosen = slug(name)
    number = 1
    while chosen.lower() in taken:
        number += 1
        chosen = f"{slug(name)}-{number}"
    taken.add(chosen.lower())
    return chosen


def most_spend(context: RunContext, planned: Planned, stops_early: bool) -> Spend:
    """Estimate the whole grid, unless the cache has all that an earlier audit needed."""
    manifest = planned.manifest
    if stops_early and (needed := context.store.get(_note_key(manifest), list[str])):
        wanted = set(needed)
        jobs = jobs_of(manifest, whole_grid(manifest))
        jobs = [job for job in jobs if _name_of(job.case.id, job.arm.name, job.repeat) in wanted]
        spend = estimate_spend(context, manifest, jobs)
        if not spend.calls:
            return spend
    return estimate_spend(context, manifest)


def note_trials_needed(context: RunContext, planned: Planned, trials: Sequence[Trial]) -> None:
    """Remember which trials settled a comparison, so that its rerun is known to be free."""
    names = sorted(_name_of(trial.case, trial.arm, trial.repeat) for trial in trials)
    context.store.set(_note_key(planned.manifest), names)


def _name_of(case: str, arm: str, repeat: int) -> str:
    return f"{arm} {repeat} {case}"


def _note_key(manifest: Manifest) -> str:
    cases = [case.id for case in manifest.suite.cases]
    design = (manifest.question, manifest.parameters, manifest.arms, manifest.suite.hash, cases)
    return "needed:" + digest(design, manifest.identities)
