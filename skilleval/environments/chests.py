"""A tiny deterministic text world, with two rules that it tells only to those who break them."""

import re

from skilleval.core.trials import Task
from skilleval.environments.built_in import BuiltIn, first_line

_TASK = re.compile(r"\s*(?:fetch )?(?:the )?(\w[\w -]*?) from the (\w+)\.?\s*", re.IGNORECASE)
_COMMANDS = "Commands: go ROOM, look, knock, open, wrap, take."


class Chests(BuiltIn):
    VERSION = "1"
    STEPS = 10
    EXAMPLE = "glass vase from the attic"

    @staticmethod
    def knows(reference: str) -> bool:
        return bool((found := _TASK.fullmatch(reference)) and found[2].lower() != "stairs")

    async def reset(self, task: Task, seed: int) -> str:
        found = _TASK.fullmatch(task.input.lower())
        assert found is not None
        self._item, self._room, self._at = found[1], found[2], "hall"
        self._knocked = self._open = self._wrapped = self._won = False
        return (
            f"Take the {self._item} from the chest in the {self._room}. {_COMMANDS} "
            f"Reply with one command and nothing else.\n{self._look()}"
        )

    async def step(self, action: str) -> tuple[str, bool]:
        verb, _, rest = first_line(action).partition(" ")
        if verb == "go" and (room := rest.rpartition(" ")[2]) in self._exits():
            self._at = room
            return self._look(), False
        if verb in ("go", "look"):
            return "You cannot go there. " * (verb == "go") + self._look(), False
        if verb not in ("knock", "open", "wrap", "take"):
            return f"That is no command. {_COMMANDS}", False
        if self._at != self._room:
            return "There is no chest here.", False
        return self._at_the_chest(verb)

    async def reward(self) -> float:
        return float(self._won)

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
        chest = " There is a chest." * (self._at == self._room)
        return (
            f"You are at the {self._at}.{chest} From here you can go: {', '.join(self._exits())}."
        )
