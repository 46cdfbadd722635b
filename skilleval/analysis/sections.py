"""What an ablation says of each section."""

from collections.abc import Sequence
from dataclasses import replace

from skilleval.analysis.decisions import ChangeResult, ChangeVerdict, SectionResult, SectionVerdict
from skilleval.analysis.report import STRATUM_DROP, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import find_suspects
from skilleval.core.inputs import FILE
from skilleval.core.manifest import Manifest, Question
from skilleval.core.text import rough_tokens
from skilleval.core.trials import Arm
from skilleval.stats.signflip import TINY

WITHOUT, ONLY = "without:", "only:"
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
    """By the arm `name`, beside the whole skill."""
    full, less = report.arms["skill"].input_tokens, report.arms[name].input_tokens
    if full is None or less is None or full == less:
        prompts = {arm.name: rough_tokens(arm.prompt) for arm in arms}
        full, less = prompts["skill"], prompts[name]
    return round(full - less)


def worse_parts(
    report: Report, scores: Scores, question: Question, arm: str, baseline: str = "skill"
) -> tuple[str, ...]:
    """Where `arm` falls short of the baseline: what would fail or block a gate."""
    rows = [row for row in report.comparisons if (row.arm, row.baseline) == (arm, baseline)]
    names = [
        row.stratum if row.metric == "score" else row.metric
        for row in rows
        if row.verdict == "worse" or (row.stratum != "all" and row.delta < -STRATUM_DROP - TINY)
    ]
    critical = [case for case in scores.cases if case.critical]
    suspects = find_suspects(scores, replace(question, pairs=((arm, baseline),)), critical)
    names += [f"the critical case {suspect.case}" for suspect in suspects]
    return tuple(name for name in dict.fromkeys(names) if name != "all")


def _could_show_a_drop(report: Report, manifest: Manifest, name: str) -> bool:
    """Tell whether the trials could have shown that what the arm `name` lacks is needed."""
    arms, tools = {arm.name: arm for arm in manifest.arms}, report.arms["skill"].tools
    if (report.arms["skill"].score or 0) <= report.margin:
        return False  # From so low a score, no drop could show.
    if tools and tools.broken:
        return False
    if tools is None:
        # A command does not tell. Only a section that matters shows that it reads the skill.
        silent = manifest.parameters and manifest.parameters.program == "command"
        return not silent or any(row.verdict in ("better", "worse") for row in report.headline)
    kept = {f"{skill.id}/{path}" for skill in arms[name].skills for path in skill.files}
    read = all(trials for path, trials in tools.files_read.items() if path not in kept)
    return read and (arms["skill"].delivery == "inject" or tools.fired > 0)


def section_results(
    report: Report, scores: Scores, manifest: Manifest
) -> tuple[SectionResult, ...]:
    return tuple(
        SectionResult(
            row.arm.removeprefix(WITHOUT),
            row.arm,
            tokens_saved(report, manifest.arms, row.arm),
            _VERDICTS[row.verdict]
            if row.verdict in ("better", "worse") or _could_show_a_drop(report, manifest, row.arm)
            else "untested",
            worse_parts(report, scores, manifest.question, row.arm),
        )
        for row in report.headline
        if row.arm.startswith(WITHOUT) and row.baseline == "skill"
    )


def change_results(report: Report, scores: Scores, manifest: Manifest) -> tuple[ChangeResult, ...]:
    found, arms = [], {arm.name: arm for arm in manifest.arms}
    for row in report.headline if manifest.question.command == "changes" else ():
        if (name := row.arm.removeprefix(ONLY)) == row.arm:
            continue
        local = report.small and row.verdict == "inconclusive" and row.these_cases != "inconclusive"
        verdict = _CHANGES[row.these_cases if local else row.verdict]
        harms = worse_parts(report, scores, manifest.question, row.arm, row.baseline)
        tools = [used for each in (row.arm, row.baseline) if (used := report.arms[each].tools)]
        read = [path for used in tools for path, trials in used.files_read.items() if trials]
        unread = name.startswith(FILE) and not any(
            p.endswith("/" + name[len(FILE) :]) for p in read
        )
        on_demand = arms[row.arm].delivery == "offer" or name == "(executor)"
        unseen = unread or (on_demand and not any(used.fired for used in tools))
        if row.baseline_score <= report.margin or (tools and all(used.broken for used in tools)):
            unseen = True
        if verdict in ("harmless", "undecided"):
            verdict = "untested" if unseen else "undecided" if harms else verdict
        found.append(ChangeResult(name, row.arm, verdict, local, harms))
    return tuple(found)
