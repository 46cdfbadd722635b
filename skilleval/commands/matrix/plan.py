"""Estimate what a matrix will cost."""

from math import comb

from skilleval.commands.extract.plan import extractor_calls
from skilleval.commands.matrix.grid import DomainInputs, MatrixGrid
from skilleval.commands.matrix.pairwise import most_judge_calls
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.core.trials import Arm
from skilleval.experiment.arms import arm_with, skill_arm
from skilleval.experiment.controls import placebo_text
from skilleval.experiment.costs import CostEstimate, CostEstimator, Spend
from skilleval.runs.context import RunContext
from skilleval.stats.sizes import fewest_for_significance

_ALPHA = 0.05


def estimate_cost(grid: MatrixGrid) -> tuple[CostEstimate, Spend]:
    estimator = CostEstimator()
    cells = 0
    pairs_of_skills = 0
    for domain in grid.domains:
        for target in grid.targets.values():
            columns = _expected_columns(grid, target, domain)
            estimator.add_run(target, grid.design_test(target, domain, columns))
            cells += len(columns)
            pairs_of_skills += comb(len(columns), 2)
            if grid.extractors:
                estimator.add_run(target, grid.design_pool(target, domain))
            pool_size = min(len(domain.pool_cases), grid.options.pool_size)
            for extractor in grid.extractors.values():
                estimator.add_calls(extractor_calls(pool_size), extractor.prices())
    if calls := most_judge_calls(grid.study, pairs_of_skills):
        estimator.add_calls(calls, grid.context.judge().prices())

    domains = count(len(grid.domains), "domain")
    targets = count(len(grid.targets), "target")
    estimate = estimator.told(f"{count(cells, 'cell')}, in {domains} and on {targets}")
    fewest = fewest_for_significance(_ALPHA / cells)
    too_small = [domain.name for domain in grid.domains if domain.test_units < fewest]
    if not too_small:
        return estimate, estimator.spend
    verb = "has" if len(too_small) == 1 else "have"
    note = f"A verdict needs at least {fewest} test cases, and {listing(too_small)} {verb} fewer."
    return replace(estimate, text=f"{estimate.text} {note}"), estimator.spend


def _expected_columns(grid: MatrixGrid, target: RunContext, domain: DomainInputs) -> list[Arm]:
    """Return an arm for each column. A skill that is yet to be written counts at full length."""
    suite = domain.subject.suite
    arms = [
        skill_arm(name, skill, suite, target.settings)
        for name, skill in domain.given_skills.items()
    ]
    unwritten = len(grid.extractors)
    if grid.study == "transfer":
        unwritten *= len(grid.targets)
    filler = placebo_text("x" * grid.recipe.max_chars)
    return arms + [arm_with(str(number), filler, suite) for number in range(unwritten)]
