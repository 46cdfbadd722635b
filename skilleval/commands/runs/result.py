"""The record that `runs` returns."""

from typing import Literal

from msgspec import Struct

from skilleval.analysis.history import Point

# An "unfinished" run was killed, or is still going.
Status = Literal["complete", "incomplete", "unfinished", "damaged"]


class ListedRun(Struct, frozen=True):
    # This is its folder. In a skill's history, it is None if that was deleted or replaced.
    run: str | None
    # This is in seconds since 1970.
    started: float
    status: Status
    command: str | None = None
    skill: str | None = None
    suite: str | None = None
    model: str | None = None
    # This is the score of the arm named skill, in a complete run that has one.
    score: float | None = None
    # These two are the first comparison's verdicts, in general and on these cases.
    verdict: str | None = None
    these_cases: str | None = None
    # This is a gate's decision.
    gate: str | None = None


class Series(Struct, frozen=True):
    """The runs of one skill on one suite with one model."""

    skill: str
    skill_path: str
    suite: str
    suite_path: str
    model: str
    # They come oldest first, and `folders` has the folder of each, or None where that is gone.
    points: tuple[Point, ...]
    folders: tuple[str | None, ...]


class RunList(Struct, frozen=True):
    format: int
    command: str
    # This is the skill that was asked for, if any. Only then is there a `history`.
    skill: str | None
    runs: tuple[ListedRun, ...]
    history: tuple[Series, ...] = ()


SHAPES = (RunList,)
