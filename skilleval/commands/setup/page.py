"""Say what `setup` did."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.core.invocation import plain_command


def lines(result: Mapping[str, Any]) -> Iterator[str]:
    suite = result["suite"]
    yield f"{result['title']} is installed in {result['folder']}."
    yield f"Its data's licence is {result['licence']}. Credit: {result['credit']}"
    yield from result["notes"]
    if result["written"]:
        yield f"Wrote {suite}. To try it, name it after your skill in `compare`, with --sample 10."
        yield f"Next: {plain_command('check', suite).line()}"
    elif result["differs"]:
        yield f"{suite} holds another suite, and was left as it is. Name a new file with --out."
    else:
        yield f"{suite} exists, and was left as it is."
