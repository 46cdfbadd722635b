"""Turn one skill's comparison into its row: the verdict, what to do, and why."""

from collections.abc import Sequence

from msgspec import Struct

from skilleval.analysis.analyse import scores_of
from skilleval.analysis.diagnoses import flagged_answers
from skilleval.analysis.doubts import doubt_of
from skilleval.analysis.drafts import rests_on_drafts
from skilleval.analysis.report import STRATUM_DROP, Comparison, Report
from skilleval.analysis.servers import UNEQUAL_DATA
from skilleval.commands.audit.result import Action, Claim, SkillRow
from skilleval.commands.compare.result import CompareReport
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.text import count, listing, points
from skilleval.core.trials import SKILL_ARM, Trial
from skilleval.experiment.spending.spend import add_costs
from skilleval.render.answers import arm_in_words, arms_with_broken_answers, how_broken, places
from skilleval.render.figures import percent
from skilleval.render.pieces import split
from skilleval.stats.sizes import fewest_for_significance

_ALPHA = 0.05
# The first run has told the direction, so the confirmation tests that one alone, at 0.05.
_TWO_SIDED_LEVEL = 0.1
# A larger number would only say that the difference is tiny.
_MOST_CASES_ADVISED = 500
# A trial with one of these flags may owe its score to a limit on tokens or steps.
_FLAGS_OF_LIMITS = frozenset({"cut_off", "context_overflow", "step_limit", "empty"})
# At least this share of a difference must be left without such trials.
_LEAST_SHARE_LEFT = 0.5
# A skill on offer must be loaded in this share of trials before it can be called idle or harmful.
_LEAST_LOADED = 0.2


class _Advice(Struct, frozen=True):
    action: Action
    reason: str


def row_of(
    manifest: Manifest, trials: Sequence[Trial], report: CompareReport, stage: str
) -> SkillRow:
    """Make a skill's row. Its action may be a "retire" that `with_confirmation` has yet to test."""
    assert manifest.skill is not None
    row = SkillRow(
        name=manifest.skill.name,
        path=manifest.skill.path,
        suite=manifest.suite.path,
        verdict="inconclusive",
        action="rerun",
        reason=report.stopped or "No case was scored in both arms.",
        complete=report.complete,
        cases=report.cases,
        spent=report.spent,
        stage=stage,
        left_out=report.left_out,
        skill_only_checks=report.skill_only_checks,
        rests_on_drafts=rests_on_drafts(report),
        warnings=tuple(each for each in report.warnings if each != report.stopped),
    )
    if not report.headline:
        return row
    main = report.headline[0]
    with_skill = report.arms[main.arm]
    without = report.arms[main.baseline]
    row = replace(
        row,
        these_cases="inconclusive",
        delta=main.delta,
        ci=main.ci,
        score=main.arm_score,
        baseline_score=main.baseline_score,
        tokens_added=_difference(with_skill.tokens, without.tokens),
        cost_added=_difference(with_skill.cost, without.cost),
    )
    if doubt := _doubt_of_the_run(report) or _doubt_of_the_limits(report, manifest, trials):
        return replace(row, action=doubt.action, reason=doubt.reason)
    since = report.since_last_run
    edit = since.overall if since and since.skill_changed else None
    advice = _on_harm(report) or _on_the_edit(edit) or _on_gain(report) or _on_no_gain(report)
    return replace(
        row,
        verdict=main.verdict,
        these_cases=main.these_cases,
        claim=_claim(main),
        since_last_edit=edit,
        action=advice.action,
        reason=advice.reason,
    )


