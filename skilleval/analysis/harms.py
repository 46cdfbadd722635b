"""Find where one arm falls short of another."""

from dataclasses import replace

from skilleval.analysis.report import STRATUM_DROP, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import find_suspects
from skilleval.core.manifest import Question
from skilleval.stats.signflip import TINY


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
