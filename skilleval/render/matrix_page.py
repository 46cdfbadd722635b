"""The page of a matrix."""

import shlex
from collections.abc import Iterator, Sequence

from skilleval.analysis.learned import Cell, Domain, Interval, Matrix, Share
from skilleval.analysis.report import Report
from skilleval.core.text import count, listing
from skilleval.render.blocks import Answer, Block, Grid, Heat, Note, Spot, Tone
from skilleval.render.figures import percent

_MARKS = {"better": " better", "worse": " WORSE", "equivalent": " same"}


def matrix(report: Report, whole: Matrix) -> Iterator[Block]:
    for name, domain in report.domains.items():
        text, tone = _advice(domain, whole.extracted)
        yield Answer(f"For whom does it work on {name}?", text, tone)
        yield _heat(domain, whole.extracted)
    raw = report.negative_transfer or 0
    text = (
        f"{round(raw * whole.cells)} of {count(whole.cells, 'cell')} ({percent(raw)}) are under 0"
    )
    if report.controls is None:
        text += ". The table has no trials, so nothing tells harm from noise."
    else:
        text += f", and {len(whole.worse)} worse after correcting for the number of cells."
    yield Answer("Negative transfer:", text, "bad" if whole.worse else "plain")
    yield Note(
        "Points over bare"
        + ", with 95% intervals" * bool(report.controls)
        + ". EE is an extractor's mean, and TE a target's." * whole.extracted
        + "." * (not whole.extracted)
    )
    if whole.judge:
        yield Answer(
            "Can a judge tell by reading?", "How often it picked the better of two skills:"
        )
        yield _shares("judge", whole.judge)
        yield Note("Chance is 50%. A small gap may itself be noise, and pairs share skills.")
    if whole.dimensions:
        wrote = f"Wrote the best to {whole.rubric}, for --rubric." if whole.rubric else "None did."
        yield Answer("Which qualities go with a gain?", f"{wrote} Their hits on other skills:")
        yield _shares("dimension", whole.dimensions)
    cells = [cell for domain in report.domains.values() for cell in domain.cells]
    if run := min(cells, key=lambda cell: cell.delta).run:
        yield Note(f"The lowest cell's run: skilleval report {shlex.quote(run)}", local=True)


def _advice(domain: Domain, extracted: bool) -> tuple[str, Tone]:
    best, several = domain.best, len(domain.ee) > 1
    if domain.cells[0].verdict is None:
        fallen = listing([name for name, mean in domain.te.items() if mean < 0])
        text = f"{best} has the highest mean, {domain.ee[best]:+.2f}." if best else ""
        return f"{text}{f' On average skills lower {fallen}.' * bool(fallen)}".strip(), "unsure"
    parts, kind = [], "extractor" if extracted else "skill"
    if best and several and domain.best_helps:
        rest = f", though it is not shown to beat {listing(domain.level_with)}"
        parts.append(f"Use the {kind} {best}{rest * bool(domain.level_with)}.")
    elif several or extracted:
        parts.append(f"No {kind} is shown to help on average." * (not domain.best_helps))
    by_verdict = {v: [c for c in domain.cells if c.verdict == v] for v in ("better", "worse")}
    if helped := list(dict.fromkeys(cell.target for cell in by_verdict["better"])):
        parts.append(f"{'Some skill' if several else 'It'} helps {listing(helped, 12)}.")
    for column in dict.fromkeys(cell.extractor for cell in by_verdict["worse"]):
        harmed = [cell.target for cell in by_verdict["worse"] if cell.extractor == column]
        what = f"the skill by {column}" if extracted else column if several else "it"
        parts.append(f"Keep {what} away from {listing(harmed, 12)}.")
    if not by_verdict["worse"]:
        parts.append("No harm is shown to any model.")
    if open_ := list(dict.fromkeys(c.target for c in domain.cells if c.verdict == "inconclusive")):
        parts.append(
            f"{'Some cells are n' if several else 'N'}ot settled for {listing(open_, 12)}."
        )
    tone: Tone = "bad" if by_verdict["worse"] else "good" if helped and not open_ else "unsure"
    return " ".join(filter(None, parts)), tone


def _spot(value: float, ends: Interval | None, mark: str = "") -> Spot:
    if ends is None:
        # A half goes up, as in published tables.
        return Spot(f"{value * (1 + 1e-12):+.2f}", value)
    low, high = (f"{end:+.1f}" if 0 < abs(end) < 1 else f"{end:+.0f}" for end in ends)
    return Spot(f"{value:+.1f}{mark}", value, f"{low} to {high}")


def _cell(cell: Cell | None) -> Spot:
    return _spot(cell.delta, cell.ci, _MARKS.get(cell.verdict or "", "")) if cell else Spot("-")


def _heat(domain: Domain, extracted: bool) -> Heat:
    cells = {(cell.target, cell.extractor): cell for cell in domain.cells}
    across, down = len(domain.ee) > 1, len(domain.te) > 1
    rows = [
        (
            target,
            [_cell(cells.get((target, column))) for column in domain.ee]
            + [_spot(mean, domain.te_ci.get(target))] * across,
        )
        for target, mean in domain.te.items()
    ]
    means = [_spot(mean, domain.ee_ci.get(name)) for name, mean in domain.ee.items()]
    rows += [("EE" if extracted else "mean", means + [Spot("")] * across)] * down
    return Heat(["target", *domain.ee, *["TE" if extracted else "mean"] * across], rows)


def _shares(heading: str, shares: Sequence[Share]) -> Grid:
    rows = [
        [s.label, str(s.pairs), percent(s.share), " to ".join(map(percent, s.ci or ())) or "-"]
        for s in shares
    ]
    return Grid([heading, "pairs", "right", "95% interval"], rows)
