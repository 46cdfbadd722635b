"""The part of a report that `extract` adds."""

from msgspec import Struct

from skilleval.analysis.report import Report


class Extracted(Struct, frozen=True):
    """A skill that was written, and how many attempts and patterns it comes from."""

    arm: str
    path: str
    # This file traces its patterns to trials. A rewrite in another format has none.
    trace: str | None
    characters: int
    successes: int = 0
    failures: int = 0
    patterns: int = 0


class Friedman(Struct, frozen=True):
    """The Friedman test of whether the formats of a skill score differently."""

    arms: tuple[str, ...]
    statistic: float
    p: float


class Extraction(Struct, frozen=True):
    """The skills that were written from the pool's cases, and the cases that tested them."""

    extractor: str
    skills: tuple[Extracted, ...]
    pool_cases: tuple[str, ...]
    test_cases: tuple[str, ...]
    # If this is true, the test is a second try at the one case that the skill came from.
    second_try: bool = False
    friedman: Friedman | None = None


class ExtractReport(Report, frozen=True, kw_only=True):
    extract: Extraction | None = None


SHAPES = (ExtractReport,)
