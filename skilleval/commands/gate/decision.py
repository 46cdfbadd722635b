"""Decide whether a gate passes, fails or is inconclusive."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from skilleval.analysis import left_waiting
from skilleval.analysis.report import STRATUM_DROP, Report, ToolSummary
from skilleval.analysis.scores import Scores
from skilleval.analysis.servers import UNEQUAL_DATA
from skilleval.analysis.unmatched import ADD_RESPONSES, could_hide_a_drop
from skilleval.commands.gate.limits import Finding, Floor, Limit
from skilleval.commands.gate.overall import before_and_now, overall_change
from skilleval.commands.gate.recheck import Recheck
from skilleval.commands.gate.result import Gate
from skilleval.core.case_names import case_name
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.core.text import count, listing, points
from skilleval.stats.signflip import TINY

_CASES_NAMED = 5


class GateRules(Struct, frozen=True):
    against: str
    strict: bool = False
    # What changed reaches the model only if it loads the skill or calls its tool.
    must_fire: bool = False
    limits: tuple[Limit, ...] = ()
    floors: tuple[Floor, ...] = ()
    # What the run cannot test. Each blocks a pass.
    untested: tuple[str, ...] = ()
    # Files of the skill that changed, as skill/path. One that no trial read blocks a pass.
    changed_files: tuple[str, ...] = ()
    # The parts of a plugin that changed. One that no trial used blocks a pass.
    changed_parts: tuple[Skill, ...] = ()
    # From other stages.
    findings: tuple[Finding, ...] = ()


def decide(
    report: Report, scores: Scores, question: Question, rules: GateRules, recheck: Recheck
) -> Gate:
    overall = overall_change(report, scores, question.alpha)
    gate = Gate("inconclusive", rules.against, (), strict=rules.strict, claim=overall.claim)
    gate = replace(gate, drop_ruled_out=overall.drop_ruled_out)
    main = report.headline[0]
    findings: list[Finding] = [
        overall.finding,
        *_strata(report, scores),
        *_regressions(recheck),
        *_critical(scores, recheck.fresh, question),
        *(each.check(report.arms[main.arm], report.arms[main.baseline]) for each in rules.limits),
        *(each.check(scores, main.arm) for each in rules.floors),
    ]
    findings += [("blocks", text) for text in rules.untested]
    findings += rules.findings
    findings += [("blocks", text) for text in _without_evidence(report, rules)]
    fails = tuple(text for state, text in findings if state == "fails")
    blocks = tuple(text for state, text in findings if state == "blocks")
    held = tuple(text for state, text in findings if state == "held")
    gate = replace(gate, held=held, suspects=tuple(recheck.suspects), rechecked=len(recheck.cases))
    if fails and overall.finding[0] != "fails":
        gate = replace(gate, claim="on this suite")
    if fails:
        return replace(gate, status="fail", reasons=fails)
    if not blocks:
        return replace(gate, status="pass", reasons=held[:1], held=held[1:])
    return replace(gate, reasons=blocks)


def _without_evidence(report: Report, rules: GateRules) -> Iterator[str]:
    """Yield each reason why these trials could not have shown a drop."""
    main = report.headline[0]
    if report.has_lenient_judge:
        yield "`check --prove` found the judge too lenient, so it could hide a drop."
    if any(warning.kind in UNEQUAL_DATA for warning in report.warnings):
        yield "The versions may have seen different data on an MCP server, which could hide a drop."
    if main.arm_score == main.baseline_score == 0:
        yield "Both versions score 0 on every case, so no drop could show."
    elif main.arm_score <= main.baseline_score <= report.margin:
        yield f"The old version scores only {main.baseline_score:.0%}, so no drop could show."
    arms = [arm.tools for arm in report.arms.values() if arm.tools]
    read = {path for tools in arms for path, trials in tools.files_read.items() if trials}
    if unread := [path for path in rules.changed_files if path not in read]:
        yield f"No trial read what changed in {listing(unread)}."
    if could_hide_a_drop(report, main.arm, main.baseline):
        yield f"Calls that matched no mocked response could hide a drop. {ADD_RESPONSES}"
    if left_waiting.could_hide_a_drop(report, main.arm, main.baseline):
        text = "The simulated user left the old version's questions unanswered"
        yield f"{text}, which could hide a drop. {left_waiting.MEND_THE_USER}"
    if arms and all(tools.broken for tools in arms):
        yield (
            f"The {report.noun}'s files or tools never worked in these trials, so it was not "
            "tested whole."
        )
    elif rules.must_fire and not any(map(_was_used, arms)):
        yield "No trial loaded the skill or called its tool."


def _was_used(tools: ToolSummary) -> bool:
    every_call_failed = tools.calls > 0 and tools.failures == tools.calls
    return tools.fired > 0 and not every_call_failed


def _strata(report: Report, scores: Scores) -> Iterator[Finding]:
    if len(scores.strata) < 2:
        return
    rows = {row.stratum: row for row in report.comparisons if row.stratum != "all"}
    fine = []
    for stratum in scores.strata:
        cases = [case for case in scores.cases if case.stratum == stratum]
        worst = scores.paired(*report.pairs[0], "score", cases, fill=0.0).differences.mean()
        row = rows.get(stratum)
        if row and row.fell():
            text = f"It is worse on the {stratum} cases, by more than luck explains"
            yield "fails", f"{text} ({before_and_now(row)})."
        elif row and row.delta < -STRATUM_DROP - TINY:
            text = f"The score on the {count(row.cases, f'{stratum} case')} fell"
            yield "blocks", f"{text} ({before_and_now(row)}), which may or may not be luck."
        elif worst < -STRATUM_DROP - TINY:
            text = (
                f"Trials that have no score or were cut off could hide a drop on {stratum} cases."
            )
            yield "blocks", text
        else:
            fine.append(stratum)
    if fine:
        drop = points(STRATUM_DROP, sign=False)
        text = f"The score on {listing(fine)} cases did not clearly fall"
        yield "held", f"{text}, and none of these kinds lost over {drop} points."


def _regressions(recheck: Recheck) -> Iterator[Finding]:
    confirmed = {suspect.case for suspect in recheck.suspects if suspect.confirmed}
    if confirmed:
        broken = [case for case in recheck.cases if case.id in confirmed]
        broken.sort(key=lambda case: not case.critical)
        names = [f"{case_name(c)} (critical)" if c.critical else case_name(c) for c in broken]
        text = f"It breaks {count(len(names), 'case')}: {listing(names, _CASES_NAMED)}."
        if recheck.fresh:
            text += " The gate ran the failing checks again to make sure that this is not luck."
        yield "fails", text
    elif recheck.unchecked:
        unchecked = _names([case for case in recheck.cases if case.id in recheck.unchecked])
        yield (
            "blocks",
            f"A check of {unchecked} may have broken, and --max-trials left no room to run it "
            "again.",
        )
    elif recheck.cases:
        kind = "critical case" if all(case.critical for case in recheck.cases) else "case"
        text = f"No check of {count(len(recheck.cases), kind)} went from passing to failing"
        if recheck.suspects:
            suspects = count(len(recheck.suspects), "check")
            text = f"{suspects} seemed to break, but did not clearly do so when run again"
        yield "held", f"{text}."


def _critical(scores: Scores, fresh: Scores | None, question: Question) -> Iterator[Finding]:
    """Block a pass where a critical case could not be judged in full."""
    runs = [scores, fresh] if fresh else [scores]
    critical = [case for case in scores.cases if case.critical]
    unscored = [
        case for case in critical if any(_has_unscored(run, case.id, question) for run in runs)
    ]
    if unchecked := [case for case in critical if case.unchecked]:
        yield "blocks", f"A critical case has a check that cannot be run: {_names(unchecked)}."
    if unscored:
        yield "blocks", f"A critical case has unscored trials: {_names(unscored)}."
    blank = {case for case, _ in scores.blank_pairs(*question.pairs[0])}
    if cut_off := [case for case in critical if case.id in blank]:
        names = _names(cut_off)
        yield "blocks", f"Neither version gave a whole answer to a critical case: {names}."
    new, _ = question.pairs[0]
    if stuck := [case for case in critical if scores.always_ended_unmatched(new, case.id)]:
        text = f"A critical case ended on a call that matched no mocked response: {_names(stuck)}."
        yield "blocks", f"{text} {ADD_RESPONSES}"


def _names(cases: Sequence[Case]) -> str:
    return listing([case_name(case) for case in cases], _CASES_NAMED)


def _has_unscored(scores: Scores, case: str, question: Question) -> bool:
    for arm in question.pairs[0]:
        for metric in ("score", *scores.metrics):
            if None in scores.of(arm, metric).get(case, {}).values():
                return True
    return False
