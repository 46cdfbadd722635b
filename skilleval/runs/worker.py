"""A Ray worker runs the ordinary trial, and asks the driver for every reply and cache entry."""

import asyncio
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from msgspec import Struct

from skilleval.agents.choice import agent_for
from skilleval.agents.installing import AgentProfile
from skilleval.cache.store import Entries
from skilleval.core.calls import Reply, Request
from skilleval.core.contents import Files, write_files
from skilleval.core.errors import RunStopped, SkillevalError
from skilleval.core.inputs import Suite
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.version import VERSION
from skilleval.environments.runner import EnvironmentRunner
from skilleval.runs.trial import Job, run_trial
from skilleval.scoring.scorer import WorkerScorer
from skilleval.tools.runner import tool_runner_for

# A worker's message starts with its kind. "model", "judge", "user", "score", "get" and "set" are
# questions, and "brief" asks for the Brief. "done", "failed" and "lost" end the trial.
WorkerMessage = tuple[Any, ...]


class Brief(Struct, frozen=True):
    """A worker is told this once for all the trials of a run."""

    id: str
    settings: Settings
    suite: Suite
    # This is the suite's folder, among the files.
    home: str
    # This is the path of the environment's file, from there.
    environment_file: str
    files: Files
    # The agent itself stays with the driver, so it need not be installed or picklable.
    agent: AgentProfile | None


class _Forwarding(Entries):
    """It stands in for a model and for the cache, by asking the driver."""

    def __init__(self, ask: Callable[..., Any], role: str = "model") -> None:
        self._ask = ask
        self._role = role

    async def complete(self, request: Request) -> Reply:
        reply: Reply = self._ask(self._role, request)
        return reply

    def text(self, key: str) -> str | None:
        found: str | None = self._ask("get", key)
        return found

    def set_text(self, key: str, text: str) -> None:
        self._ask("set", key, text)


class _Slot:
    """It runs one trial at a time, in a thread that may block while the driver answers."""

    def __init__(self, brief: Brief, home: Path) -> None:
        self.brief = brief
        # This is the number of the trial that it is running.
        self.trial = 0
        self._home = home
        self.inbox = SimpleQueue[Any]()
        self.outbox = SimpleQueue[WorkerMessage]()
        self._driver = _Forwarding(self._ask)
        self.tool_runner = tool_runner_for(brief.settings, self._driver, [home])
        threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True).start()

    def judge(self) -> Model:
        return _Forwarding(self._ask, "judge")

    def user_model(self) -> Model:
        return _Forwarding(self._ask, "user")

    def _ask(self, *question: Any) -> Any:
        self.outbox.put(question)
        answer = self.inbox.get()
        if isinstance(answer, BaseException):
            raise answer
        return answer

    async def _serve(self) -> None:
        settings = self.brief.settings
        scorer = WorkerScorer(self._home, partial(self._ask, "score"))
        environments = EnvironmentRunner(
            self.tool_runner.sandbox, self._driver, settings, self.judge
        )
        agent = agent_for(settings, self._driver, self.tool_runner, environments, self.brief.agent)
        while True:
            job = self.inbox.get()
            if not isinstance(job, Job):
                return
            if environment := job.suite.environment:
                # The driver's paths mean nothing here.
                moved = replace(environment, path=str(self._home / self.brief.environment_file))
                job = replace(job, suite=replace(job.suite, environment=moved))
            try:
                self.outbox.put(("done", *await run_trial(job, agent, scorer, self)))
            except SkillevalError as error:
                self.outbox.put(("failed", error))
            except Exception as error:
                self.outbox.put(("failed", RunStopped(f"A Ray worker failed: {error!r}.")))


class Worker:
    """Calls may overtake each other, so each gives the number of its trial, and those only rise.

    A late call about a trial that was stopped must not reach the next trial in that slot.
    """

    def __init__(self) -> None:
        self._slots: dict[int, _Slot] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="skilleval-")
        self._lock = threading.Lock()

    def version(self) -> str:
        return VERSION

    def begin(
        self, slot: int, trial: int, run: str, job: Job, brief: Brief | None
    ) -> WorkerMessage:
        with self._lock:
            own = self._slots.get(slot)
            if own and own.trial > trial:
                return ("lost",)
            if own is None or own.brief.id != run:
                if brief is None:
                    return ("brief",)
                self._empty(slot)
                own = self._slots[slot] = _Slot(brief, self._unpacked(brief))
            own.trial = trial
        return self.answer(slot, trial, job)

    def answer(self, slot: int, trial: int, value: Any) -> WorkerMessage:
        with self._lock:
            own = self._slots.get(slot)
            if own is None or own.trial != trial:
                return ("lost",)
            own.inbox.put(value)
        return own.outbox.get()

    def abandon(self, slot: int, trial: int) -> None:
        with self._lock:
            if slot in self._slots and self._slots[slot].trial == trial:
                self._empty(slot)

    def _empty(self, slot: int) -> None:
        if own := self._slots.pop(slot, None):
            # The first ends any trial, and the second ends the thread.
            for _ in range(2):
                own.inbox.put(RunStopped("The run has stopped."))

    def _unpacked(self, brief: Brief) -> Path:
        root = Path(self._folder.name, brief.id)
        if not root.exists():
            (root / brief.home).mkdir(parents=True)
            write_files(root, brief.files)
        return root / brief.home
