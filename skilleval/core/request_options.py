"""Read the reasoning effort and the extra JSON that a user adds to a model's requests."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from skilleval.core.errors import InputError, Problem

# A flag gives JSON text. A file or Python may also give a mapping.
GivenBody = str | Mapping[str, Any] | None

_LEAVE_OUT = "Leave it out."
# Each field that an extra body must not set has the advice that its error gives.
_RESERVED = {
    **dict.fromkeys(
        ("messages", "prompt", "input", "contents", "system", "instructions"),
        "The prompt comes from the skill and the suite.",
    ),
    **dict.fromkeys(
        ("tools", "tool_choice", "functions", "function_call"),
        "The tools come from the skill and the suite.",
    ),
    **dict.fromkeys(("model", "models"), "Name one model, with {model}."),
    **dict.fromkeys(("stream", "stream_options"), "skilleval reads each reply whole."),
    **dict.fromkeys(
        ("max_tokens", "max_completion_tokens", "max_output_tokens"),
        "For the model under test, use --max-tokens.",
    ),
    **dict.fromkeys(
        ("api_key", "headers", "extra_headers"),
        "The body is saved with the run, so give a secret in a key's variable or with {header}.",
    ),
    "n": "Use --repeats for more answers to each case.",
    "seed": "Use --seed, from which each trial gets a seed of its own.",
    "temperature": "For the model under test, use --temperature.",
    "reasoning_effort": "Use {effort}.",
    "extra_body": "Write its fields at the top level.",
}


class RequestOptions(Struct, frozen=True):
    """What the user added to the requests of one model. It holds no header."""

    # This is "model" for the model under test, or else "judge", "editor" or "extractor".
    role: str
    model: str
    reasoning_effort: str | None
    extra_body: Mapping[str, Any]


def read_effort(flag: str, given: str | None) -> str | None:
    """Return the level, or None for an empty one.

    Any word is a level, since providers differ and add levels. Each refuses those that it lacks.
    """
    if given is None or given == "":
        return None
    if isinstance(given, str) and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", given):
        return given
    fix = "Give one of your provider's levels, such as none, minimal, low, medium, high or max."
    raise InputError(Problem(f"{flag} takes one word.", fix))


def read_extra_body(flag: str, given: GivenBody) -> dict[str, Any]:
    """Return the fields to add to each request, as plain JSON values in a fixed order."""
    if given is None:
        return {}
    fix = """Write it like {"top_p": 0.9}. In a shell, put single quotes around it."""
    try:
        value = json.loads(given) if isinstance(given, str) else given
        if not isinstance(value, Mapping):
            raise InputError(Problem(f"{flag} must be a JSON object.", fix))
        # This refuses what JSON cannot carry, such as a date, NaN or half of a character.
        text = json.dumps(dict(value), allow_nan=False, ensure_ascii=False, sort_keys=True)
        body: dict[str, Any] = json.loads(text.encode())
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(Problem(f"{flag} is not valid JSON: {error}.", fix)) from None
    return body


def reserved_field_problems(
    flag: str, body: Mapping[str, Any], *, model: str, effort: str, header: str
) -> list[Problem]:
    """Refuse the fields that would break the experiment. The keywords name the role's options."""
    problems = []
    for name in body:
        if name in _RESERVED:
            advice = _RESERVED[name].format(model=model, effort=effort, header=header)
            problems.append(Problem(f"{flag} cannot set `{name}`.", f"{_LEAVE_OUT} {advice}"))
    return problems
