"""Decide which servers may be started, and keep their lists of tools in the cache."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from skilleval.cache.store import Entries
from skilleval.core.contents import Files
from skilleval.core.errors import CallFailed, InputError, NotCached, RunStopped
from skilleval.core.extras import needs_extra
from skilleval.core.mcp import SECONDS, Listing, McpServer
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.values import digest
from skilleval.tools.mcp.credentials import Credentials
from skilleval.tools.mcp.program import hash_of_program, scripts_of
from skilleval.tools.sandbox import Sandbox

if TYPE_CHECKING:
    from skilleval.tools.mcp.connection import Connection

_IN_THE_SANDBOX = (
    "It runs in the sandbox, which has no network, and only the programs of the system and of "
    "skilleval's own Python. Install it there, or give --no-sandbox if you trust it."
)
_PLACE_OUTSIDE = re.compile(r"://|(^|=)/")


def identity_of(server: McpServer) -> str:
    """Hash all that a suite says of a server, apart from what changes no result."""
    return digest(replace(server, timeout=SECONDS))


class McpServers:
    """What the trials of a command share. Each trial starts servers of its own through it."""

    def __init__(self, settings: Settings, sandbox: Sandbox, store: Entries) -> None:
        self.store = store
        self._sandbox = sandbox
        self._offline = settings.offline
        self._hosts = {host.lower() for host in _names_in(settings.allow_host)}
        self._variables = _names_in(settings.allow_env)
        # These two go by a server's identity.
        self._programs: dict[str, str] = {}
        self._refreshed: set[str] = set()

    def listing(self, server: McpServer) -> Listing | None:
        """Return a server's cached tools, unless its program has changed. It starts nothing."""
        listing = self.store.get(_listing_key(server), Listing)
        if listing is None or self._offline or listing.program == self._program(server):
            return listing
        return None

    def listings(self, servers: Iterable[McpServer]) -> dict[str, Listing]:
        """Return those that are cached, by their servers' names."""
        return {each.name: listing for each in servers if (listing := self.listing(each))}

    def check(self, server: McpServer) -> None:
        """Raise InputError if a server may not be used here. It starts nothing."""
        if not self._offline:
            self._check_allowed(server)
        elif not self.listing(server):
            raise InputError(
                f"The tools of the MCP server '{server.name}' are not in the cache, and --offline "
                "starts no server. Run it once without --offline, or import that run's cache."
            )

    async def refresh(self, server: McpServer, files: Files) -> bool:
        """Start a server to list its tools, once a command. Return whether it has changed."""
        if self._offline or identity_of(server) in self._refreshed:
            return False
        if server.command:
            await self._sandbox.check()
        connection = self.connection(server, files)
        try:
            listing = replace(await connection.open(), program=self._program(server))
        except CallFailed as failure:
            raise InputError(self._refusal(server, failure)) from None
        finally:
            await connection.close()
        before = self.store.get(_listing_key(server), Listing)
        self.store.set(_listing_key(server), listing)
        self._refreshed.add(identity_of(server))
        return before is not None and before != listing

    def connection(self, server: McpServer, files: Files) -> "Connection":
        """Return a connection that is yet to be opened."""
        if self._offline:
            raise NotCached("A tool's result is not in the cache, and --offline starts no server.")
        self._check_allowed(server)
        if find_spec("mcp") is None:
            raise InputError(needs_extra("An MCP server", "mcp"))
        from skilleval.tools.mcp.connection import Connection

        return Connection(server, Credentials(server, self._variables), self._sandbox, files)

    def check_unchanged(self, server: McpServer, before: Listing, now: Listing) -> None:
        """Stop the run if a trial finds another server than the one that earlier trials had."""
        # A description may tell of a case's files, so it is not compared here.
        if (before.version, before.names) == (now.version, now.names):
            return
        self.store.set(_listing_key(server), None)
        raise changed_in_the_run(server)

    def has_real_effects(self, server: McpServer) -> bool:
        """Tell whether a server's state may lie beyond the process that a trial starts."""
        if server.url:
            return True
        if self._sandbox.enabled:
            return False
        return Credentials(server, self._variables).are_given or _names_a_place_outside(server)

    def _check_allowed(self, server: McpServer) -> None:
        address = urlsplit(server.url)
        if server.url and not self._hosts & {address.hostname, address.netloc.lower()}:
            raise InputError(
                f"The MCP server '{server.name}' is at {address.hostname}, which you have not "
                "allowed. The model's calls would have real effects there. If you trust it with "
                f"your cases, give --allow-host {address.hostname}."
            )
        Credentials(server, self._variables)

    def _program(self, server: McpServer) -> str:
        identity = identity_of(server)
        if identity not in self._programs:
            self._programs[identity] = hash_of_program(server, self._sandbox.enabled)
        return self._programs[identity]

    def _refusal(self, server: McpServer, failure: CallFailed) -> str:
        cause = str(failure)
        sentence = f"{cause[0].upper()}{cause[1:]}."
        if server.url:
            return f"{sentence} Check its `url` and `headers`."
        if self._sandbox.enabled:
            return f"{sentence} {_IN_THE_SANDBOX}"
        return f"{sentence} Check its `command` and `args`."


def changed_in_the_run(server: McpServer) -> RunStopped:
    return RunStopped(
        f"The MCP server '{server.name}' has changed since its tools were listed. Run the command "
        "again, which then leaves its earlier results behind."
    )


def _names_a_place_outside(server: McpServer) -> bool:
    """Tell whether a command is given an address or an absolute path, as of a database."""
    scripts = scripts_of(server)
    words = [word for word in server.args if word not in scripts]
    return any(_PLACE_OUTSIDE.search(word) for word in (*words, *server.env.values()))


def _listing_key(server: McpServer) -> str:
    return "mcp-tools:" + identity_of(server)


def _names_in(flag: str | None) -> set[str]:
    return {name.strip() for name in (flag or "").split(",") if name.strip()}
