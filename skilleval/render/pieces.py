"""Blocks that several pages share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skilleval.analysis.report import Comparison, Report
from skilleval.core.text import listing, points, shorten
from skilleval.render.blocks import Answer, Block, Forest, Grid, Note, estimate
from skilleval.render.figures import dollars, duration, percent, tokens

_CHECKS_SHOWN = 8
_HELD_BACK = {
    "correction": "* The interval leaves out 0, but not after correcting for the number of tests.",
    "unscored": "* Unscored or cut-off trials, at their worst, could overturn this row's verdict.",
}


def split(report: Report, pair: tuple[str, str]) -> tuple[list[Comparison], list[Comparison]]:
    """A pair's rows by stratum, and by metric. A lone one only repeats the headline."""
    rows = [row for row in report.comparisons if (row.arm, row.baseline) == pair]
    strata = [row for row in rows if row.stratum != "all"]
    metrics = [row for row in rows if row.metric != "score"]
    return (strata if len(strata) > 1 else []), (metrics if len(metrics) > 1 else [])


def breakdown(report: Report, full: bool) -> Iterator[Block]:
    """Of the first pair, or with `full` of every pair."""
    drawn = report.headline
    for pair in report.pairs if full else report.pairs[:1]:
        strata, metrics = split(report, pair)
        # A small suite's parts are too small to draw, unless one of them has a verdict.
        if report.small and not full and all(r.verdict == "inconclusive" for r in strata + metrics):
            continue
        of = f": {pair[0]} against {pair[1]}" if full else ""
        if strata:
            yield Forest(f"stratum{of}", [estimate(f"{r.stratum} ({r.cases})", r) for r in strata])
        if metrics:
            yield Forest(f"metric{of}", [estimate(f"{r.metric} ({r.cases})", r) for r in metrics])
        drawn += strata + metrics
    if report.slices:
        yield Forest("cases", [estimate(f"{r.stratum} ({r.cases})", r) for r in report.slices])
    yield from held_back([*drawn, *report.slices])
    if passing := [
        f"{n} {percent(a.all_pass)}" for n, a in report.arms.items() if a.all_pass is not None
    ]:
        yield Note(f"Cases that pass every assertion: {', '.join(passing)}.")


def tool_use(report: Report) -> Iterator[Block]:
    arms = {name: arm.tools for name, arm in report.arms.items() if arm.tools}
    if not arms:
        return
    yield Answer("Tools:", "What the arms did. Firing is no part of the score.")
    rows = [
        [
            name,
            percent(t.fired),
            *map(str, (t.calls, t.failures, t.repaired, t.loops, t.false_claims)),
        ]
        for name, t in arms.items()
    ]
    yield Grid(["arm", "fired", "calls", "failed", "repaired", "loops", "false claims"], rows)
    files = arms["skill"].files_read if "skill" in arms else {}
    if read := [f"{path} ({trials})" for path, trials in files.items() if trials]:
        yield Note(f"Files read, by trials: {listing(read)}.")
    if unread := [path for path, trials in files.items() if not trials]:
        yield Note(f"Never read, and so untested: {listing(unread)}.")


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


def moves(report: Report) -> Iterator[Note]:
    sides = []
    for word, sign in (("up", 1), ("down", -1)):
        moved = [move for move in report.moved if sign * move.change > 0][:3]
        if moved:
            cases = ", ".join(f"{shorten(m.case, 44)} {points(m.change)}" for m in moved)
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
