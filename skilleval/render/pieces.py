"""Build the blocks that several pages share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skilleval.analysis.report import ArmSummary, Comparison, Move, Report, ToolSummary
from skilleval.core.text import listing, points, shorten
from skilleval.core.trials import SKILL_ARM
from skilleval.render.blocks import Answer, Block, CostGrid, Forest, Grid, Note, estimate
from skilleval.render.figures import PRICED_TRIALS, chance, dollars, duration, percent, tokens

_CHECKS_SHOWN = 8
_MOVES_SHOWN = 3
_FILES_NAMED = 2
_LONGEST_CASE_ID = 44
_HELD_BACK = {
    "correction": "* Alone this change would count, but as one of several it could be luck.",
    "unscored": "* Some trials were unscored or cut off, and could change this row's verdict.",
    "few_cases": "* The cases agree, but so few could all miss a rare one that goes the other way.",
    "one_kind_of_case": "* A verdict needs cases that call for the skill, and cases that do not.",
    "loss_on_one_kind": "* It did worse on one kind of query, and no other gain makes up for that.",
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
            yield _by_stratum(f"kind of case{suffix}", strata)
        if metrics:
            estimates = [estimate(f"{row.metric} ({row.cases})", row) for row in metrics]
            yield Forest(f"metric{suffix}", estimates)
        drawn += strata + metrics
    if report.slices:
        yield _by_stratum("cases", report.slices)
    yield from held_back([*drawn, *report.slices])
    yield from _all_assertions(report)


def differences(forest: Forest, full: bool) -> Forest | Grid:
    """Return a forest plot for a full page, and for a short one its table without the intervals."""
    if full:
        return forest
    rows = [
        [each.label, each.detail, points(each.row.delta), each.verdict] for each in forest.estimates
    ]
    return Grid([forest.heading, forest.detail, "change", "verdict"], rows)


def slices_that_differ(report: Report) -> Iterator[Note]:
    """Name the tags whose cases got worse, and set drafted cases apart from the others."""
    for row in report.slices:
        if row.firmest == "worse":
            scope = " (these cases only)" if row.is_clear_only_here else ""
            yield Note(
                f"On the cases marked {row.stratum}, the score fell from "
                f"{percent(row.baseline_score)} to {percent(row.arm_score)}{scope}.",
                "Note:",
            )
    changes = {row.stratum: points(row.delta) for row in report.slices}
    if "drafted" in changes and "not drafted" in changes:
        yield Note(
            f"The score changed by {changes['drafted']} points on the cases that a model drafted, "
            f"and by {changes['not drafted']} on the others."
        )


def luck(row: Comparison) -> Note:
    """Give a comparison's p-value on these cases, and say what it means."""
    return Note(
        f"On these cases, the change against {row.baseline} has {chance(row.p_these_cases)}. That "
        "is how often luck alone gives a change so large, where 0.05 means 1 run in 20."
    )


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


def _skills_tools(report: Report) -> ToolSummary | None:
    return report.arms[SKILL_ARM].tools if SKILL_ARM in report.arms else None


def parts_left_out(report: Report) -> str:
    return f"No trial had {listing(report.parts_left_out, _FILES_NAMED, last='or')}."


def seldom_loaded(report: Report) -> Iterator[Note]:
    """Say if the model went without the skill in some trials, since that dilutes any effect."""
    tools = _skills_tools(report)
    if tools and tools.needs_loading and tools.fired < 1:
        what = "a part of the plugin" if report.subject == "plugin" else "the skill"
        yield Note(
            f"The model chose to load {what}, or to call its tool, in {percent(tools.fired)} of "
            "its trials. The score counts the other trials too.",
            "Note:",
        )


def unread_files(report: Report) -> Iterator[Note]:
    tools = _skills_tools(report)
    files = tools.files_read if tools else {}
    if unread := [path for path, trials in files.items() if not trials]:
        names = listing(unread, _FILES_NAMED)
        yield Note(f"These files were never read, so they are untested: {names}.", "Note:")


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
    columns = ["arm", "loaded", "calls", "failed", "repaired", "loops", "false claims"]
    has_unmatched = any(tools.unmatched for tools in arms.values())
    if has_unmatched:
        columns.append("unmatched")
    rows = []
    for name, tools in arms.items():
        counts = [tools.calls, tools.failures, tools.repaired, tools.loops, tools.false_claims]
        if has_unmatched:
            counts.append(tools.unmatched)
        rows.append([name, percent(tools.fired), *map(str, counts)])
    yield Grid(columns, rows)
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
        rows.append([f"{check.case}: {check.metric}", *cells, check.status])
    _, baseline = report.pairs[0]
    yield Grid(["check", *report.arms, f"against {baseline}"], rows)
    if len(report.checks) > _CHECKS_SHOWN:
        totals = Counter(check.status for check in report.checks)
        tally = ", ".join(f"{status} {number}" for status, number in totals.items())
        yield Note(f"Of all {len(report.checks)} checks: {tally}.")


def moves(report: Report) -> Iterator[Note]:
    """Name the cases whose scores rose and fell most. Where the whole fell, the falls lead."""
    gains = [move for move in report.moved if move.change > 0]
    losses = [move for move in report.moved if move.change < 0]
    sentences = []
    if gains:
        sentences.append(f"The score rose most on {_cases_in_words(gains)}.")
    if losses:
        sentences.append(f"The score fell most on {_cases_in_words(losses)}.")
    if report.headline and report.headline[0].delta < 0:
        sentences.reverse()
    if sentences:
        yield Note(" ".join(sentences))


def _cases_in_words(moved: Sequence[Move]) -> str:
    cases = [_move_in_words(move) for move in moved[:_MOVES_SHOWN]]
    noun = "case" if len(cases) == 1 else "cases"
    return f"{noun} {listing(cases)}"


def _move_in_words(move: Move) -> str:
    scores = f"{percent(move.baseline_score)} to {percent(move.arm_score)}"
    if move.case_name in ("", move.case):
        return f"{shorten(move.case, _LONGEST_CASE_ID)} ({scores})"
    return f"{move.case_name} from {scores}"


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
    sentences = ["± shows how far an arm's score moved up or down from one repeat to the next."]
    if first.rule_of_thumb:
        sentences.append(
            f"The gain is larger than the gap between any two repeats of {first.baseline}."
        )
    else:
        sentences.append(f"Any gain is within the gap between two repeats of {first.baseline}.")
    total = first.between_cases + first.within_cases
    if total:
        sentences.append(
            f"Where the change is uneven, {first.within_cases / total:.0%} of that is because the "
            f"same case scores differently each time, and {first.between_cases / total:.0%} "
            "because the cases differ. More repeats even out only the first."
        )
    yield Note(" ".join(sentences))
