"""What every agent program has to say about itself, and what we read from a run of it."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from skilleval.core.calls import Action, Usage
from skilleval.core.capabilities import Capabilities
from skilleval.core.errors import InputError
from skilleval.core.model_spec import ModelSpec
from skilleval.core.settings import Settings
from skilleval.models import failures
from skilleval.models.keys import first_set, is_secret, key_in
from skilleval.models.programs.process import Ended


@dataclass(frozen=True)
class Place:
    """Where one run happens."""

    work: Path
    # For our own files, and the program's temporary ones.
    scratch: Path
    # What its commands must not read: the skill, the suite, the cache, other trials.
    hidden: tuple[Path, ...]
    # Whether it has its tools and skills.
    acting: bool


@dataclass(frozen=True)
class Launch:
    words: list[str]
    environment: dict[str, str]
    stdin: str


@dataclass
class Reading:
    answer: str = ""
    actions: list[Action] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    # Why it failed, in the program's words.
    error: str | None = None
    step_limit: bool = False
    # What it had from outside the trial: the user's skills, plugins, hooks, servers.
    foreign: list[str] = field(default_factory=list)
    denied: int = 0


class Program:
    CAPABILITIES: ClassVar[Capabilities] = Capabilities()
    # Where it looks for skills, in its working folder.
    SKILLS: ClassVar[str] = ".agents/skills"
    # How the secrets that it needs begin. It gets no others.
    KEYS: ClassVar[tuple[str, ...]] = ("",)
    # The variables that it takes its key from. A key that the user chooses goes in the first.
    KEY_VARIABLES: ClassVar[tuple[str, ...]] = ()
    EXECUTABLE: ClassVar[str] = ""
    # A pattern: before a skill's name in a prompt, it loads that skill with no event.
    MENTION: ClassVar[str] = "(?!)"
    # What it reads from the folders above its own.
    INHERITS: ClassVar[tuple[str, ...]] = ()
    INSTALL: ClassVar[str] = ""
    LOG_IN: ClassVar[str] = "Log in to it"

    def __init__(self, model: str | None, spec: ModelSpec, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.spec = spec
        self.address = spec.api_base

    def locate(self, name: str = "") -> str:
        if (path := shutil.which(name := name or self.EXECUTABLE)) is None:
            raise InputError(f"The program `{name}` is not found on the PATH. {self.INSTALL}")
        return str(Path(path).absolute())

    def version(self) -> str:
        try:
            said = subprocess.run(
                [self.locate(), "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=self.environment(),
                timeout=60,
                check=True,
            ).stdout.decode(errors="replace")
        except (OSError, subprocess.SubprocessError):
            raise InputError(f"`{self.EXECUTABLE} --version` fails. {self.INSTALL}") from None
        found = re.search(r"\d+\.\d+\S*", said)
        return found[0] if found else said.strip()[:40]

    def options(self) -> list[object]:
        """Whatever else changes its answers, for the cache key."""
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
            key_in(chosen, needed=True)
            return [chosen]
        return [name for name in self.KEY_VARIABLES if first_set(name)]

    def with_chosen_key(self, environment: dict[str, str]) -> dict[str, str]:
        """Put the key that the user chose, if any, in the place of the program's usual ones."""
        if not (chosen := self.spec.api_key_env):
            return environment
        kept = {name: text for name, text in environment.items() if name not in self.KEY_VARIABLES}
        return kept | {self.KEY_VARIABLES[0]: key_in(chosen, needed=True)}

    def is_overflow(self, error: str) -> bool:
        """Tell whether the program failed because its model's context was full."""
        return failures.is_overflow(400, error)

    def launch(self, system: str, prompt: str, place: Place) -> AbstractContextManager[Launch]:
        raise NotImplementedError

    def read(self, ended: Ended) -> Reading:
        raise NotImplementedError


def fits_an_argument(text: str) -> bool:
    # A .cmd launcher breaks an argument at its first newline.
    return sys.platform != "win32" and len(json.dumps(text)) < 100_000 and "\0" not in text


def joined(system: str, prompt: str) -> str:
    return "\n\n".join(filter(None, [system, prompt]))


def events(stream: str) -> Iterator[dict[str, Any]]:
    for line in stream.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(line), dict):
                yield event


def tools_needed(executable: str) -> list[Path]:
    """Python and the program itself stay readable, even where they lie in a hidden folder."""
    real = Path(executable).resolve()
    package = next((p for p in reversed(real.parents) if p.name == "node_modules"), real)
    python = [Path(root, part) for root in (sys.prefix, sys.base_prefix) for part in ("bin", "lib")]
    found = [package, *python, Path(sys.prefix, "pyvenv.cfg")]
    return [path.resolve() for path in dict.fromkeys(found) if path.exists()]
