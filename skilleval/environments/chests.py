"""A tiny deterministic text game, with two rules that it tells only to those who break them."""

import re

from skilleval.core.errors import InputError
from skilleval.core.trials import Task
from skilleval.environments.actions import first_line
from skilleval.environments.base import Environment

_TASK = re.compile(r"\s*(?:fetch )?(?:the )?(\w[\w -]*?) from the (\w+)\.?\s*", re.IGNORECASE)
_COMMANDS = "Commands: go ROOM, look, knock, open, wrap, take."


class Chests(Environment):
    version = "1"
    max_steps = 10

    def check_task(self, reference: str) -> None:
        found = _TASK.fullmatch(reference)
        if found is None or found[2].lower() == "stairs":
            raise InputError("Write it like 'glass vase from the attic'.")

    async def reset(self, task: Task, seed: int) -> str:
        found = _TASK.fullmatch(task.input.lower())
        assert found is not None
        self._item, self._room = found.groups()
        self._at = "hall"
        self._knocked = False
        self._open = False
        self._wrapped = False
        self._won = False
        return (
            f"Take the {self._item} from the chest in the {self._room}. {_COMMANDS} "
            f"Reply with one command and nothing else.\n{self._look()}"
        )

    async def step(self, action: str) -> tuple[str, bool]:
        verb, _, rest = first_line(action).partition(" ")
        if verb == "go":
            return self._go(room=rest.rpartition(" ")[2]), False
        if verb == "look":
            return self._look(), False
        if verb not in ("knock", "open", "wrap", "take"):
            return f"That is no command. {_COMMANDS}", False
        if self._at != self._room:
            return "There is no chest here.", False
        return self._at_the_chest(verb)

    async def reward(self) -> float:
        return float(self._won)

    def _go(self, room: str) -> str:
        if room not in self._exits():
            return f"You cannot go there. {self._look()}"
        self._at = room
        return self._look()

    def _at_the_chest(self, verb: str) -> tuple[str, bool]:
        if verb == "knock":
            self._knocked = True
            return "Something clicks inside the chest.", False
        if verb == "open" and not self._knocked:
            return "The lid jams for good. A label under its rim says: knock first.", True
        if verb == "open":
            self._open = True
            return f"The chest is open. In it lies the {self._item}.", False
        if not self._open:
            return "The chest is closed.", False
        if verb == "wrap":
            self._wrapped = True
            return f"The {self._item} is wrapped.", False
        if "glass" in self._item and not self._wrapped:
            return f"The {self._item} shatters. Its tag says: wrap glass first.", True
        self._won = True
        return f"You have the {self._item}.", True

    def _exits(self) -> list[str]:
        return ["hall", self._room] if self._at == "stairs" else ["stairs"]

    def _look(self) -> str:
        chest = " There is a chest." if self._at == self._room else ""
        exits = ", ".join(self._exits())
        return f"You are at the {self._at}.{chest} From here you can go: {exits}."
