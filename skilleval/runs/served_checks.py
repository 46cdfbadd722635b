"""Refuse a run whose tools could not be served to its agent through MCP."""

from collections.abc import Collection
from importlib.util import find_spec

from skilleval.core.errors import InputError
from skilleval.core.extras import needs_extra
from skilleval.core.plugins import AGENTS


def check_served(names: Collection[str], agent: str | None) -> None:
    if find_spec("mcp") is None:
        raise InputError(needs_extra(f"Giving the suite's tools to --agent {agent}", "mcp"))
    for name in AGENTS.load(agent or "").OWN_TOOLS:
        if name in names:
            raise InputError(
                f"The suite has a tool named '{name}', and so has --agent {agent}. A check could "
                "not tell their calls apart. Rename the suite's tool, or leave it out of its "
                "server's `tools`."
            )
