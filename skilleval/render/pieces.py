"""Build the blocks that several pages share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skilleval.analysis.report import ArmSummary, Comparison, Report
from skilleval.core.text import listing, points, shorten
from skilleval.core.trials import SKILL_ARM
from skilleval.render.blocks import Answer, Block, CostGrid, Forest, Grid, Note, estimate
from skilleval.render.figures import PRICED_TRIALS, dollars, duration, percent, tokens

_CHECKS_SHOWN = 8
_MOVES_SHOWN = 3
_LONGEST_CASE_ID = 44
_HELD_BACK = {
    "correction": "* The interval leaves out 0, but among several comparisons that could be luck.",
    "unscored": "* Some trials were unscored or cut off, and could change this row's verdict.",
    "few_cases": "* The cases agree, but so few could all miss a rare one that goes the other way.",
}


def split(report: Report, pair: tuple[str, str]) -> tuple[list[Comparison], list[Comparison]]:
    """Return a pair's rows by stratum, and its rows by metric."""
    rows = [row for row in report.comparisons if (row.arm, row.baseline) == pair]
    strata = [row for row in rows if row.stratum != "all"]
    metrics = [row for row in rows if row.metric != "score"]
    # A lone stratum or metric only repeats the headline.
    if len(strata) == 1:
        strata = []
    if len(metrics) == 1:
        metrics = []
    return strata, metrics


def breakdown(report: Report, full: bool) -> Iterator[Block]:
    """Draw the strata, metrics and tags of the first pair, or with `full` of every pair."""
    drawn = list(report.headline)
    pairs = report.pairs if full else report.pairs[:1]
    for arm, baseline in pairs:
        strata, metrics = split(report, (arm, baseline))
        has_verdict = any(row.verdict != "inconclusive" for row in strata + metrics)
        # A small suite's parts are too small to draw, unless one of them has a verdict.
        if report.small and not full and not has_verdict:
            continue
        suffix = f": {arm} against {baseline}" if full else ""
        if strata:
            yield _by_stratum(f"stratum{suffix}", strata)
        if metrics:
            estimates = [estimate(f"{row.metric} ({row.cases})", row) for row in metrics]
            yield Forest(f"metric{suffix}", estimates)
        drawn += strata + metrics
    if report.slices:
        yield _by_stratum("cases", report.slices)
    yield from held_back([*drawn, *report.slices])
    yield from _all_assertions(report)


def _by_stratum(heading: str, rows: Sequence[Comparison]) -> Forest:
    return Forest(heading, [estimate(f"{row.stratum} ({row.cases})", row) for row in rows])


def _all_assertions(report: Report) -> Iterator[Note]:
    shares = [
        f"{name} {percent(arm.all_pass)}"
        for name, arm in report.arms.items()
        if arm.all_pass is not None
    ]
    if shares:
        yield Note(f"Cases that pass every assertion: {', '.join(shares)}.")


def tool_use(report: Report) -> Iterator[Block]:
    """Count each arm's tool calls, and list the skill's files that were read or not."""
    arms = {name: arm.tools for name, arm in report.arms.items() if arm.tools}
    if not arms:
        return
    yield Answer(
        "Tools:",
        "This is how each arm used its tools. Whether the skill was loaded does not count toward "
        "the score.",
    )
    rows = []
    for name, tools in arms.items():
        counts = [tools.calls, tools.failures, tools.repaired, tools.loops, tools.false_claims]
        rows.append([name, percent(tools.fired), *map(str, counts)])
    yield Grid(["arm", "loaded", "calls", "failed", "repaired", "loops", "false claims"], rows)
    files = arms[SKILL_ARM].files_read if SKILL_ARM in arms else {}
    read = [f"{path} ({trials})" for path, trials in files.items() if trials]
    unread = [path for path, trials in files.items() if not trials]
    if read:
        yield Note(f"Files read, and in how many trials: {listing(read)}.")
    if unread:
        yield Note(f"These files were never read, so they are untested: {listing(unread)}.")


def held_back(rows: Sequence[Comparison]) -> Iterator[Note]:
    """Explain the stars beside these rows' verdicts."""
    for reason, text in _HELD_BACK.items():
        if any(row.held_back_by == reason for row in rows):
            yield Note(text)


def checks(report: Report) -> Iterator[Block]:
    """List the first checks, with how often each arm passed them."""
    rows = []
    for check in report.checks[:_CHECKS_SHOWN]:
        counts = [check.passes[arm] for arm in report.arms]
        cells = [f"{passed}/{scored}" for passed, scored in counts]
        rows.append([f"{check.case} {check.metric}", *cells, check.status])
    _, baseline = report.pairs[0]
    yield Grid(["check", *report.arms, f"against {baseline}"], rows)
    if len(report.checks) > _CHECKS_SHOWN:
        totals = Counter(check.status for check in report.checks)
        tally = ", ".join(f"{status} {number}" for status, number in totals.items())
        yield Note(f"Of all {len(report.checks)} checks: {tally}.")


def moves(report: Report) -> Iterator[Note]:
    """Name the cases whose scores rose most, and then those that fell most."""
    gains = [move for move in report.moved if move.change > 0]
    losses = [move for move in report.moved if move.change < 0]
    sides = []
    for side in (gains, losses):
        cases = [
            f"{shorten(move.case, _LONGEST_CASE_ID)} {points(move.change)}"
            for move in side[:_MOVES_SHOWN]
        ]
        if cases:
            sides.append(", ".join(cases))
    if sides:
        yield Note(f"Cases that moved most: {'; '.join(sides)}.")


def costs(report: Report) -> CostGrid:
    thinks = any(arm.reasoning_tokens for arm in report.arms.values())
    out = "out (reasoning)" if thinks else "out"
    header = ["arm", "score", "tokens in", out, "cost/1,000", "latency", "context", "age"]
    rows = []
    for name, arm in report.arms.items():
        score = percent(arm.score)
        if arm.spread:
            score += f" ±{points(arm.spread.half_range, sign=False)}"
        written = tokens(arm.output_tokens)
        if arm.reasoning_tokens:
            written += f" ({tokens(arm.reasoning_tokens)})"
        price = None if arm.cost is None else PRICED_TRIALS * arm.cost
        rows.append(
            [
                name,
                score,
                tokens(arm.input_tokens),
                written,
                dollars(price),
                duration(arm.latency),
                percent(arm.context_share),
                _age(arm, report),
            ]
        )
    return CostGrid(header, rows)


def _age(arm: ArmSummary, report: Report) -> str:
    if arm.cached:
        return duration(arm.age)
    # Trials that were imported from a table have no controls, and no known age.
    return "new" if report.controls else "-"


def noise(report: Report) -> Iterator[Note]:
    """Explain the ± in the table of costs, and say where the first pair's noise comes from."""
    if not report.noise:
        return
    first = report.noise[0]
    sentences = ["± is half the gap between an arm's best and worst repeat."]
    total = first.between_cases + first.within_cases
    if total:
        sentences.append(
            f"Of the variation in the gain, {first.between_cases / total:.0%} comes from "
            f"differences between cases, and {first.within_cases / total:.0%} from chance between "
            "repeats."
        )
    outcome = "this one is" if first.rule_of_thumb else "this one is not"
    sentences.append(
        f"As a rough check, a gain should be over twice the ± of {first.baseline}, and {outcome}."
    )
    yield Note(" ".join(sentences))
