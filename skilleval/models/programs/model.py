"""Treat one run of an agent program, in a fresh folder, as one call of a model."""

import re
import time
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from skilleval.cache.store import Store
from skilleval.core.calls import Message, Reply, Request
from skilleval.core.errors import CallFailed, InputError, NoMoreCalls, RunStopped
from skilleval.core.model_spec import ModelSpec
from skilleval.core.plugins import AGENTS, agent_and_model
from skilleval.core.records import replace
from skilleval.core.sessions import ServedTools, Session
from skilleval.core.settings import Settings
from skilleval.core.text import encodable, shorten
from skilleval.core.values import digest
from skilleval.models.failures import CONTROLS
from skilleval.models.key_notices import KeyRoute, foreign_routes
from skilleval.models.keys import public_address, redact
from skilleval.models.programs.base import Launch, Place, Program, Reading, joined
from skilleval.models.programs.dialogue import Dialogue, Opening
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.programs.process import Ended
from skilleval.models.programs.repositories import git_variables
from skilleval.models.programs.served_calls import check_offered, with_served_calls
from skilleval.models.programs.trial_folder import TrialFolder, blankable, trial_folder
from skilleval.models.text_tools import as_plain_text, with_calls

# This is part of the cache key. Raise it with any change to the flags that we give a program.
_FLAGS_VERSION = 1
_SHORTEST_IN_AN_ERROR = 6
_LOGGED_OUT = re.compile(
    r"(HTTP|status|code)\W{0,3}401\b|not logged in|/login|(log|sign) ?in again|unauthorized"
    r"|(invalid|incorrect) (x-)?api.key|api.key (is )?(not valid|missing)"
    r"|authentication[ _](failed|error|required)|token.{0,20}(expired|revoked)",
    re.IGNORECASE,
)
_LIMITED = re.compile(
    r"(HTTP|status|code)\W{0,3}429\b|(usage|rate|session|weekly|your)[ _]limit|credit balance"
    r"|(insufficient|exceeded your).{0,12}quota|quota exceeded",
    re.IGNORECASE,
)


@dataclass
class _OpenSession:
    folder: TrialFolder
    dialogue: Dialogue
    tools: ServedTools | None
    # A system prompt that fits no argument goes before the first message.
    unsent: str
    # The actions and the warnings are those of all turns, and the rest is the latest turn's.
    so_far: Reading = field(default_factory=Reading)


