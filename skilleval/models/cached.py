"""Answer from the cache where we can, and store every new reply at once."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakValueDictionary

from skilleval.cache.store import CacheFailed, Store
from skilleval.core.calls import Reply, Request
from skilleval.core.errors import CallFailed, NoMoreCalls
from skilleval.core.protocols import Model
from skilleval.core.values import digest


def request_key(identity: str, endpoint: str | None, request: Request) -> str:
    """Our own record of a request, so that no upgrade of litellm empties the cache.

    The seed is in it even where the model refuses one: it keeps repeats apart.
    """
    controls = (float(request.temperature), request.max_tokens, request.seed, request.ask)
    folder = [] if request.workspace is None else [request.workspace]
    return "reply:" + digest(identity, endpoint, request.messages, request.tools, controls, *folder)


class Cached:
    def __init__(
        self,
        model: Model | None,
        store: Store,
        key: Callable[[Request], str],
        price: Callable[[Reply], Reply],
    ) -> None:
        """With no `model`, a miss stops the run."""
        self.hits = 0
        self.failed: str | None = None
        self._model = model
        self._store = store
        self._key = key
        self._price = price
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def peek(self, request: Request) -> Reply | None:
        return self._stored(self._key(request))

    def _stored(self, key: str) -> Reply | None:
        reply = self._store.get(key, Reply)
        # An overflow is free to ask again, and the server's context may have been raised since.
        return None if reply and reply.finish == "context_overflow" and self._model else reply

    async def complete(self, request: Request) -> Reply:
        key = self._key(request)
        # Two like requests must get one reply, or a rerun would differ from this run.
        async with self._asking.setdefault(key, asyncio.Lock()):
            if reply := self._stored(key):
                self.hits += 1
                # Stated prices hold for every arm, or old and new prices would be compared.
                return replace(self._price(reply), key=key, cached=True)
            if self._model is None:
                if refused := self._store.get(f"refused:{key}", str):
                    raise CallFailed(refused)
                raise NoMoreCalls(
                    "Some calls are not in the cache, and --offline makes none. Name the model "
                    "and address of the first run, import its entries, or leave --offline out."
                )
            if self.failed:
                raise CacheFailed(self.failed)
            try:
                reply = await self._model.complete(request)
            except CallFailed as failure:
                # Only for --offline, to repeat this run. Any other asks again.
                self._store.set(f"refused:{key}", str(failure))
                raise
            try:
                # Another process may have been quicker, and both must be able to repeat theirs.
                if (first := self._stored(key)) is None:
                    self._store.set(key, reply)
                reply = first or reply
            except CacheFailed as failure:
                # It is paid for, so its trial is finished.
                self.failed = str(failure)
            return replace(reply, key=key)
