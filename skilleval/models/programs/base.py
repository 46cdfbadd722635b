"""Describe what every agent program says about itself, and what we read from a run of it."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from skilleval.core.calls import Action, Installed, Usage
from skilleval.core.capabilities import Capabilities
from skilleval.core.errors import InputError, Problem
from skilleval.core.model_spec import ModelSpec
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.models import failures
from skilleval.models.keys import first_set, is_secret, key_in
from skilleval.models.programs.dialogue import Dialogue, Opening
from skilleval.models.programs.process import Ended, run_program
from skilleval.models.refusals import Refusal

_LONGEST_ARGUMENT = 100_000


class Place(Struct, frozen=True):
    """These are the folders of one run of a program."""

    work: Path
    # This holds our own files, and the program's temporary ones.
    scratch: Path
    # Its commands must not read these: the skill, the suite, the cache and other trials.
    hidden: tuple[Path, ...]
    # It has no tools and no skills where it only stands in for a model.
    has_tools: bool
    # These are the skill, the suite and the cache themselves.
    private: tuple[Path, ...] = ()
    installed: Installed = Installed()

    def private_within(self, readable: Sequence[Path]) -> list[Path]:
        """Return what must be hidden again, because it lies in a folder that stays readable."""
        return [path for path in self.private if any(each in path.parents for each in readable)]


class Launch(Struct, frozen=True):
    words: list[str]
    environment: dict[str, str]
    stdin: str


@dataclass
class Reading:
    """This is what a program's output tells of its run."""

    answer: str = ""
    actions: list[Action] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    # This says why it failed, in the program's words.
    error: str | None = None
    step_limit: bool = False
    # Its answer reached the model's limit on tokens.
    is_cut_off: bool = False
    # The program also loaded these skills, plugins, hooks and servers of the user's own.
    foreign: list[str] = field(default_factory=list)
    denied: int = 0
    # These are the names of all the tools that it had, if it tells them.
    offered: list[str] | None = None


