"""Build the JSON Schemas of the replies that we ask for, in the subset that providers enforce."""

from skilleval.core.schema import Schema, record

STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}


def object_with(**properties: Schema) -> Schema:
    """Describe an object. Providers need every property to be required, and keep their order."""
    return record(list(properties), **properties)


def list_of(item: Schema, least: int = 0, most: int | None = None) -> Schema:
    schema = {"type": "array", "items": item}
    limits = {"minItems": least, "maxItems": most}
    return schema | {name: limit for name, limit in limits.items() if limit}


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


def level_up_to(top: int) -> Schema:
    return {"type": "integer", "enum": list(range(top + 1))}


def optional(shape: Schema) -> Schema:
    return {"anyOf": [shape, {"type": "null"}]}
