"""What an ablation says of each section."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skilleval.analysis.harms import worse_parts
from skilleval.analysis.report import Comparison, Report
from skilleval.analysis.scores import Scores
from skilleval.commands.ablate.result import (
    ChangeResult,
    ChangeVerdict,
    SectionResult,
    SectionVerdict,
)
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest, capabilities_in
from skilleval.core.text import rough_tokens
from skilleval.core.trials import Arm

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


def tokens_saved(report: Report, arms: Sequence[Arm], name: str) -> int:
    """Return the input tokens that the arm `name` saves beside the whole skill."""
    full = report.arms["skill"].input_tokens
    less = report.arms[name].input_tokens
    if full is None or less is None or full == less:
        prompts = {arm.name: rough_tokens(arm.prompt) for arm in arms}
        return prompts["skill"] - prompts[name]
    return round(full - less)


def _could_show_a_drop(report: Report, manifest: Manifest, name: str) -> bool:
    """Tell whether the trials could have shown that what the arm `name` lacks is needed."""
    arms = {arm.name: arm for arm in manifest.arms}
    tools = report.arms["skill"].tools
    if (report.arms["skill"].score or 0) <= report.margin:
        return False  # From so low a score, no drop could show.
    if tools and tools.broken:
        return False
    if tools is None:
        # A command does not tell. Only a section that matters shows that it reads the skill.
        silent = not capabilities_in(manifest.parameters).reports_tool_calls
        return not silent or any(row.verdict in ("better", "worse") for row in report.headline)
    kept = {f"{skill.id}/{path}" for skill in arms[name].skills for path in skill.files}
    read = all(trials for path, trials in tools.files_read.items() if path not in kept)
    return read and (arms["skill"].delivery == "inject" or tools.fired > 0)


def section_results(
    report: Report, scores: Scores, manifest: Manifest, sections: Mapping[str, str]
) -> tuple[SectionResult, ...]:
    """Give each section its verdict. `sections` maps an arm to the section that it lacks."""
    results = []
    for row in report.headline:
        if row.arm not in sections:
            continue
        verdict = _VERDICTS[row.verdict]
        is_clear = row.verdict in ("better", "worse")
        if not is_clear and not _could_show_a_drop(report, manifest, row.arm):
            verdict = "untested"
        tokens = tokens_saved(report, manifest.arms, row.arm)
        matters_for = worse_parts(report, scores, manifest.question, row.arm)
        results.append(SectionResult(sections[row.arm], row.arm, tokens, verdict, matters_for))
    return tuple(results)


@dataclass(frozen=True)
class SingleChange:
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
        these_cases_only = (
            report.small and row.verdict == "inconclusive" and row.these_cases != "inconclusive"
        )
        verdict = _CHANGES[row.these_cases if these_cases_only else row.verdict]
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
    read = [path for each in tools for path, trials in each.files_read.items() if trials]
    if change.file and not any(path.endswith(f"/{change.file}") for path in read):
        return False
    arm = next(arm for arm in manifest.arms if arm.name == row.arm)
    is_on_demand = arm.delivery == "offer" or change.is_to_executor
    return not is_on_demand or any(each.fired for each in tools)
