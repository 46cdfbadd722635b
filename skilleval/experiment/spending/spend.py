"""What some trials are expected to use and to cost."""

from msgspec import Struct

_CENT = 0.01


class Spend(Struct, frozen=True):
    """An estimate for some trials. `Spend()` is that of no trials, and two can be added."""

    # These count trials, or in other words each trial's first call.
    total: int = 0
    cached: int = 0
    to_make: int = 0
    # These are the tested model's, in all the calls that it has yet to answer.
    input_tokens: int = 0
    output_tokens: int = 0
    # These dollars include the judge's and the simulated user's. None means unknown.
    cost: float | None = 0.0
    basis: str = ""
    # The least and the most that it is likely to cost.
    cost_range: tuple[float, float] | None = (0.0, 0.0)
    # The tested model's calls after a trial's first, such as those that follow a file read.
    later_calls: int = 0
    # So many of the output tokens are thinking.
    reasoning_tokens: int = 0
    judge_calls: int = 0
    judge_input_tokens: int = 0
    judge_output_tokens: int = 0
    judge_cost: float | None = 0.0
    # These go to a model that writes something, such as an extractor or an editor.
    other_calls: int = 0
    # These are the simulated user's.
    user_calls: int = 0
    user_input_tokens: int = 0
    user_output_tokens: int = 0
    user_cost: float | None = 0.0

    @property
    def calls(self) -> int:
        """Count the calls that are yet to be made, to every model."""
        helpers = self.judge_calls + self.user_calls + self.other_calls
        return self.to_make + self.later_calls + helpers

    def __add__(self, other: "Spend") -> "Spend":
        cost_range = None
        if self.cost_range and other.cost_range:
            low = self.cost_range[0] + other.cost_range[0]
            high = self.cost_range[1] + other.cost_range[1]
            cost_range = (low, high)
        bases = [*self.basis.split("; "), *other.basis.split("; ")]
        return Spend(
            total=self.total + other.total,
            cached=self.cached + other.cached,
            to_make=self.to_make + other.to_make,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=add_costs(self.cost, other.cost),
            basis="; ".join(dict.fromkeys(basis for basis in bases if basis)),
            cost_range=cost_range,
            later_calls=self.later_calls + other.later_calls,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            judge_calls=self.judge_calls + other.judge_calls,
            judge_input_tokens=self.judge_input_tokens + other.judge_input_tokens,
            judge_output_tokens=self.judge_output_tokens + other.judge_output_tokens,
            judge_cost=add_costs(self.judge_cost, other.judge_cost),
            other_calls=self.other_calls + other.other_calls,
            user_calls=self.user_calls + other.user_calls,
            user_input_tokens=self.user_input_tokens + other.user_input_tokens,
            user_output_tokens=self.user_output_tokens + other.user_output_tokens,
            user_cost=add_costs(self.user_cost, other.user_cost),
        )


def add_costs(first: float | None, second: float | None) -> float | None:
    """Add two costs. If one is unknown, so is the sum."""
    if first is None or second is None:
        return None
    return first + second


def price_in_words(spend: Spend) -> str:
    """Return the end of a sentence, such as "for about $1.20 ($0.80 to $2.10)"."""
    if spend.cost is None or spend.cost_range is None:
        return "at an unknown price"
    low, high = spend.cost_range
    if not high:
        return "for free"
    if high < _CENT:
        return "for less than $0.01"
    about = f"for about ${max(spend.cost, _CENT):,.2f}"
    if round(low, 2) == round(high, 2):
        return about
    return f"{about} (${low:,.2f} to ${high:,.2f})"
