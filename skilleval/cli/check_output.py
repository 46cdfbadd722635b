"""Print what `check` found, so that a repository of hundreds of skills can still be read."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from skilleval.cli.output import out
from skilleval.core.text import count, listing

if TYPE_CHECKING:
    from skilleval.studies.check import CheckedFile

# Up to this many files, each is listed with all its warnings.
_FEW_FILES = 10
# Among more files, a kind of warning is shown for this many, and counted for the rest.
_EXAMPLES = 3

# The path of each file that has a kind of warning, with its warnings of that kind.
Alike = dict[str, list[str]]


def print_checked(files: Sequence["CheckedFile"]) -> None:
    if len(files) <= _FEW_FILES:
        for file in files:
            _print_file(file, file.warnings)
    else:
        _print_many(files)
    errors = sum(len(file.errors) for file in files)
    warnings = sum(len(file.warnings) for file in files)
    totals = f"{count(errors, 'error')}, {count(warnings, 'warning')}"
    out(f"Checked {count(len(files), 'file')}: {totals}.")


def _print_file(file: "CheckedFile", warnings: Sequence[str]) -> None:
    facts: list[str] = [file.kind]
    if file.cases:
        facts.append(count(file.cases, "case"))
    state = count(len(file.errors), "error") if file.errors else "ok"
    out(f"{file.path}: {state} ({', '.join(facts)})")
    for label, messages in (("error", file.errors), ("warning", warnings)):
        for message in messages:
            out(f"  {label}: {message.removeprefix(f'{file.path}: ')}")
    if file.rubric_hint:
        out("  rubric (a hint that only a run can confirm):")
    for rating in file.rubric_hint:
        quote = f': "{rating.quote}"' if rating.quote else ""
        out(f"    {rating.dimension} {rating.level}/4{quote}")


def _print_many(files: Sequence["CheckedFile"]) -> None:
    """Warnings come by kind, the commonest first. Errors come last, where they are seen."""
    kinds: dict[str, Alike] = {}
    for file in files:
        for warning in file.warnings:
            alike = kinds.setdefault(_kind_of(warning), {})
            alike.setdefault(file.path, []).append(warning)
    for alike in sorted(kinds.values(), key=len, reverse=True):
        _print_alike(alike)
    for file in files:
        if file.errors or file.rubric_hint:
            _print_file(file, ())
    if any(len(alike) > _EXAMPLES for alike in kinds.values()):
        out("To see every warning, check one skill's folder, or add --json.")


def _print_alike(alike: Alike) -> None:
    # A likely typo is worth more than the next example.
    by_file = sorted(alike.values(), key=lambda warnings: "Did you mean" not in " ".join(warnings))
    shown = [warning for warnings in by_file[:_EXAMPLES] for warning in warnings]
    hidden = [warning for warnings in by_file[_EXAMPLES:] for warning in warnings]
    out(f"{count(len(alike), 'file')} with this warning:")
    for warning in shown:
        out(f"  {warning}")
    if hidden:
        rest = f"  and {count(len(alike) - _EXAMPLES, 'more file')}"
        shown_keys = _keys_in(shown)
        if keys := [key for key in _keys_in(hidden) if key not in shown_keys]:
            rest += f", with {listing(keys, 50)}"
        out(rest)
    out("")


def _keys_in(warnings: Sequence[str]) -> list[str]:
    """The keys that these warnings name. What stands in parentheses is the user's own text."""
    text = "\n".join(_message(warning).partition(" (")[0] for warning in warnings)
    return list(dict.fromkeys(re.findall(r"`[^`\n]+`", text)))


def _message(warning: str) -> str:
    """The warning without its file and line."""
    return warning.partition(": ")[2]


def _kind_of(warning: str) -> str:
    """Like warnings differ only in their numbers, their quoted names, and what follows a colon."""
    opening = re.split(r": |\. ", _message(warning))[0]
    return re.sub(r"(?<!\w)'.*?'(?!\w)|`.*?`|\d[\d,/]*|s\b", "", opening)
