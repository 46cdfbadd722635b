"""The page of an author's changes, each tested alone."""

from collections.abc import Iterator

from skilleval.commands.ablate.result import AblateReport
from skilleval.core.text import listing
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Estimate, Forest, Note, Tone, estimate

_TONES: dict[str, Tone] = {"helps": "good", "hurts": "bad", "undecided": "unsure"}
_ORDER = ("hurts", "helps", "harmless", "undecided", "untested")


def changes(report: AblateReport, full: bool) -> Iterator[Block]:
    named = {
        verdict: [
            each.name + " (these cases only)" * each.these_cases_only
            for each in report.changes
            if each.verdict == verdict
        ]
        for verdict in _ORDER
    }
    text = " ".join(f"{word.title()}: {listing(names)}." for word, names in named.items() if names)
    yield Answer("Which change did what?", text, "bad" if named["hurts"] else "plain")
    rows = {row.arm: row for row in report.headline}
    estimates: list[Estimate] = []
    for each in report.changes:
        drawn = estimate(each.name, rows[each.arm])
        tone = _TONES.get(each.verdict, "plain")
        estimates.append(Estimate(each.name, drawn.row, drawn.detail, each.verdict, tone))
    whole = [estimate("all together", rows["skill"])] if "skill" in rows else []
    yield Forest("change alone", estimates + whole)
    for each in report.changes:
        if each.harms and each.verdict != "hurts":
            yield Note(f"{each.name} falls short in {listing(each.harms)}.", "Mind:")
    if full:
        yield pieces.costs(report)
    if named["hurts"] and whole and rows["skill"].verdict in ("better", "equivalent"):
        step = "Together the changes do no harm, so one makes up for another. Keep those together."
    elif named["hurts"]:
        hurting = [each.name for each in report.changes if each.verdict == "hurts"]
        step = f"Take back {listing(hurting)}, and gate the rest."
    elif whole and "worse" in (rows["skill"].verdict, rows["skill"].these_cases):
        step = "No change is shown to hurt alone, and together they do. Add them one at a time."
    else:
        step = "No change is shown to hurt." + " Undecided is not safe." * bool(named["undecided"])
    yield Answer("Next:", step)
