"""Turn what a server sends into our own records."""

import json
import re
from collections.abc import Sequence
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from msgspec import Struct, field

from skilleval.core.calls import Tool
from skilleval.core.contents import Changes, cut
from skilleval.core.errors import CallFailed
from skilleval.core.mcp import Listing, McpServer
from skilleval.core.text import encodable, listing, shorten
from skilleval.core.tool_names import LONGEST_NAME
from skilleval.tools.mcp.credentials import Credentials

_LONGEST_RESULT = 20_000
_FOREIGN_REFERENCE = re.compile(r'"\$ref": "[^#]')


class Answer(Struct, frozen=True):
    """The result of one call, as it is cached."""

    text: str
    is_error: bool = False
    # What the call did to the workspace.
    changes: Changes = field(default_factory=dict)
    # These become warnings in the report.
    notes: tuple[str, ...] = ()
    # It rests on data that others may change, such as those behind a URL.
    is_from_outside: bool = False


def answer_from(server: McpServer, result: Any, credentials: Credentials) -> Answer:
    """Read the mcp package's CallToolResult. The model is given its text alone."""
    parts = []
    notes = []
    for block in result.content:
        holder = block.resource if block.type == "resource" else block
        if hasattr(holder, "text"):
            parts.append(holder.text)
        elif block.type == "resource_link":
            parts.append(f"{block.name}: {block.uri}")
        else:
            parts.append(f"[{block.type} left out]")
            notes.append(
                f"The MCP server '{server.name}' gave a result that is not text ({block.type}), "
                "which the model was not shown."
            )
    if not parts and result.structured_content is not None:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = shown_text("\n".join(parts), credentials)
    return Answer(text, bool(result.is_error), notes=tuple(dict.fromkeys(notes)))


def shown_text(text: str, credentials: Credentials) -> str:
    return cut(credentials.blanked(encodable(text)), _LONGEST_RESULT)


def listing_from(
    server: McpServer, listed: Sequence[Any], version: str, credentials: Credentials
) -> Listing:
    """Read the mcp package's Tools. They are sorted, since their order is in cache keys."""
    by_name = {tool.name: tool for tool in listed}
    if not by_name:
        raise CallFailed("it has no tools")
    if unknown := [name for name in (*server.tools, *server.read_only) if name not in by_name]:
        raise CallFailed(f"it has no tool '{unknown[0]}', only {listing(sorted(by_name), 30)}")
    tools = []
    names: dict[str, str] = {}
    read_only = []
    for own_name in sorted(set(server.tools) or by_name):
        tool = by_name[own_name]
        # MCP allows dots and longer names, which providers refuse.
        name = re.sub(r"[^A-Za-z0-9_-]", "_", own_name)[:LONGEST_NAME]
        if name in names:
            raise CallFailed(f"two of its tools become '{name}', so choose one with `tools`")
        names[name] = own_name
        description = credentials.blanked(encodable(tool.description or "")).strip() or name
        tools.append(Tool(name, description, _parameters_of(tool, credentials)))
        if own_name in server.read_only or (tool.annotations and tool.annotations.read_only_hint):
            read_only.append(name)
    return Listing(tuple(tools), names, tuple(read_only), credentials.blanked(version))


def _parameters_of(tool: Any, credentials: Credentials) -> dict[str, Any]:
    # Providers insist on these two keys.
    parameters = {"type": "object", "properties": {}, **credentials.blanked_data(tool.input_schema)}
    fault = None
    try:
        Draft202012Validator.check_schema(parameters)
    except SchemaError as error:
        fault = shorten(error.message)
    if _FOREIGN_REFERENCE.search(json.dumps(parameters)):
        fault = "it refers to another document"
    if fault:
        raise CallFailed(
            f"the schema of its tool '{tool.name}' cannot be used ({fault}), so name the others "
            "in `tools`"
        )
    return parameters
