"""A gate's limits on tokens, cost and latency, and its floors for metrics."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from skilleval.analysis.report import ArmSummary
from skilleval.analysis.scores import Scores
from skilleval.core.errors import InputError
from skilleval.core.text import suggest
from skilleval.stats.signflip import TINY

# How a rule came out, and a sentence that says so.
Finding = tuple[Literal["held", "blocks", "fails"], str]

_UNITS = {"tokens": "{:,.0f} tokens", "cost": "${:.4g}", "latency": "{:.3g} s"}
_NUMBER = r"(\d+(?:\.\d*)?(?:e-?\d+)?|\.\d+)"


class Limit(Struct, frozen=True):
    measure: str
    value: float
    # Whether `value` is a share on top of the baseline's.
    relative: bool

    def check(self, arm: ArmSummary, baseline: ArmSummary) -> Finding:
        now = getattr(arm, self.measure)
        before = getattr(baseline, self.measure)
        if now is None or (self.relative and before is None):
            return "blocks", f"The limit on {self.measure} cannot be checked: it is unknown."
        most = before * (1 + self.value) if self.relative else self.value
        show = _UNITS[self.measure].format
        limit = show(most) + (f" ({self.value:+.0%})" if self.relative else "")
        if now > most * (1 + TINY):
            return "fails", f"A trial takes {show(now)}, over the {self.measure} limit of {limit}."
        return "held", f"A trial takes {show(now)}, within the {self.measure} limit of {limit}."


class Floor(Struct, frozen=True):
    metric: str
    value: float

    def check(self, scores: Scores, arm: str) -> Finding:
        seen = scores.mean(arm, self.metric)
        worst = scores.mean(arm, self.metric, fill=0.0)
        floor = f"its floor of {100 * self.value:g}%"
        if seen is not None and seen < self.value - TINY:
            return "fails", f"'{self.metric}' is {seen:.1%}, under {floor}."
        if seen is None or worst is None or worst < self.value - TINY:
            return "blocks", f"With its unscored trials, '{self.metric}' may be under {floor}."
        return "held", f"'{self.metric}' is {seen:.1%}, not under {floor}."


def parse_limits(given: Sequence[str]) -> tuple[Limit, ...]:
    limits = []
    for text in given:
        found = re.fullmatch(rf"(\w+)=(?:\+?{_NUMBER}%|\$?{_NUMBER})", text.replace(" ", ""))
        if not found or (found[2] and "+" not in text):
            raise InputError(f"--limit cannot be '{text}'. Write it like tokens=800 or cost=+20%.")
        if found[1] not in _UNITS:
            raise InputError(f"--limit: there is no '{found[1]}'. {suggest(found[1], _UNITS)}")
        value = float(found[2]) / 100 if found[2] else float(found[3])
        limits.append(Limit(found[1], value, relative=bool(found[2])))
    return tuple(limits)


def parse_floors(given: Sequence[str], metrics: Collection[str]) -> tuple[Floor, ...]:
    floors = []
    for text in given:
        found = re.fullmatch(rf"(.+?)\s*=\s*{_NUMBER}(%?)", text.strip())
        if not found or (value := float(found[2]) / (100 if found[3] else 1)) > 1:
            raise InputError(f"--floor cannot be '{text}'. Write it like score=0.8 or score=80%.")
        if found[1] not in metrics:
            raise InputError(
                f"--floor: there is no metric '{found[1]}'. {suggest(found[1], metrics)}"
            )
        floors.append(Floor(found[1], value))
    return tuple(floors)
