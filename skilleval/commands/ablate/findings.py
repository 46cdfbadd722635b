"""Join what the single arms and a trim's stages found about each section."""

from collections.abc import Sequence

from skilleval.analysis.coverage import (
    Coverage,
    SectionCoverage,
    depending_cases,
    scores_by_case,
    unread_files,
)
from skilleval.commands.ablate.result import SectionResult
from skilleval.commands.ablate.trim import Trimming
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM
from skilleval.experiment.stages import Stage


def after_trimming(section: SectionResult, run: Stage, trimming: Trimming) -> SectionResult:
    """Add the screen's estimate, and withdraw a `harmful` that fresh trials do not bear out."""
    screen = trimming.screen
    removed = trimming.outcome.removed
    if screen and section.name in screen.parts:
        section = replace(section, effect=screen.effect(section.name, removed))
    elif section.name not in removed:
        return section
    if section.verdict == "untested" and removed:
        # The screen showed what the single trials could not: that the agent reads the skill.
        section = replace(section, verdict="undecided", these_cases="undecided")
    if "harmful" in (section.verdict, section.these_cases) and not _is_borne_out(
        section, run, trimming
    ):
        section = replace(section, verdict="undecided", these_cases="undecided", contradicted=True)
    if trimming.outcome.holds and section.name in removed and section.these_cases == "undecided":
        section = replace(section, these_cases="removable")
    return section


def _is_borne_out(section: SectionResult, run: Stage, trimming: Trimming) -> bool:
    """Tell whether fresh trials too gained by dropping the section, clearly or by half as much."""
    gain = section.effect or 0.0
    if trimming.confirmation and section.name in trimming.outcome.removed:
        row = trimming.confirmation.row
        if row.firmest == "better":
            return True
        gain = row.delta
    first_gain = next(row.delta for row in run.report.headline if row.arm == section.arm)
    return gain >= first_gain / 2


def coverage_of(
    sections: Sequence[SectionResult], run: Stage, trimming: Trimming | None, is_exact: bool
) -> Coverage:
    """Name, for each section, the cases that were seen to depend on it."""
    whole = scores_by_case(run.scores, SKILL_ARM)
    covered = []
    for section in sections:
        cases = None
        if section.arm in run.report.arms and not section.contradicted:
            cases = depending_cases(scores_by_case(run.scores, section.arm), whole, is_exact)
        if trimming and trimming.screen and section.name in trimming.screen.parts:
            moved = trimming.screen.moved_cases(section.name, trimming.outcome.removed)
            if moved or trimming.screen.saw_every_case:
                cases = tuple(sorted({*moved, *(cases or ())}))
        covered.append(SectionCoverage(section.name, cases))
    return Coverage(tuple(covered), unread_files(run.report))
