"""What `check` finds."""

from dataclasses import dataclass

from skilleval.inputs.discover import Kind


@dataclass(frozen=True)
class Rating:
    """A judge's reading of a skill, from 0 to 4. It is a hint that only a run can confirm."""

    dimension: str
    level: int
    quote: str


@dataclass(frozen=True)
class CheckedFile:
    path: str
    kind: Kind
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    cases: int | None
    rubric_hint: tuple[Rating, ...] = ()
    # The kind of each of the warnings, in the same order.
    warning_kinds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Checked:
    files: tuple[CheckedFile, ...]


SHAPES = (Checked,)
