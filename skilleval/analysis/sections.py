"""What an ablation says of each section."""

from collections.abc import Sequence

from skilleval.analysis.decisions import SectionResult, SectionVerdict
from skilleval.analysis.report import Report
from skilleval.core.text import rough_tokens
from skilleval.core.trials import Arm

WITHOUT = "without:"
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


def worse_parts(report: Report, arm: str) -> tuple[str, ...]:
    rows = [row for row in report.comparisons if row.arm == arm and row.verdict == "worse"]
    names = [row.stratum if row.metric == "score" else row.metric for row in rows]
    return tuple(name for name in names if name != "all")


def section_results(report: Report, arms: Sequence[Arm]) -> tuple[SectionResult, ...]:
    return tuple(
        SectionResult(
            row.arm.removeprefix(WITHOUT),
            row.arm,
            tokens_saved(report, arms, row.arm),
            _VERDICTS[row.verdict],
            worse_parts(report, row.arm),
        )
        for row in report.headline
        if row.arm.startswith(WITHOUT) and row.baseline == "skill"
    )
