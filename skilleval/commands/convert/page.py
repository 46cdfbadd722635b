"""Say what `convert` wrote, and what it left out."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.core.invocation import plain_command
from skilleval.core.text import count, listing


def lines(result: Mapping[str, Any]) -> Iterator[str]:
    for warning in result["warnings"]:
        yield f"warning: {warning}"
    suite, *others = result["files"]
    yield f"Wrote {count(result['cases'], 'case')} to {suite}."
    if others:
        yield f"Their files are in {listing(others)}."
    if checks := result["checks_left_out"]:
        yield f"{count(checks, 'check')} cannot be run. Each stands under its case's `left_out`."
    if cases := result["cases_left_out"]:
        yield f"{count(cases, 'case')} could not be converted. The file's first lines say why."
    yield "To run it, name it after your skill, in `compare` or any other command."
    yield f"Next: {plain_command('check', suite).line()}"
