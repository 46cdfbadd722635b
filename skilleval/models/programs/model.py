"""One run of an agent program in a fresh folder, as one cached call."""

import json
import re
import tempfile
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skilleval.cache.store import Store
from skilleval.core.calls import Action, Message, Reply, Request, Trace
from skilleval.core.contents import (
    Changes,
    TooLarge,
    changes_between,
    cut,
    read_files,
    write_files,
)
from skilleval.core.errors import CallFailed, InputError, NoMoreCalls, RunStopped
from skilleval.core.settings import Settings
from skilleval.core.text import encodable, shorten
from skilleval.core.values import digest
from skilleval.models.failures import CONTROLS, is_overflow
from skilleval.models.keys import public_address, redact, without_keys
from skilleval.models.programs.base import Place, Program, Reading
from skilleval.models.programs.claude_code import ClaudeCode
from skilleval.models.programs.codex import Codex
from skilleval.models.programs.command import Command
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.programs.process import run_program
from skilleval.models.text_tools import as_plain_text, with_calls

PROGRAMS: dict[str, type[Program]] = {kind.NAME: kind for kind in (ClaudeCode, Codex, Command)}
# Part of the cache key. Raise it with any change to the flags that we give a program.
_FLAGS = 1
_LONGEST_RESULT = 20_000
_LOGGED_OUT = re.compile(
    r"\b401\b|not logged in|/login|log ?in again|sign in again|invalid api key|unauthorized"
    r"|authentication[ _](failed|error)|token.{0,20}(expired|revoked)",
    re.IGNORECASE,
)
_LIMITED = re.compile(
    r"\b429\b|(usage|rate|session|weekly|your)[ _]limit|limit reached|quota|credit balance",
    re.IGNORECASE,
)


def program_in(model: str | None) -> str | None:
    """`claude-code` and `codex:NAME` name a program where a model is asked for."""
    name = (model or "").partition(":")[0]
    return name if name in (ClaudeCode.NAME, Codex.NAME) else None


