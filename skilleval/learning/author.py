"""A model that writes or rates skills, and what it is shown of a trial."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from skilleval.core.contents import cut, excerpt, readable
from skilleval.core.errors import CallFailed
from skilleval.core.inputs import Case, Suite
from skilleval.core.text import encodable
from skilleval.core.trials import Evidence, Transcript, Trial
from skilleval.core.values import as_text
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.runs.lab import Lab
from skilleval.runs.loop import run_async
from skilleval.scoring.judge import Malformed, Overflow, ask_for

T = TypeVar("T")


class Author:
    def __init__(
        self,
        lab: Lab,
        model: str,
        api_base: str | None,
        role: str,
        api_key_env: str | None = None,
        **more: Any,
    ) -> None:
        self.name = model
        self.role = role
        self._model = lab.helper(role, model, api_base, api_key_env, **more)
        self._settings = lab.settings
        embedded = model in CHECKPOINTS
        # The characters of trials that one request may hold.
        self.room = 6_000 if embedded else 40_000
        self._max_tokens = 768 if embedded else None

    def get_ready(self) -> None:
        self._model.get_ready()

    def prices(self) -> tuple[float, float] | None:
        return self._model.prices()

    async def ask(
        self, instructions: str, data: Any, key: str, read: Callable[[Any], T], **request: Any
    ) -> T:
        """Raises Malformed where it never keeps the format, or this request is refused for good."""
        usual = {"seed": self._settings.seed, "max_tokens": self._max_tokens, "arm": self.role}
        try:
            return await ask_for(self._model, instructions, data, key, read, **usual | request)
        except CallFailed as failure:
            if failure.retry or isinstance(failure, Malformed | Overflow):
                raise
            raise Malformed(f"its provider refused the request ({failure})") from None

    def each(self, work: Callable[[Any], Awaitable[T]], items: Iterable[Any]) -> list[T]:
        """In the items' order, however they finish."""
        slots = asyncio.Semaphore(self._settings.concurrency)

        async def one(item: Any) -> T:
            async with slots:
                return await work(item)

        async def every() -> list[T]:
            tasks = [asyncio.ensure_future(one(item)) for item in items]
            try:
                return await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

        return run_async(every())

    async def fitted(self, ask: Callable[[int], Awaitable[T]]) -> T:
        """With less room each time, while the model's context overflows."""
        for room in (self.room, self.room // 3):
            with suppress(Overflow):
                return await ask(room)
        return await ask(self.room // 9)


def text_in(value: Any) -> str:
    """For readers of replies: raises unless it is some text."""
    if not isinstance(value, str) or not any(map(str.isalnum, value)):
        raise ValueError(value)
    return encodable(value.strip()).replace("\0", "").replace("\r\n", "\n")


@dataclass(frozen=True)
class Attempt:
    case: Case
    trial: Trial
    evidence: Evidence

    @property
    def name(self) -> str:
        return f"{self.case.id}#{self.trial.repeat + 1}"

    def shown(self, suite: Suite, room: int, with_answer: bool = True) -> dict[str, Any]:
        """Without `with_answer`, nothing in it tells the expected answer."""
        view: dict[str, Any] = {"system": cut(suite.system, room // 8)} if suite.system else {}
        view["score"] = round(self.trial.score or 0, 2)
        view["steps"] = fit(steps_of(self.evidence.transcript), room)
        if files := readable(self.evidence.transcript.files):
            view["files_written"] = {n: excerpt(files[n], room // 40) for n in list(files)[:5]}
        if with_answer and self.case.expected is not None:
            view["reference"] = cut(as_text(self.case.expected), room // 8)
        faults = [
            f"{what}: {why}"
            for name, score in self.evidence.scores.items()
            for what, value, why in (
                (name, score.value, score.evidence),
                *((grade.text, grade.value, grade.evidence) for grade in score.grades),
            )
            if why and value != 1
        ]
        return view | (
            {"faults": cut("\n".join(faults), room // 8)} if with_answer and faults else {}
        )


def steps_of(transcript: Transcript) -> list[dict[str, Any]]:
    """Numbered from 1. The first has what was `given`, and each has the `result` of its action."""
    steps = list[dict[str, Any]]()
    for n, step in enumerate(transcript.steps, 1):
        seen = "\n".join(message.content for message in step.shown if message.role != "system")
        calls = [f"CALL {call.name} {call.arguments}" for call in step.reply.tool_calls]
        if steps:
            steps[-1]["result"] = seen
        action = "\n".join(filter(None, [step.reply.text, *calls]))
        steps.append({"step": n, **({"given": seen} if n == 1 else {}), "action": action})
    if transcript.ending:
        steps[-1]["result"] = transcript.ending
    return steps


def fit(steps: list[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    """Shortens the longest texts first, then drops middle steps. Each cut says so."""
    most, fitted = room, steps
    while len(json.dumps(fitted, ensure_ascii=False).encode()) > room:
        if most > 200:
            most = most * 2 // 3
            fitted = [
                {key: cut(each, most) if isinstance(each, str) else each for key, each in s.items()}
                for s in steps
            ]
        elif len(kept := [step for step in fitted if "step" in step]) > 2:
            side = max(1, len(kept) * 2 // 5)
            gone = {"cut": f"{len(steps) - 2 * side} steps are left out here"}
            fitted = [*kept[:side], gone, *kept[-side:]]
        else:
            break
    return fitted
