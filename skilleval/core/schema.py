"""Build the JSON Schemas of our files from small parts."""

from collections.abc import Mapping, Sequence
from typing import Any

Schema = Mapping[str, Any]

# An editor reads `id: 7` as a number, so text must allow one. We keep it as it was typed.
TEXT: Schema = {"type": ["string", "number", "boolean"]}
# This allows a list of texts, or a single one.
TEXTS: Schema = {"type": ["array", "string", "number"], "items": TEXT}
BOOLEAN: Schema = {"type": "boolean"}


def record(required: Sequence[str] = (), /, **properties: Schema) -> Schema:
    """Return the schema of an object that has these properties and no others."""
    return {
        "type": "object",
        "required": list(required),
        "properties": properties,
        "additionalProperties": False,
    }


def about(schema: Schema, description: str) -> Schema:
    """Add the description that an editor shows."""
    return {**schema, "description": description}
