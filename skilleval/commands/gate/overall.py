"""Decide whether the overall score fell, and say for which cases that is claimed."""

from msgspec import Struct

from skilleval.analysis.comparisons import (
    rules_out_a_drop_in_general,
    rules_out_a_drop_on_these_cases,
)
from skilleval.analysis.diagnoses import blank_pairs_text
from skilleval.analysis.report import Comparison, Report, SuiteTest
from skilleval.analysis.scores import Scores
from skilleval.commands.gate.limits import Finding
from skilleval.commands.gate.result import Claim
from skilleval.core.text import count, points
from skilleval.render.figures import percent
from skilleval.stats.breaks import breaks_ruled_out
from skilleval.stats.sizes import fewest_to_rule_out


class OverallChange(Struct, frozen=True):
    finding: Finding
    claim: Claim
    # This is the smallest drop that the run rules out.
    drop_ruled_out: float


def overall_change(report: Report, scores: Scores, alpha: float) -> OverallChange:
    row = report.headline[0]
    if test := report.on_this_suite:
        has_unscored = scores.has_unscored(row.arm, row.baseline, "score")
        finding = _after_rounds(row, test, report.margin, has_unscored)
        return OverallChange(finding, "on this suite", test.drop_ruled_out)
    is_general = row.verdict == "worse" or (
        not row.fell() and rules_out_a_drop_in_general(row, report.margin)
    )
    claim: Claim = "in general" if is_general else "on this suite"
    # However alike the pairs are, a drop this large could have hidden from so few of them.
    unseen = 1 - (alpha / 2) ** (1 / max(1, row.trial_pairs))
    ruled_out = -row.ci_filled[0]
    if row.trial_pairs < fewest_to_rule_out(report.margin):
        ruled_out = max(ruled_out, unseen)
    if row.could_hide_broken_trials and not is_general:
        differences = scores.paired(row.arm, row.baseline, fill=0.0).by_repeat
        ruled_out = max(ruled_out, breaks_ruled_out(differences, alpha))
    return OverallChange(_on_a_grid(row, report.margin, claim), claim, ruled_out)


def before_and_now(row: Comparison) -> str:
    return f"{percent(row.baseline_score)} before and {percent(row.arm_score)} now"


def _by_the_margin(margin: float) -> str:
    return f"by more than {points(margin, sign=False)} points"


def _cannot_tell(row: Comparison, margin: float) -> str:
    return (
        f"This run cannot tell whether the change lowers the score {_by_the_margin(margin)} "
        f"({before_and_now(row)})."
    )


def _after_rounds(row: Comparison, test: SuiteTest, margin: float, has_unscored: bool) -> Finding:
    seen = before_and_now(row)
    if not test.is_exact:
        seen += f", with {count(test.rounds, 'trial')} of each case"
    if test.outcome == "drop":
        return "fails", f"It lowers the score on this suite ({seen})."
    if test.outcome == "no drop":
        by = _by_the_margin(margin)
        return "held", f"It does not lower the score on this suite {by} ({seen})."
    if row.blank_pairs:
        why = blank_pairs_text(row)
    elif has_unscored:
        why = "Some trials have no score and count against the new version, so mend those first."
    else:
        why = f"With {count(test.rounds, 'trial')} of each case, luck could still hide such a drop."
    return "blocks", f"{_cannot_tell(row, margin)} {why}"


def _on_a_grid(row: Comparison, margin: float, claim: Claim) -> Finding:
    seen = before_and_now(row)
    scope = "on this suite" if claim == "on this suite" else "on cases like these"
    if row.fell():
        return "fails", f"It is worse overall {scope}, by more than luck explains ({seen})."
    if rules_out_a_drop_on_these_cases(row, margin):
        return "held", f"It does not lower the score {scope} {_by_the_margin(margin)} ({seen})."
    return "blocks", f"{_cannot_tell(row, margin)} {_why_it_is_open(row, margin)}"


def _why_it_is_open(row: Comparison, margin: float) -> str:
    if row.blank_pairs:
        return blank_pairs_text(row)
    needed = fewest_to_rule_out(margin)
    if row.ci_filled[0] > -margin and row.trial_pairs >= needed:
        return "Some answers got much worse, and so few cases cannot tell how often that happens."
    if row.ci_filled[0] > -margin:
        return (
            f"That takes at least {needed:,} trials of each version, and this run has "
            f"{row.trial_pairs:,}."
        )
    if row.ci[0] > -margin:
        return "Such a drop is still possible, given the unscored trials."
    return f"With {count(row.cases, 'case')}, luck could still hide such a drop."
