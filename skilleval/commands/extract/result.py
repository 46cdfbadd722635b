"""What `extract` finds."""

from dataclasses import dataclass

from skilleval.analysis.report import Report


@dataclass(frozen=True)
class Extracted:
    arm: str
    path: str
    # The file that traces its patterns to trials. None for a rewrite.
    trace: str | None
    characters: int
    successes: int = 0
    failures: int = 0
    patterns: int = 0


@dataclass(frozen=True)
class Friedman:
    arms: tuple[str, ...]
    statistic: float
    p: float


@dataclass(frozen=True)
class Extraction:
    extractor: str
    skills: tuple[Extracted, ...]
    pool_cases: tuple[str, ...]
    test_cases: tuple[str, ...]
    # The test is a second try at the one case that the skill came from.
    second_try: bool = False
    friedman: Friedman | None = None


@dataclass(frozen=True, kw_only=True)
class ExtractReport(Report):
    extract: Extraction | None = None


SHAPES = (ExtractReport,)