class ProgramModel:
    def __init__(self, settings: Settings, store: Store, off_limits: OffLimits) -> None:
        name, model = settings.agent, settings.model
        if name is None:
            name, _, model = (model or "").partition(":")
        self.program = PROGRAMS[name](model or None, settings)
        self.name = f"{name}:{model}" if model else name
        self.endpoint = self.program.address and public_address(self.program.address)
        self._settings, self._store, self._off_limits = settings, store, off_limits
        self._limit_reached: str | None = None

    @cached_property
    def version(self) -> str:
        """Offline, the one last seen: a cached run needs no program."""
        key = "version:" + digest(self.name, self.program.options())
        if self._settings.offline and (known := self._store.get(key, str)):
            return known
        self._store.set(key, version := self.program.version())
        return version

    @cached_property
    def identity(self) -> str:
        settings = self._settings
        acting = (settings.agent_bypass, settings.max_steps) if settings.agent else None
        return digest(self.name, self.version, self.program.options(), acting, _FLAGS)

    def prices(self) -> None:
        return None

    def prepare(self, requests: list[Request]) -> None:
        self._off_limits.check_temporary_folder()
        _ = self.version

    async def complete(self, request: Request) -> Reply:
        if self._limit_reached:
            raise NoMoreCalls(self._limit_reached)
        given, acting = request.workspace or {}, request.workspace is not None
        system, prompt = _flattened(as_plain_text(request).messages)
        with tempfile.TemporaryDirectory(prefix="task-", ignore_cleanup_errors=True) as name:
            root = Path(name).resolve()
            place = Place(root / "work", root / "tmp", self._off_limits.folders(), acting)
            place.work.mkdir()
            place.scratch.mkdir()
            write_files(place.work, given)
            before, started = self._files(place), time.perf_counter()
            reading = await self._run(system, prompt, place, request.timeout or 0)
            latency = time.perf_counter() - started
            changes = changes_between(before, self._files(place))
        reply = Reply(
            text=_clean(reading.answer, root),
            finish="stop",
            usage=replace(reading.usage, latency=latency),
            created=time.time(),
            model_version=" in ".join(filter(None, [reading.model, f"{self.name} {self.version}"])),
            dropped=tuple(sorted(CONTROLS)),
        )
        if reading.error:
            if is_overflow(400, reading.error):
                return replace(reply, finish="context_overflow")
            raise self._failure(reading.error)
        if not acting:
            return with_calls(reply) if request.tools else reply
        actions = tuple(_stored(action, root) for action in reading.actions)
        if found := self._off_limits.breach(actions, given):
            raise CallFailed(f"the trial is contaminated: the agent {found}")
        return replace(reply, trace=_trace(reading, actions, changes))

    async def _run(self, system: str, prompt: str, place: Place, seconds: float) -> Reading:
        with self.program.launch(system, prompt, place) as launch:
            try:
                ended = await run_program(
                    launch.words, launch.stdin, place.work, launch.environment, seconds
                )
            except OSError as error:
                message = f"{launch.words[0]} does not start ({error.strerror})."
                raise InputError(f"{message} {self.program.INSTALL}") from None
        if ended.stopped:
            # It retries a refusal for minutes, so the cause may stand in what it said so far.
            refused = re.search(r'"error_status":\s*(401|429)', ended.out[-2000:])
            raise self._failure(f"HTTP {refused[1]}" if refused else ended.stopped)
        try:
            return self.program.read(ended)
        except (AttributeError, LookupError, TypeError) as error:
            raise RunStopped(
                f"The events of {self.name} {self.version} cannot be read ({error!r}). "
                "Upgrade skilleval, or install a version that its manual lists."
            ) from error

    def _files(self, place: Place) -> dict[str, str]:
        try:
            return read_files(place.work, skip=(".claude", ".agents", ".codex", ".git"))
        except TooLarge as error:
            raise CallFailed(str(error)) from None

    def _failure(self, error: str) -> CallFailed | RunStopped:
        # The last lines of a long message hold the cause.
        last = " ".join(error.strip().split("\n")[-2:])
        said = shorten(encodable(redact(last, self.program.address)), 300).rstrip(".")
        if _LOGGED_OUT.search(said):
            return RunStopped(f"{self.name} is not logged in ({said}). {self.program.LOG_IN}.")
        if _LIMITED.search(said):
            self._limit_reached = (
                f"{self.name} has reached a usage limit ({said}). Run it again when that resets."
            )
            return NoMoreCalls(self._limit_reached)
        return CallFailed(f"{self.name} failed: {said}")


def _flattened(messages: tuple[Message, ...]) -> tuple[str, str]:
    """These programs take one prompt, so earlier turns go in it as text."""
    system = "\n\n".join(message.content for message in messages if message.role == "system")
    turns = [message for message in messages if message.role != "system"]
    if len(turns) == 1:
        return system, turns[0].content
    said = [f"<{turn.role}>\n{turn.content}\n</{turn.role}>" for turn in turns]
    return system, "\n".join([*said, "Write the assistant's next turn alone, without its tags."])


def _clean(text: str, root: Path) -> str:
    """The folder's random name would make every answer differ."""
    work = str(root / "work")
    for spelling in (work, json.dumps(work)[1:-1]):
        text = text.replace(spelling, ".")
    return encodable(without_keys(text))


def _stored(action: Action, root: Path) -> Action:
    result = cut(_clean(action.result, root), _LONGEST_RESULT)
    return replace(action, arguments=_clean(action.arguments, root), result=result)


def _trace(reading: Reading, actions: tuple[Action, ...], changes: Changes) -> Trace:
    notes = [f"Contamination: the agent had {each}." for each in dict.fromkeys(reading.foreign)]
    if reading.denied:
        notes.append(
            "The agent's permissions refused a tool call. Claude Code on Linux runs commands only "
            "with bubblewrap and socat installed; --agent-bypass lifts every limit."
        )
    kept = {name: text and without_keys(text) for name, text in changes.items()}
    return Trace(actions, kept, reading.step_limit, tuple(notes))
