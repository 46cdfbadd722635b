"""How an average trial goes, in terms that carry over from one arm or case to another."""

from collections.abc import Mapping

from msgspec import Struct, field

from skilleval.core.records import replace
from skilleval.experiment.spending.sizes import ArmSize, CaseSize

# The tokens of one message from the user of a conversation.
USER_MESSAGE = 40


class Sendings(Struct, frozen=True):
    """How often a trial sends each text. Every step sends the whole conversation again."""

    # The system prompt and the question are sent once for each step.
    steps: float
    # This counts the sendings of a skill that was on offer, once it is loaded.
    body: float = 0.0
    files: Mapping[str, float] = field(default_factory=dict)

    def tokens(self, arm: ArmSize, case: CaseSize) -> float:
        """Return the rough tokens that these sendings come to, with this arm and this case."""
        opening = self.steps * (arm.prompt + case.question)
        files = sum(times * arm.of_file(name) for name, times in self.files.items())
        return opening + self.body * arm.body + files


def sendings_of(steps: float, loads: float, reads: Mapping[str, float]) -> Sendings:
    """Work out the sendings of a trial that loads its skills first, and then reads files."""
    steps_after_loading = max(1, steps - 1 - min(loads, 1))
    # A file is as likely to be read early as late.
    times = (steps_after_loading + 1) / 2
    files = {name: share * times for name, share in reads.items()}
    return Sendings(steps, loads * (steps - 1), files)


class Profile(Struct, frozen=True, kw_only=True):
    """The tokens and calls of an average trial."""

    # An agent program's whole trial is one call, however many steps it takes.
    calls: float
    sendings: Sendings
    # The provider counts so many tokens for each rough one.
    scale: float = 1.0
    # This is the rest of the input, such as the model's own turns and the results of tools.
    other_input: float = 0.0
    # The provider's prompt cache holds this share of the input.
    cached_share: float = 0.0
    # The output includes the reasoning.
    output: float
    reasoning: float
    # The judge is shown so many tokens of the trial's work.
    work: float
    # Only an answer that was never seen is graded. These are the chances of one, in an arm's first
    # trial on a case and in its later ones.
    new_at_first: float = 1.0
    new_later: float = 1.0

    def input_tokens(self, arm: ArmSize, case: CaseSize) -> float:
        return max(0.0, self.scale * self.sendings.tokens(arm, case) + self.other_input)

    def over_turns(self, turns: float) -> "Profile":
        """Return the profile of a conversation that is so many times as long as this trial."""
        if turns == 1:
            return self
        sendings = self.sendings
        files = {name: turns * times for name, times in sendings.files.items()}
        exchange = self.work + USER_MESSAGE
        # Each step sends all the earlier turns again.
        sent_again = exchange * sendings.steps * max(0, turns * (turns - 1) / 2)
        return replace(
            self,
            calls=max(1, turns * self.calls),
            sendings=Sendings(turns * sendings.steps, turns * sendings.body, files),
            other_input=turns * self.other_input + sent_again,
            output=turns * self.output,
            reasoning=turns * self.reasoning,
            work=turns * exchange,
        )


class Expectation(Struct, frozen=True):
    """A cheap, a usual and a dear kind of trial, and what they are based on."""

    profiles: tuple[Profile, Profile, Profile]
    basis: str
    # The range is wider than the profiles show, by this factor at each end.
    spread: float = 1.0
