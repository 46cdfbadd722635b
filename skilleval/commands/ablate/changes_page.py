"""Lay out the page of an author's changes, each tested alone."""

from collections.abc import Iterator

from skilleval.analysis.report import Comparison
from skilleval.commands.ablate.result import AblateReport, ChangeResult, ChangeVerdict
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Forest, Note, Tone, estimate
from skilleval.render.steps import Steps

_TONES: dict[str, Tone] = {"helps": "good", "hurts": "bad", "undecided": "unsure"}
_ORDER: tuple[ChangeVerdict, ...] = ("hurts", "helps", "harmless", "undecided", "untested")


def changes(report: AblateReport, full: bool) -> Iterator[Block]:
    rows = {row.arm: row for row in report.headline}
    together = rows.get("skill")
    yield _summary(report)
    yield _next_step(report, together)
    yield Answer(
        "Change by change:", f"Each row is the old {report.noun}'s score, without and with it."
    )
    estimates = []
    for change in report.changes:
        tone = _TONES.get(change.verdict, "plain")
        drawn = estimate(change.name, rows[change.arm])
        estimates.append(replace(drawn, verdict=_verdict(change), tone=tone))
    if together:
        estimates.append(estimate("all together", together))
    yield pieces.differences(Forest("change alone", estimates), full)
    for change in report.changes:
        if change.harms and change.verdict != "hurts":
            yield Note(f"{change.name} lowers the score for {listing(change.harms)}.", "Note:")
    if full:
        yield pieces.costs(report)


def _with_verdict(report: AblateReport, verdict: ChangeVerdict) -> list[ChangeResult]:
    return [change for change in report.changes if change.verdict == verdict]


def _summary(report: AblateReport) -> Answer:
    sentences = []
    for verdict in _ORDER:
        names = [_label(change) for change in _with_verdict(report, verdict)]
        if names:
            sentences.append(f"{verdict.title()}: {listing(names)}.")
    tone: Tone = "bad" if _with_verdict(report, "hurts") else "plain"
    return Answer("Which change did what?", " ".join(sentences), tone)


def _verdict(change: ChangeResult) -> str:
    return f"{change.verdict} here" if change.these_cases_only else change.verdict


def _label(change: ChangeResult) -> str:
    if change.these_cases_only:
        return f"{change.name} (these cases only)"
    return change.name


def _next_step(report: AblateReport, together: Comparison | None) -> Answer:
    steps = Steps(report)
    gating = steps.on_the_subject("Gate what you keep", "gate", keep=["--against"])
    return steps.advise(_advice(report, together), gating)


def _advice(report: AblateReport, together: Comparison | None) -> str:
    hurting = [change.name for change in _with_verdict(report, "hurts")]
    if hurting and together and together.firmest in ("better", "equivalent"):
        return "Together the changes do no harm, so one makes up for another. Keep those together."
    if hurting:
        return f"Undo {listing(hurting)}, and check the rest with `gate`."
    if together and together.firmest == "worse":
        return "No change is shown to hurt alone, but together they do. Add them one at a time."
    if _with_verdict(report, "undecided"):
        return (
            "No change is shown to hurt. An undecided change may still do harm: these cases "
            "cannot tell."
        )
    return "No change is shown to hurt."
