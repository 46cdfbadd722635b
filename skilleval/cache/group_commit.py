"""Store the values that arrive at the same moment in one transaction, since a commit is slow."""

import asyncio
from typing import Any

from msgspec import Struct

from skilleval.cache.codec import encode
from skilleval.cache.store import Store


class _Waiting(Struct, frozen=True):
    key: str
    text: str
    is_new: asyncio.Future[bool]


class GroupCommit:
    """A value waits for one turn of the event loop, and never for a timer or for other values."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[_Waiting] = []

    async def add(self, key: str, value: Any) -> bool:
        """Store the value unless the key has one, and tell whether it was stored.

        The value is stored even if the caller is cancelled in the meantime.
        """
        loop = asyncio.get_running_loop()
        waiting = _Waiting(key, encode(value).decode(), loop.create_future())
        if not self._waiting:
            loop.call_soon(self._commit)
        self._waiting.append(waiting)
        return await waiting.is_new

    def _commit(self) -> None:
        group = self._waiting
        self._waiting = []
        try:
            results = self._store.add_texts([(each.key, each.text) for each in group])
        except Exception as error:
            for each in group:
                if not each.is_new.cancelled():
                    each.is_new.set_exception(error)
            return
        for each, is_new in zip(group, results, strict=True):
            if not each.is_new.cancelled():
                each.is_new.set_result(is_new)
