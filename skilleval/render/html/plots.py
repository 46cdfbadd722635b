"""Plots, as inline SVG."""

from html import escape

from skilleval.analysis.report import Comparison, Report
from skilleval.core.text import points, shorten, visible
from skilleval.render.figures import dollars, span


def text(value: str) -> str:
    return escape(visible(value))


def interval_plot(row: Comparison, limit: float, margin: float) -> str:
    def x(value: float) -> str:
        return f"{50 + 48 * max(-1, min(1, value / limit)):.2f}%"

    band = f'x="{x(-margin)}" width="{96 * min(1, margin / limit):.2f}%"'
    # A dotted line runs off the scale.
    cut = ' stroke-dasharray="5 3"' * (max(map(abs, row.ci)) > limit)
    return (
        f'<svg class="interval" role="img" aria-label="{span(row)}">'
        f'<rect class="margin" {band} height="100%"><title>Within the margin</title></rect>'
        '<line class="axis" x1="50%" x2="50%" y2="100%"/>'
        f'<line class="range" x1="{x(row.ci[0])}" x2="{x(row.ci[1])}" y1="50%" y2="50%"{cut}/>'
        f'<circle cx="{x(row.delta)}" cy="50%" r="4.5"/></svg>'
    )


def gain_against_cost(report: Report) -> str:
    """Empty where neither cost nor tokens are known."""
    if not report.headline:
        return ""
    reference = report.headline[0].baseline
    priced = all(arm.cost for arm in report.arms.values())
    rows = {row.arm: row for row in report.headline if row.baseline == reference}
    dots = []
    for name, arm in report.arms.items():
        spend = arm.cost and 1000 * arm.cost if priced else arm.tokens
        if not spend or arm.score is None:
            return ""
        gain = rows[name].delta if name in rows else arm.score - (report.arms[reference].score or 0)
        dots.append((name, spend, gain, rows[name].ci if name in rows else (gain, gain)))
    widest = 1.1 * max(spend for _, spend, *_ in dots)
    low = min(-0.05, *(ends[0] for *_, ends in dots))
    high = max(0.05, *(ends[1] for *_, ends in dots))

    def x(spend: float) -> float:
        return round(50 + 470 * spend / widest, 1)

    def y(gain: float) -> float:
        return round(195 - 180 * (gain - low) / (high - low), 1)

    marks = [
        f'<line class="axis" x1="50" x2="520" y1="{y(0)}" y2="{y(0)}"/>',
        '<path class="axis" fill="none" d="M50 5V210H520"/>',
    ]
    for gain in (low, 0, high):
        if not gain or abs(y(gain) - y(0)) > 12:
            marks.append(f'<text x="44" y="{y(gain) + 4}" text-anchor="end">{points(gain)}</text>')
    for spend in (0, widest / 2.2, widest / 1.1):
        label = dollars(spend) if priced else f"{spend:,.0f}"
        marks.append(f'<text x="{x(spend)}" y="226" text-anchor="middle">{label}</text>')
    placed: list[tuple[float, float]] = []
    for name, spend, gain, ends in sorted(dots, key=lambda dot: -dot[2]):
        at, height = x(spend), y(gain) - 5
        # Arms that cost and score alike would write over each other.
        while any(abs(at - a) < 130 and abs(height - b) < 13 for a, b in placed):
            height += 13
        placed.append((at, height))
        marks += [
            f'<line class="range" x1="{at}" x2="{at}" y1="{y(ends[0])}" y2="{y(ends[1])}"/>',
            f'<circle cx="{at}" cy="{y(gain)}" r="4.5"><title>{text(name)}</title></circle>',
            f'<text class="name" x="{at + 8}" y="{height}">{text(shorten(name, 26))}</text>',
        ]
    unit = "dollars for 1,000 trials" if priced else "tokens a trial"
    return (
        f'<figure><svg class="scatter" viewBox="0 0 680 232" role="img">{"".join(marks)}</svg>'
        f"<figcaption>Points gained over {text(reference)}, against {unit}.</figcaption></figure>"
    )
