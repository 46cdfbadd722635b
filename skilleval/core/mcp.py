"""The MCP servers that a suite names, and the tools that each one lists."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from skilleval.core.calls import Tool
from skilleval.core.contents import Files

SECONDS = 60.0
# This finds ${NAME} and ${NAME:-default}, as .mcp.json has them.
VARIABLE = re.compile(r"\$\{(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>[^}]*))?\}")
# A trial has these notes if it used a server whose data lie outside the trial.
FROM_THE_CACHE = (
    "Results of an MCP server came from the cache, and its data may have changed since. Raise its "
    "`version` in the suite to ask it again."
)
SHARED_STATE = (
    "The model called tools that may change data behind an MCP server, which cannot be reset. One "
    "arm may have seen what another did, so the comparison may be unfair. Use mocks, or list the "
    "tools that change nothing in the server's `read_only`."
)


@dataclass(frozen=True)
class McpServer:
    """A server with either a `command` or a `url`. It holds names of variables, never values."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # The server's own code from the suite's folder, which the model never sees.
    files: Files = field(default_factory=dict)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    # If any are named, the model gets these tools only.
    tools: tuple[str, ...] = ()
    # The seconds that it may take to start, and for each call.
    timeout: float = SECONDS
    # The user raises this to leave cached results behind.
    version: str = ""
    # The user says that these tools change nothing, where the server does not say so itself.
    read_only: tuple[str, ...] = ()


class Listing(Struct, frozen=True):
    """What a server said of itself when it was last started."""

    # They have the names that the model is shown.
    tools: tuple[Tool, ...]
    # The server's own name for each of them.
    names: Mapping[str, str]
    # The server or the user says that these change nothing.
    read_only: tuple[str, ...] = ()
    # The name and version that it reports.
    version: str = ""
    # A hash of the installed program that a command starts.
    program: str = ""
