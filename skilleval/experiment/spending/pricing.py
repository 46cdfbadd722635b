"""Turn tokens into dollars, in the way that the run itself will."""

from collections.abc import Iterable

from skilleval.experiment.spending.learned import OUTPUT_WEIGHT
from skilleval.experiment.spending.samples import Tokens
from skilleval.models.budget import cost_of
from skilleval.models.stack import ModelStack

# Where only the whole cost was reported, a cached token is taken to cost this share of another.
_USUAL_CACHED_PRICE = 0.1


class Pricing:
    """Stated prices come first, then what the provider charged before, and then list prices."""

    def __init__(self, model: ModelStack, earlier: Iterable[Tokens]) -> None:
        self._prices = model.prices()
        self._facts = model.facts
        self._is_stated = model.is_at_stated_prices
        charged = [each for each in earlier if each.cost is not None]
        weight = sum(self._weight(each.input, each.cached, each.output) for each in charged)
        # Each unit of weight has cost so many dollars.
        self._rate = sum(each.cost or 0 for each in charged) / weight if weight > 0 else None

    def cost(self, input_tokens: float, cached: float, output_tokens: float) -> float | None:
        """Return the dollars, or None if they are unknown. `cached` is a part of the input."""
        if not (input_tokens or output_tokens):
            return 0.0
        if self._prices and self._is_stated:
            return cost_of(input_tokens, output_tokens, self._prices)
        if self._rate is not None:
            return self._rate * self._weight(input_tokens, cached, output_tokens)
        if self._prices:
            return self._weight(input_tokens, cached, output_tokens)
        return None

    def _weight(self, input_tokens: float, cached: float, output_tokens: float) -> float:
        """Return the cost at the known prices, or else a number in proportion to the cost."""
        if self._prices:
            saving = self._facts.saving(round(cached), 0)
            return cost_of(input_tokens, output_tokens, self._prices) - saving
        return input_tokens - cached * (1 - _USUAL_CACHED_PRICE) + OUTPUT_WEIGHT * output_tokens
