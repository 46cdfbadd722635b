"""Draw plots as inline SVG."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from skilleval.analysis.report import Comparison, Report
from skilleval.core.text import points, shorten
from skilleval.render.figures import PRICED_TRIALS, dollars, span
from skilleval.render.html.escaping import escaped

# The axis of gains reaches at least this far each way.
_LEAST_GAIN_SHOWN = 0.05
# The axis of costs runs on a little past the dearest arm.
_HEADROOM = 1.1
_LONGEST_NAME = 26
# An arm's name is given this share of the plot's width, in percent, and this many pixels of height.
_NAME_WIDTH = 60
_NAME_HEIGHT = 13
_TICK_HEIGHT = 12


def interval_plot(row: Comparison, limit: float, margin: float) -> str:
    """Draw a comparison's interval on a scale from -`limit` to `limit`, with `margin` shaded."""

    def x(value: float) -> str:
        return f"{50 + 48 * max(-1, min(1, value / limit)):.2f}%"

    low, high = row.ci
    band = f'x="{x(-margin)}" width="{96 * min(1, margin / limit):.2f}%"'
    runs_off_the_scale = low < -limit or high > limit
    dashes = ' stroke-dasharray="5 3"' if runs_off_the_scale else ""
    return (
        f'<svg class="interval" role="img" aria-label="{span(row)}">'
        f'<rect class="margin" {band} height="100%"><title>Within the margin</title></rect>'
        '<line class="axis" x1="50%" x2="50%" y2="100%"/>'
        f'<line class="range" x1="{x(low)}" x2="{x(high)}" y1="50%" y2="50%"{dashes}/>'
        f'<circle cx="{x(row.delta)}" cy="50%" r="4.5"/></svg>'
    )


class _Dot(Struct, frozen=True):
    """One arm in the plot of gain against cost. `low` and `high` are the ends of its interval."""

    arm: str
    cost: float
    gain: float
    low: float
    high: float


class _Scale(Struct, frozen=True):
    """The ends of the axes, from which a cost and a gain get their place in the picture."""

    highest_cost: float
    lowest_gain: float
    highest_gain: float

    def x(self, cost: float) -> float:
        """Return a percentage of the width, so that the plot narrows while its text does not."""
        return round(100 * cost / self.highest_cost, 1)

    def y(self, gain: float) -> float:
        height = self.highest_gain - self.lowest_gain
        return round(195 - 180 * (gain - self.lowest_gain) / height, 1)


def gain_against_cost(report: Report) -> str:
    """Plot each arm's gain against its price, or else its tokens. With neither, draw nothing."""
    if not report.headline:
        return ""
    baseline = report.headline[0].baseline
    priced = all(arm.cost for arm in report.arms.values())
    dots = _dots(report, baseline, priced)
    if not dots:
        return ""
    scale = _Scale(
        highest_cost=_HEADROOM * max(dot.cost for dot in dots),
        lowest_gain=min(-_LEAST_GAIN_SHOWN, *(dot.low for dot in dots)),
        highest_gain=max(_LEAST_GAIN_SHOWN, *(dot.high for dot in dots)),
    )
    marks = "".join([*_axes(scale, priced), *_arms(dots, scale)])
    unit = f"dollars for {PRICED_TRIALS:,} trials" if priced else "tokens a trial"
    return (
        f'<figure><div class="plot"><svg class="scatter" role="img">{marks}</svg></div>'
        f"<figcaption>Points gained over {escaped(baseline)}, against {unit}.</figcaption></figure>"
    )


def _dots(report: Report, baseline: str, priced: bool) -> list[_Dot]:
    """Return a dot for every arm, or none at all if any arm lacks a cost or a score."""
    rows = {row.arm: row for row in report.headline if row.baseline == baseline}
    dots = []
    for name, arm in report.arms.items():
        cost = PRICED_TRIALS * (arm.cost or 0) if priced else arm.tokens
        if not cost or arm.score is None:
            return []
        if name in rows:
            dots.append(_Dot(name, cost, rows[name].delta, *rows[name].ci))
        else:
            gain = arm.score - (report.arms[baseline].score or 0)
            dots.append(_Dot(name, cost, gain, low=gain, high=gain))
    return dots


def _axes(scale: _Scale, priced: bool) -> Iterator[str]:
    zero = scale.y(0)
    yield f'<line class="axis" x2="100%" y1="{zero}" y2="{zero}"/>'
    yield '<line class="axis" y1="5" y2="210"/><line class="axis" x2="100%" y1="210" y2="210"/>'
    for gain in (scale.lowest_gain, 0, scale.highest_gain):
        y = scale.y(gain)
        # An end that lies close to 0 would write over it.
        if gain == 0 or abs(y - zero) > _TICK_HEIGHT:
            yield f'<text x="-6" y="{y + 4}" text-anchor="end">{points(gain)}</text>'
    dearest = scale.highest_cost / _HEADROOM
    for cost in (0, dearest / 2, dearest):
        label = dollars(cost) if priced else f"{cost:,.0f}"
        yield f'<text x="{scale.x(cost)}%" y="226" text-anchor="middle">{label}</text>'


def _arms(dots: Sequence[_Dot], scale: _Scale) -> Iterator[str]:
    names_at: list[tuple[float, float]] = []
    for dot in sorted(dots, key=lambda dot: -dot.gain):
        x = scale.x(dot.cost)
        y = scale.y(dot.gain)
        name_y = y - 5
        # The names of arms that cost and score alike would write over each other.
        while _overlaps(x, name_y, names_at):
            name_y += _NAME_HEIGHT
        names_at.append((x, name_y))
        name = escaped(shorten(dot.arm, _LONGEST_NAME))
        ends = f'y1="{scale.y(dot.low)}" y2="{scale.y(dot.high)}"'
        yield f'<line class="range" x1="{x}%" x2="{x}%" {ends}/>'
        yield f'<circle cx="{x}%" cy="{y}" r="4.5"><title>{escaped(dot.arm)}</title></circle>'
        # A name stands on the side of its dot that has more room.
        side = 'dx="8"' if x < 50 else 'dx="-8" text-anchor="end"'
        yield f'<text class="name" x="{x}%" y="{name_y}" {side}>{name}</text>'


def _overlaps(x: float, y: float, names_at: Sequence[tuple[float, float]]) -> bool:
    return any(
        abs(x - other_x) < _NAME_WIDTH and abs(y - other_y) < _NAME_HEIGHT
        for other_x, other_y in names_at
    )
