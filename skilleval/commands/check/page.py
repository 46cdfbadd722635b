"""Lay out what `check` found, so that a repository of hundreds of skills can still be read."""

import re
from collections.abc import Iterator, Sequence

from skilleval.core.json_types import CheckedFileJson, CheckResult
from skilleval.core.text import count, listing

# Up to this many files, each is listed with all its warnings.
_FEW_FILES = 10
# Among more files, a kind of warning is shown for this many, and counted for the rest.
_EXAMPLES = 3

# The path of each file that has a kind of warning, with its warnings of that kind.
Alike = dict[str, list[str]]


def lines(result: CheckResult) -> Iterator[str]:
    files = result["files"]
    if len(files) <= _FEW_FILES:
        for file in files:
            yield from _one_file(file, file["warnings"])
    else:
        yield from _many_files(files)
    errors = sum(len(file["errors"]) for file in files)
    warnings = sum(len(file["warnings"]) for file in files)
    totals = f"{count(errors, 'error')}, {count(warnings, 'warning')}"
    yield f"Checked {count(len(files), 'file')}: {totals}."


def _one_file(file: CheckedFileJson, warnings: Sequence[str]) -> Iterator[str]:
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


def _many_files(files: Sequence[CheckedFileJson]) -> Iterator[str]:
    """Warnings come by kind, the commonest first. Errors come last, where they are seen."""
    kinds: dict[str, Alike] = {}
    for file in files:
        for warning in file["warnings"]:
            alike = kinds.setdefault(_kind_of(warning), {})
            alike.setdefault(file["path"], []).append(warning)
    for alike in sorted(kinds.values(), key=len, reverse=True):
        yield from _like_warnings(alike)
    for file in files:
        if file["errors"] or file["rubric_hint"]:
            yield from _one_file(file, ())
    if any(len(alike) > _EXAMPLES for alike in kinds.values()):
        yield "To see every warning, check one skill's folder, or add --json."


def _like_warnings(alike: Alike) -> Iterator[str]:
    # A likely typo is worth more than the next example.
    by_file = sorted(alike.values(), key=lambda warnings: "Did you mean" not in " ".join(warnings))
    shown = [warning for warnings in by_file[:_EXAMPLES] for warning in warnings]
    hidden = [warning for warnings in by_file[_EXAMPLES:] for warning in warnings]
    yield f"{count(len(alike), 'file')} with this warning:"
    for warning in shown:
        yield f"  {warning}"
    if hidden:
        rest = f"  and {count(len(alike) - _EXAMPLES, 'more file')}"
        shown_keys = _keys_in(shown)
        if keys := [key for key in _keys_in(hidden) if key not in shown_keys]:
            rest += f", with {listing(keys, 50)}"
        yield rest
    yield ""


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
