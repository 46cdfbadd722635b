"""Cells to EE, TE and negative transfer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from skilleval.analysis.comparisons import headline
from skilleval.analysis.report import Report, extended
from skilleval.analysis.scores import Scores
from skilleval.commands.matrix.result import Cell, Domain, Interval, Matrix, MatrixReport
from skilleval.core.errors import Notice
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.core.text import count
from skilleval.core.trials import Trial
from skilleval.stats.interval import interval
from skilleval.stats.signflip import TINY, Floats, draws_for, sign_flip

# Unit to the difference from bare.
_Gains = Mapping[str, float]
_ByCell = Mapping[Cell, _Gains]


@dataclass(frozen=True)
class Row:
    """One target on one domain: the arm `bare`, and an arm for each column."""

    domain: str
    target: str
    cases: Sequence[Case]
    trials: Sequence[Trial]
    # Column to its skill's path.
    skills: Mapping[str, str]
    run: str


def measured(
    report: Report, rows: Sequence[Row], question: Question, extractors: Sequence[str]
) -> MatrixReport:
    """All cells are one family of tests."""
    cases = {(row.domain, case.id): _within(row.domain, case) for row in rows for case in row.cases}
    trials = [
        replace(t, case=f"{row.domain}/{t.case}", arm=f"{row.domain}/{row.target}/{t.arm}")
        for row in rows
        for t in row.trials
    ]
    scores = Scores(cases.values(), trials)
    places = {
        (f"{row.domain}/{row.target}/{name}", f"{row.domain}/{row.target}/bare"): (row, name)
        for row in rows
        for name in row.skills
    }
    tested = headline(scores, replace(question, pairs=tuple(places)))
    cells, gains = defaultdict[str, list[Cell]](list), dict[Cell, _Gains]()
    worst, best = dict[Cell, _Gains](), dict[Cell, _Gains]()
    for each in tested:
        row, name = places[each.arm, each.baseline]
        cell = Cell(row.target, name, _points(each.delta), _ends(each.ci), each.p_adjusted)
        cell = replace(cell, verdict=each.verdict, skill=row.skills[name], run=row.run)
        cell = replace(cell, these_cases=each.these_cases, cases_needed=each.cases_needed)
        cells[row.domain].append(cell)
        for fill, found in ((None, gains), (0.0, worst), (1.0, best)):
            paired = scores.paired(each.arm, each.baseline, fill=fill)
            found[cell] = dict(zip(paired.units, paired.differences, strict=True))
    table = replace(tabulated(report, cells, extractors), comparisons=tuple(tested))
    domains = {
        name: _tested(domain, gains, (worst, best), question)
        for name, domain in table.domains.items()
    }
    return replace(table, domains=domains)


def tabulated(
    report: Report, cells: Mapping[str, Sequence[Cell]], extractors: Sequence[str]
) -> MatrixReport:
    every = [(name, cell) for name, some in cells.items() for cell in some]
    worse = [f"{name}/{c.target}/{c.extractor}" for name, c in every if c.verdict == "worse"]
    domains = {name: _domain(some) for name, some in cells.items()}
    gaps = [Notice("missing_cells", text) for text in _gaps(domains)]
    return extended(
        replace(report, warnings=(*report.warnings, *gaps)),
        MatrixReport,
        domains=domains,
        negative_transfer=fmean(cell.delta < -TINY for _, cell in every),
        matrix=Matrix(tuple(extractors), len(every), tuple(worse)),
    )


def _within(domain: str, case: Case) -> Case:
    return replace(case, id=f"{domain}/{case.id}", group=case.group and f"{domain}/{case.group}")


def _points(share: float) -> float:
    return round(100 * share, 9) + 0.0


def _ends(ends: Interval) -> Interval:
    return _points(ends[0]), _points(ends[1])


def _lines(cells: Sequence[Cell], side: str) -> dict[str, list[Cell]]:
    lines = defaultdict[str, list[Cell]](list)
    for cell in cells:
        lines[getattr(cell, side)].append(cell)
    return dict(lines)


def _domain(cells: Sequence[Cell]) -> Domain:
    columns, rows = _lines(cells, "extractor"), _lines(cells, "target")
    ee, te = (
        {name: round(fmean(cell.delta for cell in line), 9) + 0.0 for name, line in lines.items()}
        for lines in (columns, rows)
    )
    # Means over unlike targets would rank the targets.
    shared = _lines(
        [cell for row in rows.values() if len(row) == len(columns) for cell in row], "extractor"
    )
    best = max(shared, key=lambda name: fmean(cell.delta for cell in shared[name]), default=None)
    return Domain(tuple(cells), ee, te, best=best)


def _gaps(domains: Mapping[str, Domain]) -> Iterator[str]:
    for name, domain in domains.items():
        if missing := len(domain.ee) * len(domain.te) - len(domain.cells):
            yield f"{name} lacks {count(missing, 'cell')}, so its means are over unlike sets."


def _by_unit(lines: Sequence[Sequence[_Gains]]) -> list[Floats]:
    """Cells share cases and a baseline, so they are averaged within each case first."""
    units = sorted(set.intersection(*(set(gains) for line in lines for gains in line)))
    return [np.array([fmean(gains[unit] for gains in line) for unit in units]) for line in lines]


def _tested(
    domain: Domain, gains: _ByCell, filled: tuple[_ByCell, _ByCell], question: Question
) -> Domain:
    """`filled` has the gains with unscored trials filled against each skill, and for it."""
    columns, rows = (
        {name: [gains[cell] for cell in line] for name, line in _lines(domain.cells, side).items()}
        for side in ("extractor", "target")
    )

    def p_of(differences: Floats, tests: int = 1) -> float:
        draws = draws_for(question.alpha / tests)
        return tests * sign_flip(differences, draws, question.seed)

    def ends(line: Sequence[_Gains]) -> Interval:
        (means,) = _by_unit([line])
        if not len(means):
            return -100.0, 100.0
        return _ends(interval(means, p_of(means), question.alpha, question.seed))

    def ahead(differences: Floats, tests: int) -> bool:
        return bool(differences.sum() > 0 and p_of(differences, tests) <= question.alpha)

    domain = replace(
        domain,
        ee_ci={name: ends(line) for name, line in columns.items()},
        te_ci={name: ends(line) for name, line in rows.items()},
    )
    if (best := domain.best) is None:
        return domain
    # It was picked for being the highest, so it pays for every test that could have been made.
    size = len(columns)
    at = {(cell.target, cell.extractor): cell for cell in domain.cells}
    # Advice must hold on what was seen, and on its worst filling.
    views = ((gains, gains), filled)

    def lead(other: str, view: tuple[_ByCell, _ByCell]) -> Floats:
        both = [target for target in rows if (target, best) in at and (target, other) in at]
        sides = zip((best, other), view, strict=True)
        ours, theirs = _by_unit([[side[at[t, name]] for t in both] for name, side in sides])
        return ours - theirs

    pairs, own = size * (size - 1) // 2, _lines(domain.cells, "extractor")[best]
    level = [n for n in columns if n != best and not all(ahead(lead(n, v), pairs) for v in views)]
    helps = all(ahead(_by_unit([[side[cell] for cell in own]])[0], size) for side, _ in views)
    return replace(domain, best_helps=helps, level_with=tuple(level))
