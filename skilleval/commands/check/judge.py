"""What `check` asks of a judge."""

from collections.abc import Sequence

from skilleval.commands.check.conflicts import conflicts
from skilleval.commands.check.rating import rate
from skilleval.commands.check.result import Rating
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.core.model_spec import ModelSpec, judge_spec, tested_spec
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import rough_tokens
from skilleval.experiment.arms import skill_text
from skilleval.experiment.author import Author
from skilleval.experiment.consent import announce
from skilleval.experiment.costs import spend_on_judging
from skilleval.experiment.entry import open_context

# Where no model is named, this one stands in. It needs no key, and is never called.
_NO_MODEL = "local"


class Judge:
    """The model that looks for conflicts with a system prompt, rates skills, and is proved."""

    def __init__(
        self, settings: Settings, finds_conflicts: bool, rates: bool, proves: bool
    ) -> None:
        name = settings.judge_model or settings.model
        if rates and not name:
            raise InputError(
                "Rating a skill needs a model to read it. Name one with --judge-model."
            )
        tested = tested_spec(settings)
        # The judge's server depends on the tested model, and a proof must be of a run's own judge.
        if not (proves and tested.name):
            tested = tested.as_stand_in(name or _NO_MODEL)
        self.context = open_context(settings, tested)
        self._finds_conflicts = finds_conflicts
        self._spec = _rater_spec(settings)
        self._rater = Author(self.context, self._spec) if rates else None

    def announce(self, skills: Sequence[Skill], pairs: Sequence[tuple[Skill, Suite]]) -> None:
        """Say what it may cost to rate the skills, and to hold each pair against each other."""
        prompts = []
        if self._rater:
            prompts += [rough_tokens(skill_text(skill)) for skill in skills]
        if self._finds_conflicts:
            for skill, suite in pairs:
                if suite.system:
                    prompts.append(rough_tokens(skill_text(skill) + suite.system))
        if prompts:
            model = self.context.helper(self._spec)
            announce(self.context, spend_on_judging(prompts, model), at_most=True)

    def conflicts(self, skill: Skill, suite: Suite) -> list[str]:
        return conflicts(self.context, skill, suite) if self._finds_conflicts else []

    def rate(self, skill: Skill) -> tuple[Rating, ...]:
        return rate(self._rater, skill) if self._rater else ()


def _rater_spec(settings: Settings) -> ModelSpec:
    """Return the judge. Without one, the tested model rates, with its own request options."""
    judge = judge_spec(settings)
    if judge.model:
        return judge
    rater = replace(judge, model=settings.model).with_default_requests(settings)
    if rater.api_base:
        # The headers are meant for another server.
        return rater
    tested = tested_spec(settings)
    return replace(rater, headers=tested.headers, header_option=tested.header_option)
