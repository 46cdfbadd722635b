"""Gather warnings by their kind, so that one which many files share is read once."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from skilleval.core.text import count, listing

if TYPE_CHECKING:
    from skilleval.core.json_types import CheckedFileJson

# Besides its example, a group names so many places, and counts the rest.
_PLACES_NAMED = 2
# These kinds name keys that take no effect. No such key may go unnamed, so each of their
# different messages is shown.
_KINDS_THAT_NAME_KEYS = ("unused_keys", "agent_only_keys")


class PlacedWarning(Struct, frozen=True):
    """One warning, split from the file and line that it is about."""

    path: str
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class Group(Struct, frozen=True):
    kind: str
    warnings: list[PlacedWarning]

    @property
    def files(self) -> int:
        return len({warning.path for warning in self.warnings})

    def by_message(self) -> list[list[PlacedWarning]]:
        """Return the warnings that read the same together, the commonest first."""
        alike: dict[str, list[PlacedWarning]] = {}
        for warning in self.warnings:
            alike.setdefault(warning.message, []).append(warning)
        return sorted(alike.values(), key=len, reverse=True)

    def heading(self) -> str:
        if len(self.warnings) == 1:
            return "1 warning:"
        return f"{len(self.warnings):,} like warnings, in {count(self.files, 'file')}:"

    def whole(self) -> Iterator[str]:
        """Yield each different message once, with every place that it is about."""
        yield self.heading()
        for first, *same in self.by_message():
            yield f"  {first}"
            for warning in same:
                yield f"    also {warning.place}"

    def summary(self) -> Iterator[str]:
        """Yield the commonest message as an example, and some of the other places."""
        yield self.heading()
        examples = self._examples()
        for example in examples:
            yield f"  {example}"
        if others := [each.place for each in self.warnings if each not in examples]:
            are_the_same = len(examples) == len(self.by_message())
            lead = "also" if are_the_same else "similar in"
            yield f"    {lead} {listing(others, _PLACES_NAMED)}"

    def _examples(self) -> list[PlacedWarning]:
        firsts = [same[0] for same in self.by_message()]
        return firsts if self.kind in _KINDS_THAT_NAME_KEYS else firsts[:1]

    def summary_is_whole(self) -> bool:
        examples = len(self._examples())
        has_every_place = len(self.warnings) - examples <= _PLACES_NAMED
        return has_every_place and examples == len(self.by_message())


def groups_of(files: Sequence[CheckedFileJson]) -> list[Group]:
    """Return a group for each kind of warning, the largest first."""
    groups: dict[str, Group] = {}
    for file in files:
        for kind, text in zip(file["warning_kinds"], file["warnings"], strict=True):
            groups.setdefault(kind, Group(kind, [])).warnings.append(_placed(file["path"], text))
    return sorted(groups.values(), key=lambda group: len(group.warnings), reverse=True)


def _placed(path: str, text: str) -> PlacedWarning:
    """Split the place from a warning. One about a file that `path` refers to keeps that place."""
    if found := re.match(rf"({re.escape(path)}(?::\d+)?): ", text):
        return PlacedWarning(path, found[1], text[found.end() :])
    return PlacedWarning(path, path, text)
