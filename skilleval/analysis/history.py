"""The record of one run in a skill's history."""

from msgspec import Struct


class Point(Struct, frozen=True):
    # This is in seconds since 1970.
    started: float
    # This is a hash of the skill, with its files.
    version: str
    score: float
    # These two are about the run's first baseline.
    baseline: str
    baseline_score: float | None
    cases: int
    repeats: int
    # Two scores can be set side by side only if this hash of the cases and settings is the same.
    conditions: str