def with_confirmation(row: SkillRow, fresh: Report, stage: str) -> SkillRow:
    """Let a "retire" stand only if the same comparison, on fresh trials, comes out the same."""
    row = replace(row, spent=add_costs(row.spent, fresh.spent), confirmation_stage=stage)
    if not fresh.headline:
        return awaiting_confirmation(row, fresh.stopped or "No case was scored in both arms.")
    again = fresh.headline[0]
    if row.firmest == "equivalent":
        holds = again.firmest == "equivalent"
    else:
        holds = again.delta < 0 and again.p_these_cases <= _TWO_SIDED_LEVEL
    change = f"{points(again.delta)} points"
    if holds and not _doubt_of_the_run(fresh):
        return replace(row, confirmed=True, reason=f"{row.reason} Fresh trials agree ({change}).")
    looked = "idle" if row.firmest == "equivalent" else "harmful"
    reason = (
        f"It looked {looked}, but fresh trials did not confirm that ({change}), so it may have "
        "been luck."
    )
    return replace(
        row,
        verdict="inconclusive",
        these_cases="inconclusive",
        claim=None,
        confirmed=False,
        action="add cases",
        reason=reason,
    )


def awaiting_confirmation(row: SkillRow, stopped: str) -> SkillRow:
    reason = f"{row.reason} Fresh trials have yet to confirm that. {stopped}"
    return replace(row, action="rerun", complete=False, reason=reason)


def _difference(value: float | None, baseline: float | None) -> float | None:
    if value is None or baseline is None:
        return None
    return value - baseline


def _claim(main: Comparison) -> Claim | None:
    if main.is_clear_only_here:
        return "on these cases"
    return None if main.verdict == "inconclusive" else "in general"


def _doubt_of_the_run(report: Report) -> _Advice | None:
    """Find a reason why the scores measure something other than the skill's content."""
    if report.has_lenient_judge:
        return _Advice("rerun", "The judge passes wrong answers. Name another --judge-model.")
    if any(warning.kind in UNEQUAL_DATA for warning in report.warnings):
        return _Advice("rerun", "The arms may have seen different data on an MCP server.")
    if arms_with_broken_answers(report):
        return _on_broken_answers(report)
    if report.headline[0].held_back_by == "unscored":
        return _Advice("rerun", "Some trials are unscored, and they could change the verdict.")
    tools = report.arms[SKILL_ARM].tools
    if tools and tools.broken:
        return _Advice("fix", "The model kept trying the skill's tools or files, and none worked.")
    if doubt := doubt_of(report):
        return _Advice("rerun", f"{doubt.cause} {doubt.fix}")
    is_seldom_loaded = tools is not None and tools.needs_loading and tools.fired < _LEAST_LOADED
    if tools and is_seldom_loaded and report.headline[0].firmest != "better":
        reason = (
            f"The model loaded it in {percent(tools.fired)} of the trials, so its content was "
            "hardly tested. `skilleval trigger --improve` looks for a better description."
        )
        return _Advice("fix", reason)
    return None


def _doubt_of_the_limits(
    report: Report, manifest: Manifest, trials: Sequence[Trial]
) -> _Advice | None:
    """Tell whether most of a clear difference comes from answers that were cut off or missing."""
    main = report.headline[0]
    pair = (main.arm, main.baseline)
    spoilt = {
        (trial.case, trial.repeat)
        for trial in trials
        if trial.arm in pair and _FLAGS_OF_LIMITS.intersection(trial.flags)
    }
    if not spoilt or main.firmest not in ("better", "worse"):
        return None
    whole = [trial for trial in trials if (trial.case, trial.repeat) not in spoilt]
    differences = scores_of(manifest, whole).paired(*pair).differences
    share_left = differences.mean() / main.delta if len(differences) else 0
    return _on_broken_answers(report) if share_left < _LEAST_SHARE_LEFT else None


def _on_broken_answers(report: Report) -> _Advice:
    """Give the cause. Only a prompt that the skill alone makes too long is the skill's fault."""
    causes = " ".join(str(diagnosis) for diagnosis in flagged_answers(report.arms))
    overflowed = [name for name, arm in report.arms.items() if "context_overflow" in arm.flags]
    action: Action = "fix" if overflowed == [SKILL_ARM] else "rerun"
    return _Advice(action, f"Its result rests on answers that are {how_broken(report)}. {causes}")


