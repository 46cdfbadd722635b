"""Stop the run when a server drops part of a prompt to fit its context window."""

import asyncio
import secrets

from msgspec import Struct

from skilleval.core.calls import Message, Reply, Request
from skilleval.core.errors import RunStopped
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.models.failures import NoRoomToThink
from skilleval.models.token_counts import (
    SMALLEST_WINDOW,
    fewest_tokens,
    fills_a_window,
    may_be_truncated,
    tokens_by_length,
    tokens_read,
)

RAISE_THE_WINDOW = (
    "Raise the server's context window: for Ollama, set OLLAMA_CONTEXT_LENGTH where the server "
    "starts, or num_ctx in the Modelfile; for llama.cpp, start it with a larger -c."
)
# The providers whose servers run on the user's machine even when no address is given.
_LOCAL_PROVIDERS = ("ollama", "ollama_chat", "lm_studio", "llamafile", "docker_model_runner")
# The padding is a word that every tokenizer takes as one token.
_PADDING_WORD = "the "
_PADDING_TOKENS = 64
# More than half, since only one of the two padded messages may be dropped.
_LEAST_RISE = 0.75
# Some APIs refuse a lower limit.
_PROBE_MAX_TOKENS = 16


def may_truncate(model: str, endpoint: str | None) -> bool:
    """Hosted providers refuse a prompt that is too long, so only other servers are watched."""
    return endpoint is not None or model.partition("/")[0] in _LOCAL_PROVIDERS


class _Size(Struct, frozen=True):
    """A prompt's size by both estimates, since either alone can be far off."""

    fewest: int
    by_length: int
    # These are the images and PDFs. Servers differ too much in their tokens to compare two.
    attached: frozenset[str]

    def covers(self, other: "_Size") -> bool:
        """The server read this prompt with padding, so a slightly longer one fits too."""
        if not other.attached <= self.attached:
            return False
        slack = _PADDING_TOKENS // 2
        return other.fewest <= self.fewest + slack and other.by_length <= self.by_length + slack


class TruncationGuard:
    """Lets through only replies to prompts that the server read whole, as far as can be told.

    Where a reply's count of tokens leaves doubt, the prompt is sent again with padding. A server
    that reads it all must count more tokens then. What that shows is kept for this command alone,
    since the user may restart the server with another window.
    """

    def __init__(self, model: Model, name: str, role: str) -> None:
        self._model = model
        self._name = name
        self._role = role
        self._probing = asyncio.Lock()
        self._whole_sizes: list[_Size] = []
        self._whole_counts: set[int | None] = set()
        self._counts_mean_nothing = False
        self._shortens_probes = True
        self._stop_message: str | None = None

    async def complete(self, request: Request) -> Reply:
        reply = await self._model.complete(request)
        if self._is_in_doubt(request, reply):
            async with self._probing:
                # Another call's probe may have settled it in the meantime.
                if self._is_in_doubt(request, reply):
                    await self._confirm(request, reply)
        return reply

    def _is_in_doubt(self, request: Request, reply: Reply) -> bool:
        if self._counts_mean_nothing or not may_be_truncated(request, reply):
            return False
        count = tokens_read(reply)
        # Anthropic's format always tells the cached tokens, and no window is this small.
        if self._name.startswith(("anthropic/", "claude")) and (count or 0) < SMALLEST_WINDOW:
            return False
        if fills_a_window(reply) and count not in self._whole_counts:
            return True
        size = _size_of(request)
        return not any(whole.covers(size) for whole in self._whole_sizes)

    async def _confirm(self, request: Request, reply: Reply) -> None:
        """Raise RunStopped unless the server shows that it reads this prompt whole."""
        if self._stop_message:
            raise RunStopped(self._stop_message, "truncated")
        count = tokens_read(reply) or 0
        if await self._reads_whole(request, count):
            self._whole_sizes.append(_size_of(request))
            self._whole_counts.add(count)
            return
        estimate = max(fewest_tokens(request), tokens_by_length(request)) + request.attached_tokens
        self._stop_message = (
            f"The server of the {self._role} ({self._name}) drops part of a prompt that is longer "
            f"than its context window. It counted {count:,} tokens of a prompt of roughly "
            f"{round(estimate, -2):,}, and did not count text that was added as a test. Such "
            f"replies show nothing, and were not cached. {RAISE_THE_WINDOW}"
        )
        raise RunStopped(self._stop_message, "truncated")

    async def _reads_whole(self, request: Request, count: int) -> bool:
        probe = _probe(request, _PADDING_TOKENS)
        padded = await self._send(probe)
        padded_count = tokens_read(padded)
        if padded_count is None:
            # It refused the longer prompt outright, or it gives no counts to go by.
            return True
        rise = padded_count - count
        if rise >= _LEAST_RISE * _PADDING_TOKENS:
            rose_by_the_padding = rise <= 1.5 * _PADDING_TOKENS and not fills_a_window(padded)
            if rose_by_the_padding or not may_be_truncated(probe, padded):
                return True
        # The first count may have left out cached tokens, so it is taken again without them.
        plain_count = await self._count(_probe(request, 0))
        if padded_count - plain_count > 2 * _PADDING_TOKENS:
            # The prefix cache filled between the two, so they cannot be compared.
            padded_count = await self._count(_probe(request, _PADDING_TOKENS))
        rise = padded_count - plain_count
        if rise >= _LEAST_RISE * _PADDING_TOKENS:
            return True
        # The padding alone shows whether this server's counts follow the prompt at all.
        empty = replace(request, messages=(Message("user", ""),), tools=())
        padding_count = await self._count(_probe(empty, _PADDING_TOKENS))
        if padding_count == padded_count:
            self._counts_mean_nothing = True
            return True
        return rise >= _LEAST_RISE * padding_count

    async def _count(self, probe: Request) -> int:
        return tokens_read(await self._send(probe)) or 0

    async def _send(self, probe: Request) -> Reply:
        if self._shortens_probes:
            try:
                return await self._model.complete(replace(probe, max_tokens=_PROBE_MAX_TOKENS))
            except NoRoomToThink:
                self._shortens_probes = False
        return await self._model.complete(probe)


def _size_of(request: Request) -> _Size:
    attached = frozenset(each.sha256 for each in request.attachments)
    return _Size(fewest_tokens(request), tokens_by_length(request), attached)


def _probe(request: Request, padding_tokens: int) -> Request:
    """Return the request with a new beginning, which no prefix cache holds, and with padding.

    The padding is shared between the system message and the one after it, since a server that
    drops whole messages begins with one of these.
    """
    messages = list(request.messages)
    padded = 2 if messages[0].role == "system" and len(messages) > 1 else 1
    padding = _PADDING_WORD * (padding_tokens // padded)
    for index in range(padded):
        messages[index] = replace(messages[index], content=padding + messages[index].content)
    messages[0] = replace(messages[0], content=f"{secrets.token_hex(4)} {messages[0].content}")
    return replace(request, messages=tuple(messages))
