"""What an ablation says of each section."""

from collections.abc import Mapping

from msgspec import Struct

from skilleval.analysis import left_waiting
from skilleval.analysis.harms import worse_parts
from skilleval.analysis.report import Comparison, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.unmatched import could_hide_a_drop
from skilleval.commands.ablate.result import (
    ChangeResult,
    ChangeVerdict,
    SectionResult,
    SectionVerdict,
)
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest, capabilities_in
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Arm

# These lead the names of arms.
WITHOUT = "without:"
ONLY = "only:"

_CHANGES: dict[str, ChangeVerdict] = {
    "worse": "hurts",
    "better": "helps",
    "equivalent": "harmless",
    "inconclusive": "undecided",
}
_VERDICTS: dict[str, SectionVerdict] = {
    "worse": "needed",
    "better": "harmful",
    "equivalent": "removable",
    "inconclusive": "undecided",
}


def could_show_a_drop(report: Report, whole: Arm, reduced: Arm) -> bool:
    """Tell whether the whole skill's trials used what `reduced` lacks, and had a score to lose."""
    summary = report.arms[whole.name]
    tools = summary.tools
    if (summary.score or 0) <= report.margin:
        return False  # From so low a score, no drop could show.
    was_run = reduced.name in report.arms
    if was_run and left_waiting.could_hide_a_drop(report, reduced.name, whole.name):
        return False
    if tools is None:
        return True
    if tools.broken:
        return False
    if tools.unmatched_loss + tools.unmatched_doubt > report.margin:
        return False  # The section may be needed only after a call that the mocks did not answer.
    kept = {f"{skill.id}/{path}" for skill in reduced.skills for path in skill.files}
    read = all(trials for path, trials in tools.files_read.items() if path not in kept)
    return read and (whole.delivery == "inject" or tools.fired > 0)


def is_silent(report: Report, manifest: Manifest) -> bool:
    """Tell whether the agent does not say what it reads.

    Only a section that matters then shows that it reads the skill at all.
    """
    reports = capabilities_in(manifest.parameters).reports_tool_calls
    return report.arms[SKILL_ARM].tools is None and not reports


def shows_a_difference(report: Report) -> bool:
    return any(_is_clear(row) for row in report.headline)


def _is_clear(row: Comparison) -> bool:
    return bool({row.verdict, row.these_cases} & {"better", "worse"})


def section_results(
    report: Report,
    scores: Scores,
    manifest: Manifest,
    arms: Mapping[str, Arm],
    sizes: Mapping[str, int],
) -> list[SectionResult]:
    """Give each part its verdicts. `arms` maps a part to the arm that lacks it, run or not."""
    whole = next(arm for arm in manifest.arms if arm.name == SKILL_ARM)
    rows = {row.arm: row for row in report.headline}
    may_not_read = is_silent(report, manifest) and not shows_a_difference(report)
    results = []
    for name, arm in arms.items():
        result = SectionResult(name, arm.name, sizes[name], "undecided", ())
        row = rows.get(arm.name)
        if row:
            result = replace(
                result,
                verdict=_VERDICTS[row.verdict],
                these_cases=_VERDICTS[row.these_cases],
                matters_for=worse_parts(report, scores, manifest.question, arm.name),
            )
        was_tested = could_show_a_drop(report, whole, arm) and not may_not_read
        is_shown = row and _is_clear(row) and not _is_down_to_the_user(report, row)
        if not was_tested and not is_shown:
            result = replace(result, verdict="untested", these_cases="untested")
        elif row and _is_down_to_the_user(report, row):
            result = replace(result, verdict="undecided", these_cases="undecided")
        results.append(result)
    return results


def _is_down_to_the_user(report: Report, row: Comparison) -> bool:
    return left_waiting.could_explain(report, row.arm, row.baseline)


class SingleChange(Struct, frozen=True):
    """The old version of a skill, with one of its author's changes made."""

    name: str
    version: Skill
    # The path within the skill, where the change is to a file.
    file: str | None = None
    is_to_executor: bool = False


def change_results(
    report: Report, scores: Scores, manifest: Manifest, changes: Mapping[str, SingleChange]
) -> tuple[ChangeResult, ...]:
    """Give each change its verdict. `changes` maps an arm to the one change that it has."""
    results = []
    for row in report.headline:
        if row.arm not in changes:
            continue
        change = changes[row.arm]
        these_cases_only = row.is_clear_only_here
        verdict = _CHANGES[row.firmest]
        harms = worse_parts(report, scores, manifest.question, row.arm, row.baseline)
        if verdict in ("harmless", "undecided"):
            if not _could_show_the_change(report, manifest, row, change):
                verdict = "untested"
            elif harms:
                verdict = "undecided"
        results.append(ChangeResult(change.name, row.arm, verdict, these_cases_only, harms))
    return tuple(results)


def _could_show_the_change(
    report: Report, manifest: Manifest, row: Comparison, change: SingleChange
) -> bool:
    """Tell whether any trial met the change, and had a score to lose."""
    summaries = [report.arms[name].tools for name in (row.arm, row.baseline)]
    tools = [summary for summary in summaries if summary]
    if row.baseline_score <= report.margin or (tools and all(each.broken for each in tools)):
        return False
    if could_hide_a_drop(report, row.arm, row.baseline):
        return False
    if left_waiting.could_hide_a_drop(report, row.arm, row.baseline):
        return False
    read = [path for each in tools for path, trials in each.files_read.items() if trials]
    if change.file and not any(path.endswith(f"/{change.file}") for path in read):
        return False
    arm = next(arm for arm in manifest.arms if arm.name == row.arm)
    is_on_demand = arm.delivery == "offer" or change.is_to_executor
    return not is_on_demand or any(each.fired for each in tools)
