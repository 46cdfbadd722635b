"""What a user's agent is handed for one trial, and what it reports through that."""

import asyncio
import json
import math
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol, cast

import yaml
from msgspec import Struct

from skilleval.core.calls import Action, Message, Reply, Request, Usage
from skilleval.core.contents import Files
from skilleval.core.errors import InputError, SkillevalError
from skilleval.core.protocols import Model
from skilleval.core.reasoning import without_reasoning
from skilleval.core.records import replace
from skilleval.core.text import encodable
from skilleval.core.values import derive_seed
from skilleval.models.programs.base import Program

_ROLES = ("system", "user", "assistant")


class BorrowedModel(Model, Protocol):
    name: str
    endpoint: str | None

    @property
    def identity(self) -> str: ...


class Loan(Struct, frozen=True):
    """The model of --model, and the controls with which an agent's calls are sent to it."""

    model: BorrowedModel
    temperature: float
    max_tokens: int | None


class _SkillOnDisk(Struct, frozen=True):
    folder: str
    description: str
    instructions: str


class RunningTrial:
    """This is the `AgentTrial` of the public interface. Its methods may run in any thread."""

    def __init__(self, request: Request, folder: Path, loan: Loan | None) -> None:
        self._request = request
        self._loan = loan
        self._skills = _skills_in(request.workspace or {})
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.current_thread()
        self._calls: list[Future[str]] = []
        self._calls_started = 0
        self._has_ended = False

        self.prompt = request.messages[-1].content
        self.system = "".join(each.content for each in request.messages if each.role == "system")
        self.folder = folder
        self.seed = request.seed
        self.model = loan.model.name if loan else None
        self.skills = {name: skill.description for name, skill in self._skills.items()}

        # The rest is for skilleval, once the agent has returned.
        self.actions: list[Action] = []
        self.replies: list[Reply] = []
        self.usages: list[Usage] = []
        self.failure: SkillevalError | None = None

    def load_skill(self, name: str) -> str:
        arguments = json.dumps({"skill": name}, ensure_ascii=False)
        if name not in self._skills:
            self.actions.append(Action("Skill", arguments, failed=True))
            raise KeyError(f"this trial has no skill '{name}'")
        skill = self._skills[name]
        self.actions.append(Action("Skill", json.dumps({"skill": skill.folder})))
        return skill.instructions

    def record_tool_call(
        self, name: str, arguments: Mapping[str, Any], result: str = "", *, failed: bool = False
    ) -> None:
        as_json = json.dumps(dict(arguments), ensure_ascii=False, default=str)
        self.actions.append(Action(encodable(str(name)), as_json, str(result), bool(failed)))

    def record_usage(
        self, *, input_tokens: int, output_tokens: int, cost: float | None = None
    ) -> None:
        usage = Usage(int(input_tokens), int(output_tokens), None if cost is None else float(cost))
        amounts = (input_tokens, output_tokens, cost or 0)
        if not all(0 <= amount < math.inf for amount in amounts):
            raise ValueError("tokens and cost must be numbers of 0 or more")
        self.usages.append(usage)

    def ask(self, messages: str | Sequence[Mapping[str, str]]) -> str:
        if threading.current_thread() is self._loop_thread:
            # It would wait for the very thread that it blocks.
            raise RuntimeError("an async `run` must use `await trial.ask_async(...)`, not `ask`")
        return self._start_call(messages).result()

    async def ask_async(self, messages: str | Sequence[Mapping[str, str]]) -> str:
        return await asyncio.wrap_future(self._start_call(messages))

    def end(self) -> None:
        """Stop the agent's spending. A thread that has run out of time cannot itself be ended."""
        self._has_ended = True
        for call in self._calls:
            call.cancel()

    def _start_call(self, messages: str | Sequence[Mapping[str, str]]) -> Future[str]:
        call = asyncio.run_coroutine_threadsafe(self._answer(_as_messages(messages)), self._loop)
        self._calls.append(call)
        return call

    async def _answer(self, messages: tuple[Message, ...]) -> str:
        if self._has_ended:
            raise RuntimeError("the trial is over")
        try:
            reply = await self._borrowed_reply(messages)
        except SkillevalError as failure:
            # The agent may catch it and answer all the same. That answer must not be scored.
            self.failure = self.failure or failure
            raise
        self.replies.append(reply)
        return without_reasoning(reply.text)

    async def _borrowed_reply(self, messages: tuple[Message, ...]) -> Reply:
        if self._loan is None:
            raise InputError("This agent asks a model, and none is named. Name one with --model.")
        request = replace(
            self._request,
            messages=messages,
            temperature=self._loan.temperature,
            max_tokens=self._loan.max_tokens,
            workspace=None,
            # An agent that asks the same thing twice wants two replies.
            seed=derive_seed(self.seed, self._calls_started),
        )
        self._calls_started += 1
        return await self._loan.model.complete(request)


def _as_messages(messages: str | Sequence[Mapping[str, str]]) -> tuple[Message, ...]:
    if isinstance(messages, str):
        return (Message("user", encodable(messages)),)
    checked = []
    for message in messages:
        role = message.get("role")
        content = message.get("content")
        if role not in _ROLES or not isinstance(content, str):
            raise ValueError("a message needs a `role` (system, user or assistant) and a `content`")
        checked.append(Message(cast(Any, role), encodable(content)))
    if not checked:
        raise ValueError("there is no message to send")
    return tuple(checked)


def _skills_in(workspace: Files) -> dict[str, _SkillOnDisk]:
    """Read back the skills that were written into the trial's folder, by their names."""
    skills = {}
    for path, text in workspace.items():
        file = Path(path)
        if file.name != "SKILL.md" or file.parent.parent != Path(Program.SKILLS):
            continue
        front_matter, _, instructions = text.removeprefix("---\n").partition("\n---\n")
        try:
            head = yaml.safe_load(front_matter)
            skill = _SkillOnDisk(file.parent.name, str(head["description"]), instructions.strip())
            skills[str(head["name"])] = skill
        except (yaml.YAMLError, LookupError, TypeError, ValueError):
            # It is one of the case's own files, and no skill.
            continue
    return skills