def _scope(row: Comparison) -> str:
    return " on these cases" if row.is_clear_only_here else ""


def _too_few_cases(report: Report) -> str | None:
    """Return a clause on a suite so small that no result on it could hold in general."""
    if report.units >= fewest_for_significance(_ALPHA):
        return None
    return f"{count(report.units, 'case')} cannot speak for others"


def _on_harm(report: Report) -> _Advice | None:
    main, *others = report.headline
    if main.firmest == "worse":
        reason = f"It lowers the score by {points(main.delta, sign=False)} points{_scope(main)}"
        if helped := places(report, "better"):
            return _Advice("fix", f"{reason}, though it helps {helped}.")
        if too_few := _too_few_cases(report):
            return _Advice("fix", f"{reason}, though {too_few}.")
        return _Advice("retire", f"{reason}.")
    if harmed := places(report, "worse"):
        return _Advice("fix", f"It does harm {harmed}.")
    for row in others:
        if row.firmest == "worse":
            return _Advice("fix", f"It does worse than {arm_in_words(row.baseline)}{_scope(row)}.")
    return None


def _on_the_edit(edit: Comparison | None) -> _Advice | None:
    if edit is None or edit.firmest != "worse":
        return None
    drop = points(edit.delta, sign=False)
    return _Advice("fix", f"Its last edit lowered the score by {drop} points{_scope(edit)}.")


def _on_gain(report: Report) -> _Advice | None:
    main, *others = report.headline
    if main.firmest != "better":
        return None
    reason = f"It gains {points(main.delta, sign=False)} points{_scope(main)}"
    if unbeaten := [arm_in_words(row.baseline) for row in others if row.firmest != "better"]:
        return _Advice("add cases", f"{reason}, but {listing(unbeaten)} may do just as well.")
    if too_few := _too_few_cases(report):
        return _Advice("add cases", f"{reason}, but {too_few}.")
    strata, _ = split(report, report.pairs[0])
    if fallen := [row.stratum for row in strata if row.delta < -STRATUM_DROP]:
        doubt = f"it fell on the {listing(fallen)} cases, which are too few to be sure"
        return _Advice("add cases", f"{reason}, but {doubt}.")
    warnings = {warning.kind for warning in report.warnings}
    if "leaked_inputs" in warnings:
        return _Advice("add cases", f"{reason}, but some cases stand in the skill's own examples.")
    if rests_on_drafts(report):
        doubt = "that rests on drafted cases, which favour it and which nobody has reviewed"
        return _Advice("add cases", f"{reason}, but {doubt}.")
    if main.is_clear_only_here and "shared_grades" in warnings:
        return _Advice("add cases", f"{reason}, but that rests on few grades of the judge.")
    return _Advice("keep", f"{reason}.")


def _on_no_gain(report: Report) -> _Advice:
    main = report.headline[0]
    if any(warning.kind == "skill_in_files" for warning in report.warnings):
        reason = "The baseline got the skill too. Take it out of the files of the cases."
        return _Advice("rerun", reason)
    if main.arm_score == main.baseline_score == 1:
        return _Advice("add cases", "Every case passes without it, so it needs harder ones.")
    if main.arm_score == main.baseline_score == 0:
        return _Advice(
            "add cases", "Every case fails with it and without. Check that they are fair."
        )
    reason = f"It changes the score by at most {points(report.margin, sign=False)} points"
    if helped := places(report, "better"):
        return _Advice("add cases", f"It helps {helped}, but no gain overall is shown.")
    if main.verdict == "equivalent":
        return _Advice("retire", f"{reason}.")
    if main.firmest == "equivalent":
        return _Advice("add cases", f"{reason} on these cases. Add those that it was written for.")
    reason = "The difference may be luck."
    if main.cases_needed and main.cases_needed <= _MOST_CASES_ADVISED:
        reason += f" About {main.cases_needed:,} cases would settle it, if it stays this size."
    return _Advice("add cases", reason)
