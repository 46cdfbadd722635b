"""Price one call as litellm would: by the prompt's length, the service tier and the hour."""

import re
from datetime import UTC, datetime

from skilleval.models.facts import Facts
from skilleval.models.wire import Json

_LONG_PROMPT_PRICE = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")
_PRICES = ("input_cost_per_token", "cache_read_input_token_cost", "output_cost_per_token")


def can_be_priced(facts: Facts) -> bool:
    """Tell whether the model's off-peak hours, if it has any, are in the form that is read here."""
    off_peak = facts.known.get("off_peak_pricing") or {}
    if "hours_utc" in off_peak or "weekday_timezone" in off_peak:
        return False
    windows = off_peak.get("windows", ())
    return all(isinstance(day, int) for window in windows for day in window.get("weekdays", ()))


def facts_for_call(facts: Facts, input_tokens: int, tier: str | None, sent: datetime) -> Facts:
    """Return the model's facts with the prices that hold for this call."""
    known = dict(facts.known)
    length = _length_suffix(known, input_tokens)
    for name in _PRICES:
        # The most particular price that the table has is the one that holds.
        for candidate in (f"{name}{length}_{tier}", f"{name}{length}", f"{name}_{tier}"):
            if candidate in facts.known:
                known[name] = facts.known[candidate]
                break
    off_peak = known.get("off_peak_pricing") or {}
    if any(_is_within(window, sent.astimezone(UTC)) for window in off_peak.get("windows", ())):
        known |= {name: off_peak[name] for name in _PRICES if name in off_peak}
    return Facts(known)


def _length_suffix(known: Json, input_tokens: int) -> str:
    """Return the ending of the names of the prices for a prompt as long as this one."""
    if known.get("litellm_provider") == "xai":
        # Its higher prices start at the limit, and others' start above it.
        input_tokens += 1
    matches = filter(None, map(_LONG_PROMPT_PRICE.fullmatch, known))
    passed = [int(match[1]) for match in matches if input_tokens > 1000 * int(match[1])]
    return f"_above_{max(passed)}k_tokens" if passed else ""


def _is_within(window: Json, moment: datetime) -> bool:
    if "weekdays" in window and moment.isoweekday() not in window["weekdays"]:
        return False
    hours = window["hours_utc"]
    spans = [hours] if isinstance(hours, str) else hours
    return any(_is_in_span(span, f"{moment:%H:%M}") for span in spans)


def _is_in_span(span: str, clock: str) -> bool:
    """Tell whether a time such as 09:30 is in a span such as 22:00-06:00."""
    start, _, end = span.partition("-")
    if start < end:
        return start <= clock < end
    return clock >= start or clock < end
