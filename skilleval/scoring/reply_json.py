"""Read the JSON that a judge, an editor or an extractor was asked for.

Such a reply quotes other text, and models often forget to escape what they quote. That is
forgiven here. An answer under test gets no such help.
"""

import json
import re
from itertools import islice
from typing import Any

from skilleval.core.reasoning import without_reasoning
from skilleval.scoring.find_json import json_values

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_STARTS = 1000
# It allows line breaks and tabs inside a string.
_LENIENT = json.JSONDecoder(strict=False)


def value_under(key: str, reply: str) -> Any:
    """Return the value under `key`, or raise ValueError unless the reply gives exactly one."""
    mended = _mend_objects(_ESCAPE.sub(_mend_escape, reply))
    text = without_reasoning(mended)
    found = [value for value in json_values(text) if isinstance(value, dict) and key in value]
    # With two, one may be an echo of grades that the answer wrote for itself.
    if len(found) != 1:
        raise ValueError(f"{len(found)} objects have the key '{key}'")
    # The same holds where the second is broken or cut off.
    opening = re.compile(rf'"{re.escape(key)}"\s*:\s*[\[{{]\s*[{{"]')
    if len(opening.findall(text)) > len(opening.findall(json.dumps(found[0]))):
        raise ValueError(f"a second value under '{key}' cannot be read")
    return found[0][key]


def _mend_escape(escape: re.Match[str]) -> str:
    r"""Keep the backslash of `\d`, and of `\b` and `\frac`: no model means a control character."""
    escaped = escape[1]
    if len(escaped) > 1 or escaped in '"\\/nrt':
        return escape[0]
    if escaped == "'":
        return escaped
    return "\\" + escape[0]


def _mend_objects(text: str) -> str:
    """Write the strings of each object as strict JSON, and leave the text around it alone."""
    parts = []
    position = 0
    for opening in islice(_OBJECT_START.finditer(text), _MOST_STARTS):
        start = opening.start()
        if start < position:
            continue
        try:
            _, end = _LENIENT.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        parts.append(text[position:start])
        parts.append(_STRING.sub(_mend_string, text[start:end]))
        position = end
    parts.append(text[position:])
    return "".join(parts)


def _mend_string(string: re.Match[str]) -> str:
    strict = json.dumps(_LENIENT.decode(string[0]))
    # With its bracket escaped, a quoted </think> or [/THINK] cannot be taken for a tag.
    return strict.replace("<", r"\u003c").replace("[", r"\u005b")
