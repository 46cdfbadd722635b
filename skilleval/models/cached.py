"""Answer from the cache where we can, and store every new reply at once."""

import asyncio
from collections.abc import Callable

from skilleval.cache.group_commit import GroupCommit
from skilleval.cache.store import CacheFailed, Store
from skilleval.core.calls import Installed, Reply, Request
from skilleval.core.errors import CallFailed, NoMoreCalls, NotCached
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.core.values import digest
from skilleval.models.token_counts import looks_truncated
from skilleval.models.truncation import RAISE_THE_WINDOW

_NOTHING_INSTALLED = Installed()
# A run looks at its first replies before it starts. So many stay in memory until they are used.
_MOST_PEEKED = 2000


def request_key(identity: str, endpoint: str | None, request: Request) -> str:
    """Hash our own record of a request, so that no upgrade of litellm empties the cache.

    The seed is in it even where the model refuses one, since it keeps repeats apart.
    """
    controls = (float(request.temperature), request.max_tokens, request.seed, request.ask)
    folder: list[object] = [] if request.workspace is None else [request.workspace]
    if request.installed != _NOTHING_INSTALLED:
        folder.append(request.installed)
    session = [] if request.session is None else [request.session.identity]
    # An original follows from the messages before it, and holds ids that differ in every run.
    messages = [replace(each, original="") if each.original else each for each in request.messages]
    messages = [each.without_file_contents() for each in messages]
    parts = (identity, endpoint, messages, request.tools, controls, *folder, *session)
    return "reply:" + digest(*parts)


class Cached:
    def __init__(
        self,
        model: Model | None,
        store: Store,
        key: Callable[[Request], str],
        price: Callable[[Reply], Reply],
        may_truncate: bool,
    ) -> None:
        """Wrap a model. Where there is none, a miss stops the run.

        `may_truncate` says that the server could have dropped part of a prompt without a word.
        """
        self.hits = 0
        self.failed: str | None = None
        self._model = model
        self._store = store
        self._new_replies = GroupCommit(store)
        self._key = key
        self._price = price
        self._may_truncate = may_truncate
        self._peeked: dict[str, Reply] = {}
        # Each key that is being asked for has an event, which is set when that call ends.
        self._asking: dict[str, asyncio.Event] = {}

    def peek(self, request: Request) -> Reply | None:
        """Return the cached reply, if there is one, and keep it at hand for `complete`."""
        key = self._key(request)
        reply = self._stored(key, request)
        if reply and len(self._peeked) < _MOST_PEEKED:
            self._peeked[key] = reply
        return reply

    def _stored(self, key: str, request: Request) -> Reply | None:
        """Return the cached reply, unless there is none that can be trusted."""
        reply = self._read(key)
        if reply is None:
            return None
        # An overflow is free to ask again, and the server's context may have been raised since.
        if reply.finish == "context_overflow" and self._model:
            return None
        if self._is_truncated(key, request, reply):
            return None
        return reply

    def _read(self, key: str) -> Reply | None:
        if key not in self._peeked:
            return self._store.get(key, Reply)
        # It may have been peeked at for an earlier run, and this run's export needs it too.
        self._store.note_use(key)
        return self._peeked.pop(key)

    def _is_truncated(self, key: str, request: Request, reply: Reply) -> bool:
        """Tell by its count whether an earlier version cached a reply to a truncated prompt."""
        if not (self._may_truncate and looks_truncated(request, reply)):
            return False
        return self._store.get(f"whole:{key}", float) != reply.created

    async def _keep(self, key: str, request: Request, reply: Reply) -> Reply:
        """Store a new reply, and return the reply that the cache then holds."""
        if not await self._new_replies.add(key, reply):
            # Another process may have been quicker, and both must be able to repeat their runs.
            if first := self._stored(key, request):
                return first
            self._store.set(key, reply)
        if self._may_truncate and looks_truncated(request, reply):
            # A new reply has passed the truncation guard, however its count looks.
            self._store.set(f"whole:{key}", reply.created)
        return reply

    def _offline_miss(self, key: str, request: Request) -> CallFailed | NoMoreCalls:
        reply = self._store.get(key, Reply)
        if reply and self._is_truncated(key, request, reply):
            return NoMoreCalls(
                "A cached reply cannot be used: its count of tokens shows that the server dropped "
                f"part of the prompt. {RAISE_THE_WINDOW} Then leave --offline out.",
                "truncated",
            )
        if refused := self._store.get(f"refused:{key}", str):
            return CallFailed(refused)
        return NotCached(
            "Some calls are not in the cache, and --offline makes none. Name the model "
            "and address of the first run, import its entries, or leave --offline out."
        )

    async def complete(self, request: Request) -> Reply:
        key = self._key(request)
        # Two like requests must get one reply, or a rerun would differ from this run.
        while key in self._asking:
            await self._asking[key].wait()
        if reply := self._stored(key, request):
            self.hits += 1
            # Stated prices hold for every arm, or old and new prices would be compared.
            return replace(self._price(reply), key=key, cached=True)
        if self._model is None:
            raise self._offline_miss(key, request)
        if self.failed:
            raise CacheFailed(self.failed)
        self._asking[key] = asyncio.Event()
        try:
            reply = await self._ask(self._model, key, request)
        finally:
            self._asking.pop(key).set()
        return replace(reply, key=key)

    async def _ask(self, model: Model, key: str, request: Request) -> Reply:
        try:
            reply = await model.complete(request)
        except CallFailed as failure:
            # Only --offline reads this, to repeat this run. Any other run asks again.
            self._store.set(f"refused:{key}", str(failure))
            raise
        try:
            return await self._keep(key, request, reply)
        except CacheFailed as failure:
            # It is paid for, so its trial is finished.
            self.failed = str(failure)
            return reply
