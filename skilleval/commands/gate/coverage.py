"""Find out whether any case depends on the sections that a change touched.

If none does, a pass says little about the change: the suite would have passed without them.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from skilleval.analysis.analyse import scores_of
from skilleval.analysis.coverage import (
    Coverage,
    SectionCoverage,
    depending_cases,
    scores_by_case,
    unread_files,
)
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest
from skilleval.core.protocols import Batch, Finished
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Arm, Trial
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.design import with_repeats
from skilleval.experiment.previous import with_predecessors
from skilleval.experiment.stages import Experiment, Stage
from skilleval.stats.signflip import TINY

_REPEATS = 3
# A wider change leaves its other sections unmeasured.
_MOST_SECTIONS = 3
_PREVIOUS_ARM = "previous"


class EditedSection(Struct, frozen=True):
    """A section that a change added, edited or removed."""

    label: str
    # This is the new version less the section. It is None where the section was removed.
    without: Skill | None


def edited_sections(skill: Skill, old: Skill | None) -> list[EditedSection]:
    if old is None:
        return []
    edited = []
    for each, before in with_predecessors(skill, old):
        if before is None:
            continue
        prefix = f"{each.name}: " if skill.members else ""
        old_texts = {section.text for section in before.sections}
        for section in each.sections:
            if section.text not in old_texts:
                without = _less_section(skill, each, section.name)
                edited.append(EditedSection(prefix + section.name, without))
        names = {section.name for section in each.sections}
        texts = {section.text for section in each.sections}
        for section in before.sections:
            if section.name not in names and section.text not in texts:
                edited.append(EditedSection(prefix + section.name, None))
    return edited


def _less_section(skill: Skill, member: Skill, name: str) -> Skill:
    sections = tuple(section for section in member.sections if section.name != name)
    reduced = replace(member, sections=sections)
    if not skill.members:
        return reduced
    return replace(skill, members=tuple(reduced if m is member else m for m in skill.members))


def most_coverage_trials(edited: Sequence[EditedSection], cases: int) -> int:
    probed = [section for section in edited if section.without][:_MOST_SECTIONS]
    return len(probed) * cases * _REPEATS


def measure_coverage(
    experiment: Experiment, run: Stage, edited: Sequence[EditedSection], room: int | None
) -> Coverage:
    """Run the new version without each edited section, in at most `room` trials."""
    rounds = run.manifest.question.rounds
    is_exact = bool(rounds and rounds.is_exact)
    repeats = 1 if is_exact else _REPEATS
    most = _MOST_SECTIONS
    if room is not None:
        most = min(most, room // (repeats * len(run.manifest.suite.cases)))
    whole = scores_by_case(run.scores, SKILL_ARM)
    arms = _probing_arms(experiment, edited)[:most]
    probed = _probe(experiment, run, arms, _MovedCasesAgain(whole, repeats))

    sections = []
    for section in edited:
        cases = None
        if section.without is None:
            cases = depending_cases(whole, scores_by_case(run.scores, _PREVIOUS_ARM), is_exact)
        elif without := probed.get(_arm_name(section)):
            cases = depending_cases(without, whole, is_exact)
        sections.append(SectionCoverage(section.label, cases))
    return Coverage(tuple(sections), unread_files(run.report))


def _arm_name(section: EditedSection) -> str:
    return f"without:{section.label}"


def _probing_arms(experiment: Experiment, edited: Sequence[EditedSection]) -> list[Arm]:
    suite = experiment.subject.suite
    settings = experiment.context.settings
    return [
        skill_arm(_arm_name(section), section.without, suite, settings)
        for section in edited
        if section.without
    ]


def _probe(
    experiment: Experiment, run: Stage, arms: Sequence[Arm], scheduler: "_MovedCasesAgain"
) -> dict[str, dict[str, list[float]]]:
    """Return each arm's scores, by case."""
    if not arms:
        return {}
    experiment.context.observer.say("Checking whether any case depends on what was edited.")
    question = replace(run.manifest.question, command="coverage", pairs=(), rounds=None)
    manifest = replace(with_repeats(run.manifest, 1), question=question, arms=tuple(arms))
    stage = experiment.stage("coverage", manifest, scheduler)
    return {arm.name: scores_by_case(stage.scores, arm.name) for arm in arms}


class _MovedCasesAgain:
    """Runs every case once, and then repeats those that scored otherwise than the whole skill."""

    def __init__(self, whole: Mapping[str, Sequence[float]], repeats: int) -> None:
        self._whole = whole
        self._repeats = repeats

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        if not trials:
            return Batch(manifest.suite.cases, range(1))
        scores = scores_of(manifest, trials)
        for arm in manifest.arms:
            if self._repeats == 1 or scores.has_repeats(arm.name):
                continue
            first = scores_by_case(scores, arm.name)
            moved = [case for case in manifest.suite.cases if self._has_moved(case.id, first)]
            if moved:
                return Batch(moved, range(1, self._repeats), arms=(arm.name,))
        return Finished(manifest)

    def _has_moved(self, case: str, first: Mapping[str, Sequence[float]]) -> bool:
        if not (first.get(case) and self._whole.get(case)):
            return False
        return abs(first[case][0] - fmean(self._whole[case])) > TINY
