"""ScienceWorld (Wang and others, 2022; Apache-2.0), through its own package."""

import re
import shutil
from importlib.util import find_spec
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.extras import needs_extra
from skilleval.core.trials import Task
from skilleval.environments.actions import first_line
from skilleval.environments.base import Environment

_TASK = re.compile(r"\s*([a-z][a-z0-9-]+)[ :](\d+)\s*")
_LONGEST_ACTION = 200
_FULL_SCORE = 100


class ScienceWorld(Environment):
    # The package's release, and then our own count of changes to this adapter.
    version = "1.2.3, 1"
    max_steps = 50

    def __init__(self, simplifications: str = "easy") -> None:
        self._simplifications = simplifications
        self._game: Any = None
        self._first_score = 0
        self._score = 0

    def check_task(self, reference: str) -> None:
        if not _TASK.fullmatch(reference):
            raise InputError("Write it like 'boil 0'.")

    def prepare(self) -> None:
        if find_spec("scienceworld") is None:
            raise InputError(needs_extra("This suite", "scienceworld"))
        if shutil.which("java") is None:
            raise InputError("ScienceWorld needs Java: apt install default-jre-headless.")

    def reset(self, task: Task, seed: int) -> str:
        found = _TASK.fullmatch(task.input)
        assert found is not None
        self._game = self._new_game()
        name = found[1]
        variation = int(found[2])
        if not variation < self._game.get_max_variations(name):
            raise InputError(f"ScienceWorld has no task '{name}' with a variation {variation}.")
        self._game.load(name, variation, self._simplifications)
        observation, facts = self._game.reset()
        self._first_score = facts["score"]
        self._score = facts["score"]
        return (
            f"{self._game.get_task_description()}\n\n"
            f"Commands: {', '.join(self._game.get_possible_actions())}. "
            f"Reply with one command and nothing else.\n\n{observation}"
        )

    def _new_game(self) -> Any:
        """Start a JVM for this trial. In one that is reused, the same actions can end otherwise."""
        from scienceworld import ScienceWorldEnv

        return ScienceWorldEnv("", envStepLimit=10**6)

    def step(self, action: str) -> tuple[str, bool]:
        observation, _, done, facts = self._game.step(first_line(action)[:_LONGEST_ACTION])
        self._score = facts["score"]
        return observation, done

    def reward(self) -> float:
        """Return the share of points earned, without those given for the room one starts in."""
        earned = self._score - self._first_score
        return max(0.0, earned / (_FULL_SCORE - self._first_score))

    def close(self) -> None:
        if self._game:
            self._game.close()
