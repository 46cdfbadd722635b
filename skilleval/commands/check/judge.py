"""What `check` asks of a judge."""

from dataclasses import replace

from skilleval.commands.check.conflicts import conflicts
from skilleval.commands.check.rating import rate
from skilleval.commands.check.result import Rating
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.core.model_spec import judge_spec, tested_spec
from skilleval.core.settings import Settings
from skilleval.experiment.author import Author
from skilleval.experiment.entry import open_context


class Judge:
    """The model that looks for conflicts with a system prompt, and rates skills."""

    def __init__(self, settings: Settings, finds_conflicts: bool, rates: bool) -> None:
        name = settings.judge_model or settings.model
        if not name:
            raise InputError(
                "--rubric needs a model to read the skill. Name it with --judge-model."
            )
        self._context = open_context(
            settings, replace(tested_spec(settings), model=name, agent=None)
        )
        self._finds_conflicts = finds_conflicts
        self._rater = None
        if rates:
            self._rater = Author(self._context, replace(judge_spec(settings), model=name))

    def conflicts(self, skill: Skill, suite: Suite) -> list[str]:
        return conflicts(self._context, skill, suite) if self._finds_conflicts else []

    def rate(self, skill: Skill) -> tuple[Rating, ...]:
        return rate(self._rater, skill) if self._rater else ()
