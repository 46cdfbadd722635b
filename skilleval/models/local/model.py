"""Put an embedded model behind the Model protocol."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from skilleval.core.calls import Reply, Request, Usage
from skilleval.core.errors import InputError
from skilleval.core.extras import has_local_extra, needs_extra
from skilleval.core.model_spec import Prices
from skilleval.core.text import shorten
from skilleval.models.key_notices import KeyRoute
from skilleval.models.local.catalog import CONTEXT, DEFAULT_MAX_TOKENS, RUNTIME, Checkpoint
from skilleval.models.text_tools import as_plain_text, with_calls

if TYPE_CHECKING:
    from skilleval.models.local.runtime import Runtime


class LocalModel:
    def __init__(self, checkpoint: Checkpoint, say: Callable[[str], None], option: str) -> None:
        """`option` is the one with which the user chose this model."""
        self._option = option
        self.identity = f"{checkpoint.repository}@{checkpoint.revision}/{RUNTIME}"
        self.endpoint: str | None = None
        self._checkpoint = checkpoint
        self._say = say
        self._runtime: Runtime | None = None
        # One call already uses every core.
        self._thread = ThreadPoolExecutor(1)

    def prices(self) -> Prices:
        return 0.0, 0.0

    def key_routes(self) -> list[KeyRoute]:
        return []

    def prepare(self, requests: list[Request]) -> None:
        runtime = self._load()
        for request in requests:
            system, rest = runtime.prompt(as_plain_text(request).messages)
            _room(request, system, rest, self._option)

    async def complete(self, request: Request) -> Reply:
        cancelled = threading.Event()
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._thread, self._answer, request, cancelled)
        finally:
            cancelled.set()

    def _load(self) -> "Runtime":
        if self._runtime is None:
            if not has_local_extra():
                raise InputError(needs_extra("The embedded model", "local"))
            from skilleval.models.local.install import install
            from skilleval.models.local.runtime import Runtime

            folder = install(self._checkpoint, self._say)
            try:
                self._runtime = Runtime(folder)
            except Exception as error:  # onnxruntime and tokenizers raise bare Exceptions.
                raise InputError(
                    f"The model in {folder} does not load: {shorten(str(error), 200)} "
                    "Delete that folder, and it will be downloaded again."
                ) from error
        return self._runtime

    def _answer(self, request: Request, cancelled: threading.Event) -> Reply:
        runtime = self._load()
        started = time.perf_counter()
        system, rest = runtime.prompt(as_plain_text(request).messages)
        is_later_step = any(message.role == "assistant" for message in request.messages)
        if len(system) + len(rest) >= CONTEXT and is_later_step:
            # Its own actions overflowed it, which is the arm's failure and not the user's.
            return Reply("", "context_overflow", Usage(cost=0.0, context_share=1.0), time.time())
        room = _room(request, system, rest, self._option)
        tokens, ended = runtime.generate(
            system,
            rest,
            most=min(request.max_tokens or DEFAULT_MAX_TOKENS, room),
            temperature=request.temperature,
            seed=request.seed,
            cancelled=cancelled,
        )
        given = len(system) + len(rest)
        latency = time.perf_counter() - started
        reply = Reply(
            text=runtime.decode(tokens),
            finish="stop" if ended else "cut_off",
            usage=Usage(given, len(tokens), 0.0, latency, given / CONTEXT),
            created=time.time(),
            context_size=CONTEXT,
            model_version=self._checkpoint.version,
        )
        return with_calls(reply) if request.tools else reply


def _room(request: Request, system: list[int], rest: list[int], option: str) -> int:
    """Return how many tokens are left for the answer. Refuse a prompt that leaves none."""
    given = len(system) + len(rest)
    if given >= CONTEXT:
        raise InputError(
            f"Case '{request.case}' in the {request.arm} arm takes {given:,} tokens "
            f"({len(system):,} of system prompt, {len(rest):,} of input), and the embedded model's "
            f"context holds {CONTEXT:,}. Shorten it, or name a larger model with {option}."
        )
    return CONTEXT - given
