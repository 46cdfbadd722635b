"""Numbers as people read them."""

from skilleval.analysis.report import Comparison
from skilleval.core.text import points

UNKNOWN = "unknown"


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    # 100% and 0% must mean all and none.
    return f"{share:.1%}" if 0 < round(share, 6) < 0.01 or 0.99 < share < 0.9999 else f"{share:.0%}"


def span(row: Comparison) -> str:
    return f"{points(row.ci[0])} to {points(row.ci[1])}"


def chance(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    if amount == 0:
        return "$0"
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.6f}".rstrip("0").ljust(5, "0")


def tokens(number: float | None) -> str:
    return UNKNOWN if number is None else f"{number:,.0f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{round(seconds, 2):.2g} s"
