"""Check the options of a command, whether they come from flags or from Python."""

from collections.abc import Sequence

from skilleval.core.errors import InputError
from skilleval.core.text import suggest


def check_choice(flag: str, value: str | None, choices: Sequence[str]) -> None:
    """Raise InputError unless the value is left out, or is one of the choices."""
    if value is not None and value not in choices:
        raise InputError(f"{flag} cannot be '{value}'. {suggest(str(value), choices)}")


def check_range(flag: str, value: float | None, low: float, high: float | None = None) -> None:
    """Raise InputError unless the value is left out, or lies from `low` to `high`."""
    if value is None or (low <= value and (high is None or value <= high)):
        return
    allowed = f"{low} or more" if high is None else f"{low} to {high}"
    raise InputError(f"{flag} is {value}. Give {allowed}.")


def as_list(value: str | Sequence[str] | None) -> list[str]:
    """Read an option that can be repeated. One text is a list of one."""
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)


def by_commas(value: str | Sequence[str] | None) -> list[str]:
    """Read an option that is a list, or one text with commas between its items."""
    return value.split(",") if isinstance(value, str) else as_list(value)
