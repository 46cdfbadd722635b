"""What the sessions of all agent programs have in common."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from skilleval.core.calls import Message, Usage
from skilleval.core.records import replace
from skilleval.core.sessions import ServedTools
from skilleval.models.programs.process import Ended

# An agent knows our MCP server by this name, and puts the prefix before the name of each tool.
TOOL_SERVER = "tools"
TOOL_PREFIX = f"mcp__{TOOL_SERVER}__"
# An agent waits so long for a tool. Our own limits come first, and leave the trial unscored.
TOOL_SECONDS = 24 * 60 * 60
_LOOPBACK = "127.0.0.1"


class Opening(Struct, frozen=True):
    """A session starts from the command that would run the program for a single message."""

    words: Sequence[str]
    environment: Mapping[str, str]
    work: Path
    # No trial's commands can read this folder.
    private: Path
    history: Sequence[Message]
    tools: ServedTools | None


class Dialogue(Protocol):
    """One session of a program. Nothing runs before the first message."""

    async def say(self, message: str, seconds: float) -> Ended:
        """Send a message of the user's, and return what the program wrote in that turn."""

    def usage_of_turn(self, reported: Usage) -> Usage:
        """Return what the latest turn used, where the program reports a running total."""


class RunningTotals:
    """Turns figures that count from the start of a session into those of each turn."""

    def __init__(self, *names: str) -> None:
        self._before: dict[str, float] = dict.fromkeys(names, 0)

    def of_turn(self, reported: Usage) -> Usage:
        usage = reported
        for name, before in self._before.items():
            total = getattr(reported, name)
            if total is not None and total >= before:
                usage = replace(usage, **{name: total - before})
                self._before[name] = total
        return usage


def without_proxy_for_tools(environment: Mapping[str, str]) -> dict[str, str]:
    """Keep the calls to our server on this machine, where the user has set a proxy."""
    listed = environment.get("no_proxy") or environment.get("NO_PROXY")
    if listed == "*":
        return dict(environment)
    hosts = f"{listed},{_LOOPBACK}" if listed else _LOOPBACK
    return {**environment, "no_proxy": hosts, "NO_PROXY": hosts}
