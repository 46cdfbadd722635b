"""Read the reasoning effort and the extra JSON that a user adds to a model's requests."""

import json
from collections.abc import Mapping
from typing import Any

from skilleval.core.errors import InputError, Problem

# A flag gives JSON text. A file or Python may also give a mapping.
GivenBody = str | Mapping[str, Any] | None


def read_extra_body(flag: str, given: GivenBody) -> dict[str, Any]:
    """Return the fields to add to each request, as plain JSON values."""
    if given is None:
        return {}
    fix = f"""Write it like {flag} '{{"top_p": 0.9}}'."""
    try:
        body = json.loads(given) if isinstance(given, str) else dict(given)
    except ValueError as error:
        raise InputError(Problem(f"{flag} is not valid JSON: {error}.", fix)) from None
    if not isinstance(body, dict):
        raise InputError(Problem(f"{flag} must be a JSON object.", fix))
    return body
