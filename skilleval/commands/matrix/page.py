"""The page of a matrix."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skilleval.analysis.report import STRATUM_DROP
from skilleval.commands.matrix.result import Cell, Domain, Interval, Matrix, MatrixReport, Share
from skilleval.core.text import count, listing
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Grid, Heat, Note, Spot, Title, Tone
from skilleval.render.figures import percent
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, no_verdict
from skilleval.render.trials_csv import as_csv

_MARKS = {"better": " better", "worse": " WORSE", "equivalent": " same"}


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, MatrixReport)
    if report.matrix is None:
        return Page(framed(report, no_verdict(report), heading=Title("Matrix")), [suite_of(report)])
    title = "Matrix"
    if report.controls:
        title += f", {count(report.cases, 'case')} x {count(report.repeats, 'repeat')}"
    body = _matrix(report, report.matrix)
    blocks = framed(report, body, heading=Title(title), body_explains_stop=False)
    return Page(blocks, [suite_of(report)], cells_csv(report.domains))


def _matrix(report: MatrixReport, whole: Matrix) -> Iterator[Block]:
    for name, domain in report.domains.items():
        # With unscored trials filled against the skill.
        lows = [row.ci_filled[0] for row in report.comparisons if row.arm.startswith(f"{name}/")]
        text, tone = _advice(domain, whole.extractors, min(lows, default=-1) > -report.margin)
        yield Answer(f"For whom does it work on {name}?", text, tone)
        yield _heat(domain, bool(whole.extractors))
        ours = [c for c in domain.cells if c.extractor == domain.best and c.skill]
        if domain.best in whole.extractors and domain.best_helps:
            yield from (Note(f"Its skill for {c.target}: {c.skill}", local=True) for c in ours)
    yield from pieces.held_back(report.comparisons)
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
        + ". EE is an extractor's mean, and TE a target's." * bool(whole.extractors)
        + "." * (not whole.extractors)
    )
    if whole.judge:
        yield Answer(
            "Can a judge tell by reading?", "How often it picked the better of two skills:"
        )
        yield _shares("judge", whole.judge)
        yield Note("Chance is 50%. A small gap may itself be noise, and pairs share skills.")
    if whole.dimensions:
        sure = any(each.beats_chance for each in whole.dimensions)
        text = "Some beat chance" if sure else "None is shown to beat chance, so these are guesses"
        wrote = f" The best are in {whole.rubric}, for --rubric." * bool(whole.rubric)
        yield Answer(
            "Which qualities go with a gain?", f"{text}.{wrote} Their hits on other skills:"
        )
        yield _shares("dimension", whole.dimensions)
    cells = [cell for domain in report.domains.values() for cell in domain.cells]
    if run := min(cells, key=lambda cell: cell.delta).run:
        yield Note(f"The lowest cell's run: skilleval report {shlex.quote(run)}", local=True)


def _advice(domain: Domain, extractors: Sequence[str], harmless: bool) -> tuple[str, Tone]:
    best, several = domain.best, len(domain.ee) > 1
    if domain.cells[0].verdict is None:
        fallen = listing([name for name, mean in domain.te.items() if mean < 0])
        text = f"Of the extractors, {best} leads." if best else "No target has every extractor."
        return text + f" Of the targets, skills lower {fallen} on average." * bool(fallen), "unsure"

    def called(column: str) -> str:
        return f"the skill by {column}" if column in extractors else column if several else "it"

    def targets(cells: Sequence[Cell]) -> str:
        return listing(list(dict.fromkeys(cell.target for cell in cells)), 12)

    parts = []
    if best and several and domain.best_helps:
        kind = "extractor" if best in extractors else "skill"
        rest = f", though it is not shown to beat {listing(domain.level_with)}"
        parts.append(f"Use the {kind} {best}{rest * bool(domain.level_with)}.")
    elif several:
        parts.append("No choice is shown to be best.")
    helped = [cell for cell in domain.cells if cell.verdict == "better"]
    parts += [f"{'Some skill' if several else 'It'} helps {targets(helped)}."] * bool(helped)
    worse = [cell for cell in domain.cells if cell.verdict == "worse"]
    for column in dict.fromkeys(cell.extractor for cell in worse):
        harmed = [cell for cell in worse if cell.extractor == column]
        parts.append(f"Keep {called(column)} away from {targets(harmed)}.")
    open_ = [cell for cell in domain.cells if cell.verdict == "inconclusive"]
    fell = [c for c in open_ if c.these_cases == "worse" or c.delta < -100 * STRATUM_DROP]
    for cell in sorted(fell, key=lambda cell: cell.delta)[:3]:
        size = f"{-cell.delta:.0f} points"
        parts.append(f"On these cases, {called(cell.extractor)} lowered {cell.target} by {size}.")
    if harmless and not worse:
        parts.append("Harm that matters is ruled out.")
    if open_:
        needs = [cell.cases_needed for cell in fell or open_ if cell.cases_needed]
        more = f"; about {min(needs):,} cases would settle the clearest" if needs else ""
        parts.append(
            f"{'Some cells are n' if several else 'N'}ot settled for {targets(open_)}{more}."
        )
    return " ".join(parts) or "It changes nothing that matters.", (
        "bad" if worse or fell else "good" if helped and not open_ else "unsure"
    )


def _spot(value: float, ends: Interval | None, mark: str = "") -> Spot:
    if ends is None:
        # A half goes up, as in published tables.
        return Spot(f"{value * (1 + 1e-12):+.2f}", value)
    low, high = (f"{end:+.1f}" if 0 < abs(end) < 1 else f"{end:+.0f}" for end in ends)
    return Spot(f"{value:+.1f}{mark}", value, f"{low} to {high}")


def _cell(cell: Cell | None) -> Spot:
    if cell is None:
        return Spot("-")
    held_back = cell.verdict == "inconclusive" and cell.ci and cell.ci[0] * cell.ci[1] > 0
    return _spot(cell.delta, cell.ci, _MARKS.get(cell.verdict or "", "*" * bool(held_back)))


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


def cells_csv(domains: Mapping[str, Domain]) -> str:
    """In the shape that `matrix --from` reads."""
    rows = [
        [name, cell.target, cell.extractor, cell.delta, *(cell.ci or (None, None)), cell.verdict]
        for name, domain in domains.items()
        for cell in domain.cells
    ]
    return as_csv([["domain", "target", "extractor", "delta", "low", "high", "verdict"], *rows])
