"""Find where one arm falls short of another."""

from skilleval.analysis.report import STRATUM_DROP, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import find_suspects
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM
from skilleval.stats.signflip import TINY


def worse_parts(
    report: Report, scores: Scores, question: Question, arm: str, baseline: str = SKILL_ARM
) -> tuple[str, ...]:
    """Name the strata, metrics and critical cases in which `arm` falls short of the baseline."""
    names = []
    for row in report.comparisons:
        if (row.arm, row.baseline) != (arm, baseline):
            continue
        stratum_fell = row.stratum != "all" and row.delta < -STRATUM_DROP - TINY
        if row.fell(question.alpha) or stratum_fell:
            names.append(row.stratum if row.metric == "score" else row.metric)
    critical = [case for case in scores.cases if case.critical]
    this_pair = replace(question, pairs=((arm, baseline),))
    for suspect in find_suspects(scores, this_pair, critical):
        names.append(f"the critical case {suspect.case}")
    # The overall score is the whole, and not a part.
    return tuple(name for name in dict.fromkeys(names) if name != "all")
