"""Building blocks of our JSON Schemas."""

from collections.abc import Mapping, Sequence
from typing import Any

Schema = Mapping[str, Any]

# An editor reads `id: 7` as a number, so text must allow one. We keep it as it was typed.
TEXT: Schema = {"type": ["string", "number", "boolean"]}
# A list of texts, or one.
TEXTS: Schema = {"type": ["array", "string", "number"], "items": TEXT}
BOOLEAN: Schema = {"type": "boolean"}


def record(required: Sequence[str] = (), /, **properties: Schema) -> Schema:
    return {
        "type": "object",
        "required": list(required),
        "properties": properties,
        "additionalProperties": False,
    }


def about(schema: Schema, description: str) -> Schema:
    return {**schema, "description": description}