class Program:
    """A built-in agent is a subclass of this, and one line in `core.plugins.AGENTS`."""

    CAPABILITIES: ClassVar[Capabilities] = Capabilities()
    # It looks for skills here, in its working folder.
    SKILLS: ClassVar[str] = ".agents/skills"
    # It always reads this file in its working folder, so an AGENTS.md under test is put there.
    # Where it has none, that text goes into its system prompt.
    INSTRUCTIONS: ClassVar[str] = ""
    # It also reads the files that this one names with @path.
    FOLLOWS_IMPORTS: ClassVar[bool] = False
    # It reads only so many bytes of that file.
    INSTRUCTIONS_LIMIT: ClassVar[int | None] = None
    # It loads the plugins in `Place.installed`. Any other agent gets their parts as skills.
    TAKES_PLUGINS: ClassVar[bool] = False
    # The names of the secrets that it needs begin with these. It gets no others.
    KEYS: ClassVar[tuple[str, ...]] = ("",)
    # It takes its key from these variables. A key that the user chooses goes in the first.
    KEY_VARIABLES: ClassVar[tuple[str, ...]] = ()
    EXECUTABLE: ClassVar[str] = ""
    # A prompt with this prefix before a skill's name makes it load the skill without logging that.
    MENTION: ClassVar[str] = "(?!)"
    # It reads these from the folders above its own.
    INHERITS: ClassVar[tuple[str, ...]] = ()
    # Its sandbox puts these in the working folder while a command runs.
    PLACEHOLDERS: ClassVar[tuple[str, ...]] = ()
    # It takes hooks, servers or plugins from these paths, so a case may have none of them.
    SETTINGS: ClassVar[tuple[str, ...]] = ()
    # It keeps a trial's commands in a sandbox, unless --agent-bypass is given.
    HAS_SANDBOX: ClassVar[bool] = True
    # Its calls of its own tools are recorded under these names.
    OWN_TOOLS: ClassVar[tuple[str, ...]] = ()
    INSTALL: ClassVar[str] = ""
    LOG_IN: ClassVar[str] = "Log in to it"

    def __init__(self, model: str | None, spec: ModelSpec, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        self.spec = spec
        self.address = spec.api_base

    def check_request_options(self) -> None:
        """Refuse the reasoning effort, extra JSON and headers that it cannot pass on."""
        if options := self.spec.options_given():
            message = f"This agent makes its own calls, so {listing(options)} would have no effect."
            raise InputError(Problem(message, "Leave that out, and set it in the agent itself."))

    def check_machine(self) -> None:
        """Refuse to start where it lacks something that each of its trials needs."""

    def secrets(self) -> list[str]:
        """Return the secrets that it is given, besides headers and those in our environment."""
        return []

    def locate(self, name: str = "") -> str:
        name = name or self.EXECUTABLE
        path = shutil.which(name)
        if path is None:
            raise InputError(f"The program `{name}` is not found on the PATH. {self.INSTALL}")
        return str(Path(path).absolute())

    def version(self) -> str:
        return self.ask_version(self.environment())

    def ask_version(self, environment: dict[str, str], folder: Path | None = None) -> str:
        try:
            said = subprocess.run(
                [self.locate(), "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=folder,
                env=environment,
                timeout=60,
                check=True,
            ).stdout.decode(errors="replace")
        except (OSError, subprocess.SubprocessError):
            raise InputError(f"`{self.EXECUTABLE} --version` fails. {self.INSTALL}") from None
        found = re.search(r"\d+\.\d+\S*", said)
        return found[0] if found else said.strip()[:40]

    def options(self) -> list[object]:
        """Return whatever else changes its answers, for the cache key."""
        return []

    def environment(self) -> dict[str, str]:
        return {
            name: value
            for name, value in os.environ.items()
            if name != "OLDPWD" and (name.startswith(self.KEYS) or not is_secret(name))
        }

    def keys_sent(self) -> list[str]:
        """Return the variables of the user's whose keys the program sends to its server."""
        chosen = self.spec.api_key_env
        if chosen and self.KEY_VARIABLES:
            key_in(chosen, self.spec.key_option)
            return [chosen]
        return [name for name in self.KEY_VARIABLES if first_set(name)]

    def with_chosen_key(self, environment: dict[str, str]) -> dict[str, str]:
        """Put the key that the user chose, if any, in the place of the program's usual ones."""
        chosen = self.spec.api_key_env
        if not chosen:
            return environment
        kept = {name: text for name, text in environment.items() if name not in self.KEY_VARIABLES}
        return kept | {self.KEY_VARIABLES[0]: key_in(chosen, self.spec.key_option)}

    def is_overflow(self, error: str) -> bool:
        """Tell whether the program failed because its model's context was full."""
        return failures.is_overflow(Refusal(400, error))

    def launch(self, system: str, prompt: str, place: Place) -> AbstractContextManager[Launch]:
        raise NotImplementedError

    async def run(self, launch: Launch, place: Place, seconds: float) -> Ended:
        """Run it on a single message."""
        return await run_program(
            launch.words, launch.stdin, place.work, launch.environment, seconds
        )

    def dialogue(self, opening: Opening) -> AbstractAsyncContextManager[Dialogue]:
        """Open a session, if its capabilities promise conversations or tools through MCP."""
        raise NotImplementedError

    def read(self, ended: Ended) -> Reading:
        raise NotImplementedError


def fits_an_argument(text: str) -> bool:
    # A .cmd launcher breaks an argument at its first newline.
    if sys.platform == "win32":
        return False
    return len(json.dumps(text)) < _LONGEST_ARGUMENT and "\0" not in text


def joined(system: str, prompt: str) -> str:
    return "\n\n".join(text for text in (system, prompt) if text)


def events(stream: str) -> Iterator[dict[str, Any]]:
    for line in stream.split("\n"):
        with suppress(ValueError, RecursionError):
            event = json.loads(line)
            if isinstance(event, dict):
                yield event
