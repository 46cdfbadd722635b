"""Lay out what `check` found, so that a repository of hundreds of skills can still be read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skilleval.commands.check.proof_page import proof_lines, proving_lines
from skilleval.core.text import count

if TYPE_CHECKING:
    from skilleval.core.json_types import CheckedFileJson, CheckResult

# Up to this many files, each is listed with all its warnings.
_FEW_FILES = 10
# Among more files, a kind of warning is shown for this many, and counted for the rest.
_EXAMPLES = 3
# These kinds name keys that take no effect. No such key may go unnamed, so a file is only
# counted, and not shown, if another that is shown has the very same warning.
_KINDS_THAT_NAME_KEYS = ("unused_keys", "agent_only_keys")


@dataclass(frozen=True)
class _FileWarnings:
    """The warnings of one kind about one file."""

    path: str
    warnings: list[str]

    def without_place(self) -> set[str]:
        place = re.compile(rf"\A{re.escape(self.path)}(:\d+)?: ")
        return {place.sub("", warning) for warning in self.warnings}


def lines(result: CheckResult) -> Iterator[str]:
    files = result["files"]
    if len(files) <= _FEW_FILES:
        for file in files:
            yield from _one_file(file, file["warnings"], is_one_of_many=False)
    else:
        yield from _many_files(files)
    errors = sum(len(file["errors"]) for file in files)
    warnings = sum(len(file["warnings"]) for file in files)
    totals = f"{count(errors, 'error')}, {count(warnings, 'warning')}"
    yield f"Checked {count(len(files), 'file')}: {totals}."
    if result["proving"]:
        yield from proving_lines(result["proving"])


def _one_file(
    file: CheckedFileJson, warnings: Sequence[str], is_one_of_many: bool
) -> Iterator[str]:
    facts: list[str] = [file["kind"]]
    if file["cases"]:
        facts.append(count(file["cases"], "case"))
    state = count(len(file["errors"]), "error") if file["errors"] else "ok"
    yield f"{file['path']}: {state} ({', '.join(facts)})"
    prefix = f"{file['path']}: "
    for label, messages in (("error", file["errors"]), ("warning", warnings)):
        for message in messages:
            yield f"  {label}: {message.removeprefix(prefix)}"
    if file["rubric_hint"]:
        yield "  rubric (a hint that only a run can confirm):"
    for rating in file["rubric_hint"]:
        quote = rating["quote"]
        if quote:
            quote = f': "{quote}"'
        yield f"    {rating['dimension']} {rating['level']}/4{quote}"
    if file["proof"]:
        yield from proof_lines(file["proof"], is_one_of_many)


def _many_files(files: Sequence[CheckedFileJson]) -> Iterator[str]:
    """List warnings by kind, the commonest first. Errors come last, where they are seen."""
    by_kind = _by_kind(files)
    some_are_hidden = False
    for kind in sorted(by_kind, key=lambda kind: len(by_kind[kind]), reverse=True):
        group = by_kind[kind]
        shown = _examples(kind, group)
        yield f"{count(len(group), 'file')} with this warning:"
        for example in shown:
            for warning in example.warnings:
                yield f"  {warning}"
        if len(shown) < len(group):
            some_are_hidden = True
            yield f"  and {count(len(group) - len(shown), 'more file')}"
        yield ""
    for file in files:
        if file["errors"] or file["rubric_hint"] or file["proof"]:
            yield from _one_file(file, (), is_one_of_many=True)
    if some_are_hidden:
        yield "To see every warning, check one skill's folder, or add --json."


def _by_kind(files: Sequence[CheckedFileJson]) -> dict[str, list[_FileWarnings]]:
    by_kind: dict[str, list[_FileWarnings]] = {}
    for file in files:
        in_file: dict[str, list[str]] = {}
        for kind, warning in zip(file["warning_kinds"], file["warnings"], strict=True):
            in_file.setdefault(kind, []).append(warning)
        for kind, warnings in in_file.items():
            by_kind.setdefault(kind, []).append(_FileWarnings(file["path"], warnings))
    return by_kind


def _examples(kind: str, group: list[_FileWarnings]) -> list[_FileWarnings]:
    """Choose the files whose warnings of this kind are shown."""
    if kind not in _KINDS_THAT_NAME_KEYS:
        return group[:_EXAMPLES]
    shown: list[_FileWarnings] = []
    said: set[str] = set()
    for file in group:
        messages = file.without_place()
        if len(shown) < _EXAMPLES or not messages <= said:
            shown.append(file)
            said |= messages
    return shown
