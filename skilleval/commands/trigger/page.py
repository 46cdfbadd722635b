"""Lay out the page that says whether a skill is loaded when it should be."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skilleval.analysis.report import Comparison
from skilleval.commands.trigger.improve_page import improvement_blocks
from skilleval.commands.trigger.rates import NONE
from skilleval.commands.trigger.result import Improvement, Misrouted, Trigger, TriggerReport
from skilleval.commands.trigger.steps import improving, more_queries
from skilleval.core.text import listing, shorten
from skilleval.core.trials import SKILL_ARM
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Forest, Grid, estimate
from skilleval.render.comparison import clear_differences
from skilleval.render.figures import percent
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, plain_page
from skilleval.render.steps import Steps

# A screen has room for this much. A full page shows more.
_MISTAKES_SHOWN = 8
_SKILL_COLUMNS = 5
_SHORT_QUERY = 160
_LONG_QUERY = 1000


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, TriggerReport)
    if report.trigger is None:
        return plain_page(report, full)
    if report.improve:
        body = _improvement(report, report.improve, full)
    else:
        body = _body(report, report.trigger, full)
    return Page(framed(report, body, with_tools=False, full=full), [suite_of(report)])


def _improvement(report: TriggerReport, found: Improvement, full: bool) -> Iterator[Block]:
    yield from improvement_blocks(report, found, full)
    if found.outcome == "gain":
        left = report.triggers[report.headline[0].arm].wrong
        yield from _mistakes("What still goes wrong with the new wording?", left, full)
    else:
        mistakes = report.triggers[SKILL_ARM].wrong
        yield from _mistakes("Which held-out queries does the original get wrong?", mistakes, full)
    if full:
        yield from _other_arms(report, full)


def _body(report: TriggerReport, rates: Trigger, full: bool) -> Iterator[Block]:
    wanted = _how_often(rates.recall, rates.recall_ci, "call for it")
    unwanted = _how_often(
        rates.false_trigger_rate, rates.false_trigger_rate_ci, "should leave it alone"
    )
    yield Answer("Is it loaded when it should be?", f"{wanted} {unwanted}")
    winner = _winner(report)
    yield _adopt(report, winner) if winner else _next_step(report, rates)
    yield from _other_arms(report, full)
    yield from _confusion(rates.confusion, full)
    if winner:
        left = report.triggers[winner.arm].wrong
        yield from _mistakes(f"What still goes wrong with {winner.arm}?", left, full)
    else:
        yield from _mistakes("What went wrong?", rates.wrong, full)
    if full:
        yield Answer(
            "How sure is that?",
            "Recall is how often it was loaded when needed, and precision is how often loading it "
            "was right. On other such cases, each rate probably lies in the range in brackets.",
        )
        yield _rates_table(report.triggers)


def _how_often(rate: float | None, interval: tuple[float, float] | None, which_cases: str) -> str:
    if rate is None or interval is None:
        return f"The suite has no cases that {which_cases}."
    low, high = interval
    return (
        f"It is loaded on {percent(rate)} of the cases that {which_cases} (on others like them, "
        f"probably {low:.0%} to {high:.0%})."
    )


def _rates_table(arms: Mapping[str, Trigger]) -> Grid:
    rows = [
        [
            name,
            _rate(rates.recall, rates.recall_ci),
            _rate(rates.precision, rates.precision_ci),
            _rate(rates.false_trigger_rate, rates.false_trigger_rate_ci),
        ]
        for name, rates in arms.items()
    ]
    return Grid(["arm", "recall", "precision", "false triggers"], rows)


def _rate(value: float | None, interval: tuple[float, float] | None) -> str:
    if interval is None:
        return "-"
    low, high = interval
    return f"{percent(value)} ({100 * low:.0f} to {100 * high:.0f})"


def _other_arms(report: TriggerReport, full: bool) -> Iterator[Block]:
    if not report.headline:
        return
    yield Answer(
        "Which arms differ?",
        f"{clear_differences(report)} The score is the share of cases in which the model chose "
        "rightly what to load:",
    )
    estimates = [estimate(f"{row.arm} vs {row.baseline}", row) for row in report.headline]
    yield pieces.differences(Forest("arm", estimates), full)
    yield from pieces.held_back(report.headline)


def _confusion(confusion: Mapping[str, Mapping[str, int]], full: bool) -> Iterator[Block]:
    """Show which skills are mistaken for which, where there are several."""
    loaded = sorted({name for counts in confusion.values() for name in counts})
    skills = {*confusion, *loaded} - {NONE}
    if len(skills) <= 1:
        return
    yield Answer(
        "Which skills get mixed up?",
        "Each row counts the trials meant for one skill, by the skill that was loaded:",
    )
    rows = []
    if full or len(loaded) <= _SKILL_COLUMNS:
        for wanted, counts in confusion.items():
            rows.append([wanted, *(str(counts.get(name, 0)) for name in loaded)])
        yield Grid(["meant for", *loaded], rows)
    else:
        for wanted, counts in confusion.items():
            tally = ", ".join(f"{name} {trials}" for name, trials in counts.items())
            rows.append([wanted, tally])
        yield Grid(["meant for", "loaded"], rows)


def _mistakes(question: str, mistakes: Sequence[Misrouted], full: bool) -> Iterator[Block]:
    if not mistakes:
        return
    shown = mistakes if full else mistakes[:_MISTAKES_SHOWN]
    text = ""
    if len(shown) < len(mistakes):
        text = f"The worst {len(shown)} of {len(mistakes)}:"
    yield Answer(question, text)
    width = _LONG_QUERY if full else _SHORT_QUERY
    rows = [
        [each.case, _what_happened(each), percent(each.share), shorten(each.query, width)]
        for each in shown
    ]
    yield Grid(["case", "mistake", "how often", "query"], rows)


def _what_happened(mistake: Misrouted) -> str:
    # If some repeats went right, `loaded` holds their skills too, so it is not shown.
    if mistake.loaded and mistake.share == 1:
        return f"loaded {listing(mistake.loaded, 2)}"
    if mistake.should_trigger:
        return "missed"
    return "loaded needlessly"


def _winner(report: TriggerReport) -> Comparison | None:
    """Return the best of the arms that beat the skill as it is, if there are any."""
    better = [
        row for row in report.headline if row.baseline == SKILL_ARM and row.firmest == "better"
    ]
    return max(better, key=lambda row: row.delta, default=None)


def _adopt(report: TriggerReport, winner: Comparison) -> Answer:
    steps = Steps(report)
    scope = " on these cases" if winner.is_clear_only_here else ""
    gain = f"the model chose rightly more often{scope}."
    # An arm that is always loaded wins on any suite in which most cases call for the skill.
    unwanted = report.triggers[winner.arm].false_trigger_rate
    if unwanted is None:
        doubt = "First add cases that it should leave alone, since it may load too often."
    elif unwanted > (report.triggers[SKILL_ARM].false_trigger_rate or 0):
        doubt = f"But it is loaded on {percent(unwanted)} of the cases that should leave it alone."
    else:
        return steps.advise(f"Adopt {winner.arm}, with which {gain}", steps.whole_report())
    return steps.advise(f"Try {winner.arm}, with which {gain} {doubt}", steps.whole_report())


def _next_step(report: TriggerReport, rates: Trigger) -> Answer:
    steps = Steps(report)
    if rates.recall is None:
        text = "Add cases that call for the skill. This suite cannot show a miss."
        return steps.advise(text, *more_queries(steps))
    if rates.false_trigger_rate is None and len(rates.confusion) == 1:
        text = (
            "Add cases that it should leave alone, with `should_trigger: false`. Without them, "
            "false triggers are unknown, and a description that is always loaded would look best."
        )
        return steps.advise(text, *more_queries(steps, only_near_misses=True))
    mistakes = rates.wrong
    if not mistakes and rates.false_trigger_rate is None:
        text = "Add cases that no skill should take, with `should_trigger: false`."
        return steps.advise(text, steps.again())
    if not mistakes:
        text = "Keep the description: it led to no wrong choice on these cases."
        return steps.advise(text, steps.after_an_edit("After an edit"))
    changes = []
    if any(each.should_trigger for each in mistakes):
        changes.append("use the words of the missed queries")
    if any(not each.should_trigger for each in mistakes):
        changes.append("say what the skill is not for")
    text = (
        f"In the description, {listing(changes)}. For one skill, --description tests a wording of "
        "your own, and --improve has a model write one."
    )
    return steps.advise(text, *improving(steps, report))
