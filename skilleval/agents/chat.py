"""The simplest agent: one question, one reply."""

import re

from skilleval.core.calls import Message, Request
from skilleval.core.protocols import Model
from skilleval.core.trials import Arm, Step, Task, Transcript

_OPEN = re.compile(r"<(think|thinking|thought|reasoning)>", re.IGNORECASE)


class ChatAgent:
    def __init__(self, model: Model, temperature: float, max_tokens: int | None) -> None:
        self._model = model
        self._temperature = temperature
        self._max_tokens = max_tokens

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        system = (Message("system", arm.prompt),) if arm.prompt else ()
        files = [f'<file name="{name}">\n{text}\n</file>' for name, text in task.files.items()]
        user = Message("user", "\n\n".join([task.input, *files]))
        return Request(
            (*system, user), self._temperature, seed, self._max_tokens, case=task.id, arm=arm.name
        )

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript:
        request = self.opening(task, arm, seed)
        reply = await self._model.complete(request)
        answer = without_reasoning(reply.text)
        flags = (reply.finish,) if reply.finish != "stop" else () if answer else ("empty",)
        return Transcript((Step(request.messages[-1:], reply),), answer, flags)


def without_reasoning(text: str) -> str:
    text = text.replace("[THINK]", "<think>").replace("[/THINK]", "</think>")
    # Some templates open the block in the prompt, so that only its end is in the reply.
    before, closed, after = text.partition("</think>")
    if closed and not _OPEN.search(before):
        text = after
    kept, position = "", 0
    while found := _OPEN.search(text, position):
        kept += text[position : found.start()]
        end = re.compile(f"</{found[1]}>", re.IGNORECASE).search(text, found.end())
        if end is None:
            # Cut off while reasoning, if the tag starts a line. Elsewhere it is only mentioned.
            starts_line = not kept.rpartition("\n")[2].strip()
            return (kept if starts_line else kept + text[found.start() :]).strip()
        position = end.end()
    return (kept + text[position:]).strip()
