"""One run of an agent program in a fresh folder, as one cached call."""

import json
import re
import tempfile
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skilleval.cache.store import Store
from skilleval.core.calls import Message, Reply, Request, Trace
from skilleval.core.contents import (
    Changes,
    Files,
    TooLarge,
    changes_between,
    cut,
    read_files,
    write_files,
)
from skilleval.core.errors import CallFailed, InputError, NoMoreCalls, RunStopped
from skilleval.core.model_spec import ModelSpec
from skilleval.core.plugins import AGENTS
from skilleval.core.settings import Settings
from skilleval.core.text import encodable, shorten
from skilleval.core.values import digest
from skilleval.models.failures import CONTROLS, is_overflow
from skilleval.models.key_notices import KeyRoute, foreign_routes
from skilleval.models.keys import keys_set, public_address, redact
from skilleval.models.programs.base import Place, Program, Reading
from skilleval.models.programs.command import CustomCommand
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.programs.process import run_program
from skilleval.models.text_tools import as_plain_text, with_calls

# Part of the cache key. Raise it with any change to the flags that we give a program.
_FLAGS = 1
_LONGEST_RESULT = 20_000
_PLACEHOLDER = re.compile(r"\.git/|\.(claude|agents|codex)/(.*/)?")
_LOGGED_OUT = re.compile(
    r"(HTTP|status|code)\W{0,3}401\b|not logged in|/login|(log|sign) ?in again|invalid api key"
    r"|unauthorized|authentication[ _](failed|error)|token.{0,20}(expired|revoked)",
    re.IGNORECASE,
)
_LIMITED = re.compile(
    r"(HTTP|status|code)\W{0,3}429\b|(usage|rate|session|weekly|your)[ _]limit|credit balance"
    r"|(insufficient|exceeded your).{0,12}quota|quota exceeded",
    re.IGNORECASE,
)


class ProgramModel:
    def __init__(
        self, spec: ModelSpec, settings: Settings, store: Store, off_limits: OffLimits
    ) -> None:
        self.name = spec.name
        agent, _, model = spec.name.partition(":")
        self.program: Program = AGENTS.load(agent)(model or None, spec, settings)
        self._has_tools = spec.agent is not None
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
        acting = (settings.agent_bypass, settings.max_steps) if self._has_tools else None
        return digest(self.name, self.version, self.program.options(), acting, _FLAGS)

    def prices(self) -> None:
        return None

    def prepare(self, requests: list[Request]) -> None:
        self._off_limits.check_temporary_folder(self.program.INHERITS)
        _ = self.version

    def key_routes(self) -> list[KeyRoute]:
        """Return where the program's keys go, unless that is their own provider."""
        variables = self.program.keys_sent()
        if not self.program.address:
            return []
        return foreign_routes(variables, self.program.address)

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
        overflowed = is_overflow(400, reading.error or "") and not isinstance(
            self.program, CustomCommand
        )
        if reading.error and not overflowed:
            raise self._failure(reading.error)
        clean = _Cleaner(root, [system, prompt, *given.values()])
        reply = Reply(
            text=clean(reading.answer),
            finish="context_overflow" if overflowed else "stop",
            usage=replace(reading.usage, latency=latency),
            created=time.time(),
            model_version=" in ".join(filter(None, [reading.model, f"{self.name} {self.version}"])),
            dropped=tuple(sorted(CONTROLS)),
        )
        if not acting:
            return with_calls(reply) if request.tools else reply
        trace = _trace(reading, _its_own(changes, given, self.program.SKILLS), clean)
        if found := self._off_limits.breach(trace.actions, given):
            raise CallFailed(f"the trial is contaminated: the agent {found}")
        return replace(reply, trace=trace)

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
            return read_files(place.work)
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
        if "execvp" in error:
            return RunStopped(
                f"{self.name}'s sandbox cannot start it ({said}). If it lies in the temporary "
                f"folder, which trials must not see: {self.program.INSTALL}"
            )
        return CallFailed(f"{self.name} failed: {said}")


def _flattened(messages: tuple[Message, ...]) -> tuple[str, str]:
    """These programs take one prompt, so earlier turns go in it as text."""
    system = "\n\n".join(message.content for message in messages if message.role == "system")
    turns = [message for message in messages if message.role != "system"]
    if len(turns) == 1:
        return system, turns[0].content
    said = [f"<{turn.role}>\n{turn.content}\n</{turn.role}>" for turn in turns]
    return system, "\n".join([*said, "Write the assistant's next turn alone, without its tags."])


class _Cleaner:
    """Takes out keys, and the folder's random name, which would make every answer differ."""

    def __init__(self, root: Path, given: list[str]) -> None:
        self._work, self.blanked = str(root / "work"), False
        # What stands in the task is no secret, and may be the right answer.
        self._keys = [key for key in keys_set() if not any(key in text for text in given)]

    def __call__(self, text: str) -> str:
        for spelling in (self._work, json.dumps(self._work)[1:-1]):
            text = text.replace(spelling, ".")
        return encodable(self.keyless(text))

    def keyless(self, text: str) -> str:
        for key in (key for key in self._keys if key in text):
            text, self.blanked = text.replace(key, "[key]"), True
        return text


def _its_own(changes: Changes, given: Files, skills: str) -> Changes:
    """Less what the program's sandbox leaves, and what would tell a judge the arm."""
    ours = tuple("/".join(name.split("/")[:3]) + "/" for name in given if name.startswith(skills))
    return {
        name: text
        for name, text in changes.items()
        if not name.startswith(ours) and not _PLACEHOLDER.fullmatch(name)
    }


def _trace(reading: Reading, changes: Changes, clean: _Cleaner) -> Trace:
    actions = tuple(
        replace(a, arguments=clean(a.arguments), result=cut(clean(a.result), _LONGEST_RESULT))
        for a in reading.actions
    )
    kept = {name: text and clean.keyless(text) for name, text in changes.items()}
    notes = [f"Contamination: the agent had {each}." for each in dict.fromkeys(reading.foreign)]
    if reading.denied:
        notes.append(
            "The agent's permissions refused a tool call; `show` has the reason. On Linux, Claude "
            "Code refuses most commands unless bubblewrap and socat are installed."
        )
    if clean.blanked:
        notes.append(
            "The agent wrote one of your keys, which was replaced by [key] before scoring."
        )
    return Trace(actions, kept, reading.step_limit, tuple(notes))
