"""What all agents that speak the Agent Client Protocol have in common."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from skilleval.core.capabilities import Capabilities
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.extras import needs_extra
from skilleval.models.programs.acp.reading import TOOLS_BY_KIND, Turn, reading_of, turn_in
from skilleval.models.programs.acp.sandbox import Sandbox, check_sandbox
from skilleval.models.programs.base import Launch, Place, Program, Reading, joined
from skilleval.models.programs.dialogue import Dialogue, Opening, RunningTotals
from skilleval.models.programs.process import Ended


class AcpProgram(Program):
    """It runs with an empty home folder, in a sandbox of ours."""

    # The protocol has no way to give an agent earlier messages in their own roles.
    CAPABILITIES = Capabilities(takes_mcp_tools=True, holds_conversation=True)
    OWN_TOOLS = (*TOOLS_BY_KIND.values(), "Grep", "Skill")
    INHERITS: ClassVar[tuple[str, ...]] = (".agents/skills", ".claude/skills", "AGENTS.md")
    # It reports these parts of its usage for the whole session so far, and the rest for each turn.
    RUNNING_TOTALS: ClassVar[tuple[str, ...]] = ("cost",)
    # It runs every command through bash, and needs bash for nothing else.
    CONFINES_COMMANDS: ClassVar[bool] = False

    def command(self) -> list[str]:
        """Return the words that start it as a server of the protocol."""
        raise NotImplementedError

    def programs(self) -> list[Path]:
        """Return the files that its command runs, the first of which starts it."""
        return [Path(self.locate())]

    def set_up(self, home: Path, environment: dict[str, str], sandbox: Sandbox) -> None:
        """Add its settings and its login to a trial's home folder and environment."""

    def model_to_choose(self) -> str | None:
        """Return the model that its command and its settings do not choose already."""
        return None

    def correct(self, turn: Turn) -> None:
        """Mend what it reports in a way of its own."""

    def check_machine(self) -> None:
        if find_spec("acp") is None:
            raise InputError(needs_extra(f"--agent {self.spec.agent}", "acp"))
        if not self.settings.agent_bypass:
            check_sandbox(str(self.spec.agent), self.CONFINES_COMMANDS)

    @contextmanager
    def launch(self, system: str, prompt: str, place: Place) -> Iterator[Launch]:
        home = place.work.with_name("home")
        home.mkdir()
        environment = with_home(self.environment(), home) | {"TMPDIR": str(place.scratch)}
        sandbox = Sandbox(place, home, self.programs())
        self.set_up(home, environment, sandbox)
        words = self.command()
        if not self.settings.agent_bypass:
            words = [*sandbox.words(), *words]
        yield Launch(words, environment, joined(system, prompt))

    async def run(self, launch: Launch, place: Place, seconds: float) -> Ended:
        private = place.work.parent
        opening = Opening(launch.words, launch.environment, place.work, private, (), None)
        async with self.dialogue(opening) as dialogue:
            return await dialogue.say(launch.stdin, seconds)

    @asynccontextmanager
    async def dialogue(self, opening: Opening) -> AsyncIterator[Dialogue]:
        from skilleval.models.programs.acp.client import AcpDialogue

        totals = RunningTotals(*self.RUNNING_TOTALS)
        dialogue = AcpDialogue(opening, totals, self.model_to_choose(), self.settings.agent_bypass)
        try:
            yield dialogue
        except (AttributeError, LookupError, TypeError) as error:
            raise RunStopped(
                f"The replies of --agent {self.spec.agent} do not follow the Agent Client Protocol "
                f"({error!r})."
            ) from error
        finally:
            await dialogue.close()

    def read(self, ended: Ended) -> Reading:
        turn = turn_in(ended)
        self.correct(turn)
        return reading_of(turn)


def with_home(environment: dict[str, str], home: Path) -> dict[str, str]:
    """Point a program at another home folder, also for its settings, data and cache."""
    kept = {name: value for name, value in environment.items() if not name.startswith("XDG_")}
    moved = {"HOME": str(home), "USERPROFILE": str(home)}
    if os.name == "nt":
        moved |= {"APPDATA": str(home), "LOCALAPPDATA": str(home)}
    return kept | moved