class ProgramModel:
    def __init__(
        self, spec: ModelSpec, settings: Settings, store: Store, off_limits: OffLimits
    ) -> None:
        self.name = spec.name
        agent, model = agent_and_model(spec.name)
        self.program: Program = AGENTS.load(agent)(model, spec, settings)
        self.program.check_request_options()
        self._has_tools = spec.agent is not None
        self.endpoint = self.program.address and public_address(self.program.address)
        self._settings = settings
        self._store = store
        self._off_limits = off_limits
        self._limit_reached: str | None = None
        self._open: dict[Session, _OpenSession] = {}

    @cached_property
    def version(self) -> str:
        """Return the program's version. Offline it is the last one seen, so none need be there."""
        key = "version:" + digest(self.name, self.program.options())
        if self._settings.offline and (known := self._store.get(key, str)):
            return known
        version = self.program.version()
        self._store.set(key, version)
        return version

    @cached_property
    def identity(self) -> str:
        settings = self._settings
        tool_rules = (settings.agent_bypass, settings.max_steps) if self._has_tools else None
        return digest(self.name, self.version, self.program.options(), tool_rules, _FLAGS_VERSION)

    def prices(self) -> None:
        return None

    def prepare(self, requests: list[Request]) -> None:
        self._off_limits.check_temporary_folder(self.program.INHERITS)
        # This fails now if the program is missing.
        _ = self.version
        self.program.check_machine()

    def key_routes(self) -> list[KeyRoute]:
        """Return where the program's keys go, unless that is their own provider."""
        variables = self.program.keys_sent()
        if not self.program.address:
            return []
        return foreign_routes(variables, self.program.address)

    async def complete(self, request: Request) -> Reply:
        """Run the program on a request, or for one turn of a session that is open."""
        if self._limit_reached:
            raise NoMoreCalls(self._limit_reached)
        if request.session:
            return await self._take_turn(self._open[request.session], request)
        system, prompt = _flattened(as_plain_text(request).messages)
        with self._folder_for(request) as (folder, place):
            started = time.perf_counter()
            with self._launch(system, prompt, place) as launch:
                reading = await self._read(self.program.run(launch, place, request.timeout or 0))
            if not place.has_tools:
                # Only its answer counts where it stands in for a model.
                reading = replace(reading, actions=[])
            reply = self._reply(reading, folder, [system, prompt], time.perf_counter() - started)
        if place.has_tools:
            return reply
        reply = replace(reply, trace=None)
        return with_calls(reply) if request.tools else reply

    @asynccontextmanager
    async def open_session(self, request: Request, session: Session) -> AsyncIterator[None]:
        """Keep one folder, one set of tools and one session of the program for all its turns."""
        system, _ = _flattened(request.messages)
        history = [message for message in request.messages[:-1] if message.role != "system"]
        async with AsyncExitStack() as stack:
            folder, place = stack.enter_context(self._folder_for(request))
            tools = await stack.enter_async_context(session.serve_tools(folder))
            launch = stack.enter_context(self._launch(system, "", place))
            private = folder.work.parent
            opening = Opening(
                launch.words, launch.environment, folder.work, private, history, tools
            )
            dialogue = await stack.enter_async_context(self.program.dialogue(opening))
            self._open[session] = _OpenSession(folder, dialogue, tools, launch.stdin)
            stack.callback(self._open.pop, session)
            yield

    async def _take_turn(self, session: _OpenSession, request: Request) -> Reply:
        """Return this turn's answer and usage, with the trace of the whole session so far."""
        started = time.perf_counter()
        message = joined(session.unsent, request.messages[-1].content)
        session.unsent = ""
        turn = await self._read(session.dialogue.say(message, request.timeout or 0))
        if session.tools:
            if turn.offered is not None:
                check_offered(turn.offered, session.tools)
            turn.actions = await with_served_calls(turn.actions, session.tools)
        before = session.so_far
        session.so_far = replace(
            turn,
            usage=session.dialogue.usage_of_turn(turn.usage),
            actions=before.actions + turn.actions,
            foreign=before.foreign + turn.foreign,
            denied=before.denied + turn.denied,
        )
        prompts = [each.content for each in request.messages if each.role != "assistant"]
        return self._reply(session.so_far, session.folder, prompts, time.perf_counter() - started)

    @contextmanager
    def _folder_for(self, request: Request) -> Iterator[tuple[TrialFolder, Place]]:
        has_tools = request.workspace is not None
        with trial_folder(request.workspace or {}, self.program.SKILLS, self._off_limits) as folder:
            hidden = self._off_limits.folders()
            private = self._off_limits.files()
            installed = request.installed
            yield folder, Place(folder.work, folder.scratch, hidden, has_tools, private, installed)

    @contextmanager
    def _launch(self, system: str, prompt: str, place: Place) -> Iterator[Launch]:
        with self.program.launch(system, prompt, place) as launch:
            environment = launch.environment
            if place.has_tools:
                environment = environment | git_variables(place, self.program.PLACEHOLDERS)
            yield replace(launch, environment=environment)

    def _reply(
        self, reading: Reading, folder: TrialFolder, prompts: list[str], latency: float
    ) -> Reply:
        secrets = self.program.secrets()
        answer, trace = folder.outcome(reading, prompts, secrets)
        version = f"{self.name} {self.version}"
        return Reply(
            text=answer,
            finish=_finish(reading),
            usage=replace(reading.usage, latency=latency),
            created=time.time(),
            model_version=f"{reading.model} in {version}" if reading.model else version,
            dropped=tuple(sorted(CONTROLS)),
            trace=trace,
        )

    async def _read(self, run: Awaitable[Ended]) -> Reading:
        """Wait for the program, and read its output. Raise for any failure but a full context."""
        try:
            ended = await run
        except OSError as error:
            message = f"{error.filename or self.name} does not start ({error.strerror})."
            raise InputError(f"{message} {self.program.INSTALL}") from None
        if ended.stopped:
            # It retries a refusal for minutes, so the cause may stand in what it said so far.
            refused = re.search(r'"error_status":\s*(401|429)', ended.out[-2000:])
            raise self._failure(f"HTTP {refused[1]}" if refused else ended.stopped)
        try:
            reading = self.program.read(ended)
        except (AttributeError, LookupError, TypeError) as error:
            raise RunStopped(
                f"The events of {self.name} {self.version} cannot be read ({error!r}). "
                "Upgrade skilleval, or install a version that its manual lists."
            ) from error
        if reading.error and not self.program.is_overflow(reading.error):
            raise self._failure(reading.error)
        return reading

    def _failure(self, error: str) -> CallFailed | RunStopped:
        for secret in blankable(self.program.secrets(), _SHORTEST_IN_AN_ERROR):
            error = error.replace(secret, "[key]")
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
                f"{self.name}'s sandbox cannot start it ({said}). Its program may lie in a folder "
                f"that trials must not see. {self.program.INSTALL}"
            )
        return CallFailed(f"{self.name} failed: {said}")


def _finish(reading: Reading) -> Literal["stop", "cut_off", "context_overflow"]:
    if reading.error:
        return "context_overflow"
    return "cut_off" if reading.is_cut_off else "stop"


def _flattened(messages: tuple[Message, ...]) -> tuple[str, str]:
    """Return the system prompt and one prompt. Earlier turns go into that as text."""
    system = "\n\n".join(message.content for message in messages if message.role == "system")
    turns = [message for message in messages if message.role != "system"]
    if len(turns) == 1:
        return system, turns[0].content
    said = [f"<{turn.role}>\n{turn.content}\n</{turn.role}>" for turn in turns]
    return system, "\n".join([*said, "Write the assistant's next turn alone, without its tags."])
