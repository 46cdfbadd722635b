"""A seeded order of cases in which every prefix keeps the strata's shares."""

from collections import defaultdict
from collections.abc import Sequence

from skilleval.core.inputs import Case, Suite
from skilleval.core.records import replace
from skilleval.core.values import digest


def stratified_order(cases: Sequence[Case], seed: int) -> list[list[Case]]:
    """Return the cases in that order, as units: the cases of one group stay together."""
    units: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        units[case.unit].append(case)
    strata: dict[str, list[str]] = defaultdict(list)
    # By hash, so that a new case leaves the others' order, and their cached trials, as they are.
    for name in sorted(units, key=lambda name: digest(seed, name)):
        strata[min(units[name], key=lambda case: case.id).stratum].append(name)
    places = []
    for names in strata.values():
        for rank, name in enumerate(names):
            # Each stratum's first unit leads, so that a small sample misses no stratum.
            place = (rank + 0.5) / len(names) if rank else -len(names)
            places.append((place, digest(seed, name), name))
    return [units[name] for *_, name in sorted(places)]


def sample(suite: Suite, units: int, seed: int) -> Suite:
    chosen = {case.id for unit in stratified_order(suite.cases, seed)[:units] for case in unit}
    return replace(suite, cases=tuple(case for case in suite.cases if case.id in chosen))


def regrouped(cases: Sequence[Case]) -> list[Case]:
    """Put the copies of a case in one group."""
    leader = {case.unit: case.unit for case in cases}

    def lead(unit: str) -> str:
        while leader[unit] != unit:
            unit = leader[unit]
        return unit

    first: dict[str, str] = {}
    for case in sorted(cases, key=lambda case: case.id):
        words = " ".join(case.input.casefold().split())
        content = digest(words, case.talk, case.files, case.setup, case.tools)
        leader[lead(case.unit)] = lead(first.setdefault(content, case.unit))
    return [replace(case, group=lead(case.unit)) for case in cases]


def split(cases: Sequence[Case], shares: Sequence[float], seed: int) -> list[list[Case]]:
    """Split the cases into parts that each have the strata's shares. Groups stay together."""
    units = stratified_order(regrouped(cases), seed)
    part_of: dict[str, int] = {}
    sizes = [0 for _ in shares]
    # Dealt one stratum after another, each unit to the part that lags most.
    for n, unit in enumerate(sorted(units, key=lambda unit: min(c.stratum for c in unit)), 1):
        part = max(range(len(shares)), key=lambda k: shares[k] * n - sizes[k])
        sizes[part] += 1
        part_of |= {case.id: part for case in unit}
    return [[case for case in cases if part_of[case.id] == k] for k in range(len(shares))]
