"""A seeded order of cases in which every prefix keeps the strata's shares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from skilleval.core.inputs import Case, Suite
from skilleval.core.values import digest


def stratified_order(cases: Sequence[Case], seed: int) -> list[list[Case]]:
    """Units: a group stays whole."""
    units: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        units[case.unit].append(case)
    strata: dict[str, list[str]] = defaultdict(list)
    # By hash, so that a new case leaves the others' order, and their cached trials, as they are.
    for name in sorted(units, key=lambda name: digest(seed, name)):
        strata[min(units[name], key=lambda case: case.id).stratum].append(name)
    places = [
        # Each stratum's first unit leads, so that a small sample misses none.
        ((rank + 0.5) / len(names) if rank else -len(names), digest(seed, name), name)
        for names in strata.values()
        for rank, name in enumerate(names)
    ]
    return [units[name] for *_, name in sorted(places)]


def sample(suite: Suite, units: int, seed: int) -> Suite:
    chosen = {case.id for unit in stratified_order(suite.cases, seed)[:units] for case in unit}
    return replace(suite, cases=tuple(case for case in suite.cases if case.id in chosen))
