"""The messages between skilleval and a worker process of its own.

They are pickled. That is safe here, since the socket has no address and only these two hold it.
"""

import asyncio
import pickle
import socket
from typing import Self

from msgspec import Struct

from skilleval.models.refusals import Refusal
from skilleval.models.wire import Answered, Json

_LENGTH_BYTES = 8


class Ready:
    """The worker has imported litellm."""


class Call(Struct, frozen=True):
    number: int
    arguments: Json


class Cancel(Struct, frozen=True):
    """Nobody waits for this call any longer, so the worker must close its connection."""

    number: int


class Ended(Struct, frozen=True):
    number: int
    outcome: Answered | Refusal


Message = Ready | Call | Cancel | Ended


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def over(cls, connected: socket.socket) -> Self:
        reader, writer = await asyncio.open_connection(sock=connected)
        return cls(reader, writer)

    def send(self, message: Message) -> None:
        """Send a message, unless the other side is gone. `receive` tells when it is."""
        if self._writer.is_closing():
            return
        data = pickle.dumps(message)
        self._writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)

    async def receive(self) -> Message | None:
        """Return the next message, or None once the other side is gone."""
        try:
            length = await self._reader.readexactly(_LENGTH_BYTES)
            data = await self._reader.readexactly(int.from_bytes(length))
        except (asyncio.IncompleteReadError, OSError):
            return None
        message: Message = pickle.loads(data)
        return message

    def close(self) -> None:
        self._writer.close()
