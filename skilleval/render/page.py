"""Lay out a report."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from skilleval.analysis.report import Comparison, Move, Report
from skilleval.core.text import count, shorten
from skilleval.render import answers
from skilleval.render.blocks import Answer, Block, Forest, Grid, Note, Title, estimate
from skilleval.render.figures import dollars, duration, percent, points, tokens

_CHECKS_SHOWN = 8
_HELD_BACK = {
    "correction": "* The interval leaves out 0, but not after correcting for the number of tests.",
    "unscored": "* The unscored trials, at their worst, could overturn this row's verdict.",
}


def page(report: Report) -> list[Block]:
    body = _comparison(report) if report.complete and report.headline else _incomplete(report)
    warnings = [Note(text, warning=True) for text in report.warnings if text != report.stopped]
    return [title(report), *body, *warnings, *footer(report)]


def title(report: Report) -> Title:
    size = count(report.cases, "case")
    if report.units != report.cases:
        size += f" ({report.units:,} with each group as one)"
    suite = report.suite.name + (f" v{report.suite.version}" if report.suite.version else "")
    parts = [f"{report.skill.name} on {suite}" if report.skill else suite]
    parts += [report.controls.model] if report.controls else []
    return Title(", ".join([*parts, f"{size} x {count(report.repeats, 'repeat')}"]))


def _incomplete(report: Report) -> Iterator[Block]:
    again = "Finished calls are cached: the same command goes on from here."
    text = report.stopped or "No case was scored in both arms."
    yield Answer("No verdict.", f"{text} {again}" if report.controls else text, "bad")
    rows = [[name, str(arm.trials), str(arm.unscored)] for name, arm in report.arms.items()]
    yield Grid(["arm", "trials done", "unscored"], rows)


def _comparison(report: Report) -> Iterator[Block]:
    strata, metrics = answers.parts(report)
    against = Forest("against", [estimate(row.baseline, row) for row in report.headline])
    if report.small:
        yield answers.helps_on_these_cases(report)
        yield from checks(report)
        yield answers.helps_in_general(report)
    else:
        yield answers.helps(report)
    yield against
    yield answers.where(report)
    # A small suite's parts are too small to draw, unless one of them has a verdict.
    if report.small and all(row.verdict == "inconclusive" for row in strata + metrics):
        strata, metrics = [], []
    if strata:
        yield Forest("stratum", [estimate(f"{row.stratum} ({row.cases})", row) for row in strata])
    if metrics:
        yield Forest("metric", [estimate(f"{row.metric} ({row.cases})", row) for row in metrics])
    yield from held_back([*report.headline, *strata, *metrics])
    yield from moves(report)
    yield answers.worth(report)
    yield costs(report)
    yield from noise(report)
    yield answers.next_step(report)


def held_back(rows: Sequence[Comparison]) -> Iterator[Note]:
    for reason, text in _HELD_BACK.items():
        if any(row.held_back_by == reason for row in rows):
            yield Note(text)


def checks(report: Report) -> Iterator[Block]:
    shown = report.checks[:_CHECKS_SHOWN]
    rows = [
        [
            f"{check.case} {check.metric}",
            *("{}/{}".format(*check.passes[arm]) for arm in report.arms),
            check.status,
        ]
        for check in shown
    ]
    yield Grid(["check", *report.arms, f"against {report.pairs[0][1]}"], rows)
    if len(shown) < len(report.checks):
        totals = Counter(check.status for check in report.checks)
        tally = ", ".join(f"{status} {number}" for status, number in totals.items())
        yield Note(f"Of all {len(report.checks)} checks: {tally}.")


def _change(move: Move) -> float:
    return move.arm_score - move.baseline_score


def moves(report: Report) -> Iterator[Note]:
    sides = []
    for word, sign in (("up", 1), ("down", -1)):
        moved = [move for move in report.moved if sign * _change(move) > 0][:3]
        if moved:
            cases = ", ".join(f"{shorten(m.case, 24)} {points(_change(m))}" for m in moved)
            sides.append(f"{word} {cases}")
    if sides:
        yield Note(f"Moved most: {'; '.join(sides)}.")


def costs(report: Report) -> Grid:
    rows = [
        [
            name,
            percent(arm.score)
            + (f" ±{points(arm.spread.half_range, False)}" if arm.spread else ""),
            tokens(arm.input_tokens),
            tokens(arm.output_tokens),
            dollars(arm.cost and 1000 * arm.cost),
            duration(arm.latency),
            percent(arm.context_share),
            duration(arm.age) if arm.cached else "new" if report.controls else "-",
        ]
        for name, arm in report.arms.items()
    ]
    header = ["arm", "score", "tokens in", "out", "cost/1,000", "latency", "context", "age"]
    return Grid(header, rows)


def noise(report: Report) -> Iterator[Note]:
    for each in report.noise[:1]:
        text = "± is half the range over repeats."
        if total := each.between_cases + each.within_cases:
            text += f" Variance: {each.between_cases / total:.0%} between cases, "
            text += f"{each.within_cases / total:.0%} within."
        over = "over" if each.rule_of_thumb else "not over"
        yield Note(f"{text} Cross-check: the gain is {over} twice the ± of {each.baseline}.")


def footer(report: Report) -> Iterator[Note]:
    if report.controls is None:
        return
    if report.confirmation:
        again = f", for time number {report.confirmation}" if report.confirmation > 1 else ""
        yield Note(f"Every arm ran on fresh seeds{again}.")
    elif report.versions_tried > 1:
        yield Note(
            f"{report.versions_tried} versions were tried on this suite and its cached baselines; "
            "--confirm reruns all arms."
        )
    calls = [f"{count(report.calls.made, 'call')} made", f"{report.calls.cached:,} cached"]
    calls += [count(report.calls.retries, "retry", "retries")] if report.calls.retries else []
    spent = "spend unknown" if report.spent is None else f"{dollars(report.spent)} spent"
    yield Note(f"This run: {', '.join(calls)}, {spent}, {duration(report.seconds)}.")
    if report.run and report.moved:
        case = min(report.moved, key=lambda move: (_change(move) > 0, -abs(_change(move)))).case
        words = ["--"] * case.startswith("-") + [report.run, case]
        yield Note(f"Read a case: skilleval show {shlex.join(words)}")
    elif report.run:
        yield Note(f"Saved in {report.run}")
