"""ScienceWorld (Wang and others, 2022; Apache-2.0), through its own package."""

import re
import shutil
from importlib.util import find_spec
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.trials import Task
from skilleval.environments.built_in import BuiltIn, first_line
from skilleval.tools.runner import ToolRunner

_TASK = re.compile(r"\s*([a-z][a-z0-9-]+)[ :](\d+)\s*")


class ScienceWorld(BuiltIn):
    VERSION = "1.2.3, 1"
    STEPS = 50
    EXAMPLE = "boil 0"

    def __init__(self, simplifications: str = "easy") -> None:
        self._simplifications = simplifications
        self._game: Any = None
        self._start = self._score = 0

    @staticmethod
    def knows(reference: str) -> bool:
        return bool(_TASK.fullmatch(reference))

    @staticmethod
    async def prepare(tool_runner: ToolRunner) -> None:
        if find_spec("scienceworld") is None:
            raise InputError(
                "This suite needs the `scienceworld` extra. Install skilleval again with it: "
                'pip install ".[scienceworld]" in a clone.'
            )
        if shutil.which("java") is None:
            raise InputError("ScienceWorld needs Java: apt install default-jre-headless.")

    def reset(self, task: Task, seed: int) -> str:
        found = _TASK.fullmatch(task.input)
        assert found is not None
        self._game = self._new_game()
        name, variation = found[1], int(found[2])
        if not variation < self._game.get_max_variations(name):
            raise InputError(f"ScienceWorld has no task '{name}' with a variation {variation}.")
        self._game.load(name, variation, self._simplifications)
        seen, facts = self._game.reset()
        self._start = self._score = facts["score"]
        return (
            f"{self._game.get_task_description()}\n\n"
            f"Commands: {', '.join(self._game.get_possible_actions())}. "
            f"Reply with one command and nothing else.\n\n{seen}"
        )

    def _new_game(self) -> Any:
        """A JVM for each trial: in one that is reused, the same actions can end otherwise."""
        from scienceworld import ScienceWorldEnv

        return ScienceWorldEnv("", envStepLimit=10**6)

    def step(self, action: str) -> tuple[str, bool]:
        seen, _, done, facts = self._game.step(first_line(action)[:200])
        self._score = facts["score"]
        return seen, done

    def reward(self) -> float:
        """Some tasks give points for the room that one starts in. Those are not earned."""
        return max(0.0, (self._score - self._start) / (100 - self._start))

    def close(self) -> None:
        if self._game:
            self._game.close()
