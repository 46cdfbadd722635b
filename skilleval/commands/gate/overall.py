"""Decide whether the overall score fell, and say for which cases that is claimed."""

from dataclasses import dataclass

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
from skilleval.stats.breaks import breaks_ruled_out
from skilleval.stats.sizes import fewest_to_rule_out


@dataclass(frozen=True)
class OverallChange:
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


def change_in_words(row: Comparison) -> str:
    return f"{points(row.delta)} points, {points(row.ci[0])} to {points(row.ci[1])}"


def _drop(margin: float) -> str:
    return f"A drop of over {points(margin, sign=False)} points"


def _after_rounds(row: Comparison, test: SuiteTest, margin: float, has_unscored: bool) -> Finding:
    seen = f"{row.baseline_score:.0%} before and {row.arm_score:.0%} now"
    if not test.is_exact:
        seen += f", over {count(test.rounds, 'round')}"
    if test.outcome == "drop":
        return "fails", f"It lowers the score on this suite ({seen})."
    if test.outcome == "no drop":
        return "held", f"{_drop(margin)} is ruled out on this suite ({seen})."
    text = f"{_drop(margin)} is not ruled out on this suite ({seen})."
    if row.blank_pairs:
        text += f" {blank_pairs_text(row)}"
    elif has_unscored:
        text += " Unscored trials count against the new version, so mend those first."
    return "blocks", text


def _on_a_grid(row: Comparison, margin: float, claim: Claim) -> Finding:
    change = change_in_words(row)
    if row.fell():
        scope = "overall" if claim == "in general" else "overall, on this suite"
        return "fails", f"It is significantly worse {scope} ({change})."
    if rules_out_a_drop_on_these_cases(row, margin):
        return "held", f"{_drop(margin)} is ruled out {claim} ({change})."
    if row.blank_pairs:
        return "blocks", f"{_drop(margin)} is not ruled out. {blank_pairs_text(row)}"
    if row.ci_filled[0] > -margin and row.trial_pairs >= fewest_to_rule_out(margin):
        return "blocks", (
            f"{_drop(margin)} is not ruled out: some trials broke, and so few cases cannot tell "
            "how often that happens."
        )
    if row.ci_filled[0] > -margin:
        return "blocks", (
            f"{_drop(margin)} is not ruled out: that takes {fewest_to_rule_out(margin):,} pairs "
            f"of trials, and this run has {row.trial_pairs:,}."
        )
    if row.ci[0] > -margin:
        return "blocks", f"{_drop(margin)} is not ruled out, given the unscored trials."
    return "blocks", f"{_drop(margin)} is not ruled out ({change})."
