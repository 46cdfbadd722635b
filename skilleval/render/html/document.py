"""The page itself. All text is escaped here, or set with textContent in the browser."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

from skilleval.analysis.report import Report
from skilleval.cache.codec import encode
from skilleval.core.manifest import Manifest
from skilleval.core.text import points, visible
from skilleval.core.trials import Evidence, Score, Trial
from skilleval.core.values import as_text
from skilleval.render.blocks import (
    Answer,
    Block,
    Bullets,
    CostGrid,
    Diff,
    DiffLine,
    Fold,
    Forest,
    Grid,
    Heat,
    Note,
    Texts,
    Title,
    axis_limit,
)
from skilleval.render.figures import span
from skilleval.render.html.plots import gain_against_cost, interval_plot, text
from skilleval.render.transcript import score_lines, steps_text

# Bytes of transcripts. Half as much again goes to cases with their scores alone.
_ROOM = 20_000_000
_BROWSER = """
<h2>Cases</h2>
<form id="filters">
<input id="search" type="search" placeholder="Search ids, inputs and outputs" aria-label="Search">
<select id="stratum" aria-label="Stratum"><option value="">All strata</option></select>
<select id="outcome" aria-label="Outcome"><option value="">Any outcome</option>
<option value="down">Fell</option><option value="up">Rose</option>
<option value="same">Unchanged</option><option value="flagged">Unscored or flagged</option></select>
<select id="pair" aria-label="Arms to compare"></select>
</form>
<p id="count" class="note" aria-live="polite"></p>
<div id="cases"></div>
<button id="more" type="button">Show more</button>
<noscript>The case browser needs JavaScript.</noscript>
"""


def html_page(
    blocks: Sequence[Block],
    report: Report,
    manifest: Manifest,
    trials: Sequence[Trial],
    read: Callable[[Trial], Evidence | None],
) -> str:
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "browser.js")
    )
    title = next(block.text for block in blocks if isinstance(block, Title))
    limit, body = axis_limit(blocks), []
    for block in blocks:
        body.append(_block(block, limit, report.margin))
        if isinstance(block, CostGrid):
            body.append(gain_against_cost(report))
    # With no `<` in it, no text can end the script element.
    data = json.dumps(_data(report, manifest, trials, read), separators=(",", ":"))
    data = data.replace("<", "\\u003c")
    # A second guard: only our own script runs, and the page can fetch nothing.
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{allowed}'"
    return (
        '<!doctype html>\n<!-- skilleval -->\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{text(title)}</title><style>{style}</style></head>\n"
        f"<body><main>{''.join(body)}<div{' hidden' * (not trials)}>{_BROWSER}</div></main>\n"
        f'<script id="data" type="application/json">{data}</script>\n'
        f"<script>{script}</script></body></html>\n"
    )


def _block(block: Block, limit: float, margin: float) -> str:
    if isinstance(block, Title):
        return f"<h1>{text(block.text)}</h1>\n"
    if isinstance(block, Answer):
        heading = f"<h2>{text(block.question)}</h2>"
        return f'{heading}<p class="answer {block.tone}">{text(block.text)}</p>\n'
    if isinstance(block, Bullets):
        return f"<ul>{''.join(f'<li>{text(item)}</li>' for item in block.items)}</ul>\n"
    if isinstance(block, Forest):
        return _forest(block, limit, margin)
    if isinstance(block, Fold):
        inside = "".join(_block(each, limit, margin) for each in block.blocks)
        # A link to what is inside opens it.
        summary = f"<summary>{text(block.heading)}</summary>"
        body = f'<div id="{text(block.name)}">{inside}</div>'
        return f'<details class="fold">{summary}{body}</details>\n'
    if isinstance(block, Texts):
        parts = (
            f"<section><h3>{text(h)}</h3><pre>{text(t)}</pre></section>" for h, t in block.columns
        )
        return f'<div class="arms">{"".join(parts)}</div>'
    if isinstance(block, Diff):
        return f'<div class="diff">{"".join(map(_diff_line, block.lines))}</div>\n'
    if isinstance(block, Heat):
        return _heat(block)
    if isinstance(block, Grid):
        rows = "".join(f"<tr>{_cells('td', row)}</tr>" for row in block.rows)
        return (
            f'<div class="wide"><table><tr>{_cells("th", block.header)}</tr>{rows}</table></div>\n'
        )
    return _note(block)


def _diff_line(line: DiffLine) -> str:
    shown = text(f"{line.edit or '':<4}{line.sign} {line.text}")
    if line.edit is None:
        return f"<span>{shown}</span>"
    return (
        f'<a class="{"good" if line.sign == "+" else "bad"}" href="#{text(line.edit)}">{shown}</a>'
    )


def _heat(heat: Heat) -> str:
    rows = [f"<tr>{_cells('th', heat.header)}</tr>"]
    for label, spots in heat.rows:
        cells = [f"<td>{text(label)}</td>"]
        for spot in spots:
            colour = "40 160 80" if (depth := heat.depth(spot)) > 0 else "220 50 50"
            style = f"background: rgb({colour} / {0.55 * abs(depth):.2f})"
            cells.append(
                f'<td style="{style}">{text(spot.text)}<small>{text(spot.below)}</small></td>'
            )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f'<div class="wide"><table class="heat">{"".join(rows)}</table></div>\n'


def _note(note: Note) -> str:
    if note.label:
        return f'<p class="callout"><b>{text(note.label)}</b> {text(note.text)}</p>\n'
    return "" if note.local else f'<p class="note">{text(note.text)}</p>\n'


def _cells(tag: str, values: Sequence[str]) -> str:
    return "".join(f"<{tag}>{text(value)}</{tag}>" for value in values)


def _forest(forest: Forest, limit: float, margin: float) -> str:
    scale = "".join(f"<span>{points(end)}</span>" for end in (-limit, 0, limit))
    head = _cells("th", [forest.heading, forest.detail, "change", "95% interval"])
    rows = [f'<tr>{head}<th><div class="scale">{scale}</div></th><th></th></tr>']
    for each in forest.estimates:
        cells = _cells("td", [each.label, each.detail, points(each.row.delta), span(each.row)])
        plot = interval_plot(each.row, limit, margin)
        tail = (
            f'<td class="{each.tone}">{plot}</td><td class="{each.tone}">{text(each.verdict)}</td>'
        )
        rows.append(f"<tr>{cells}{tail}</tr>")
    return f'<div class="wide"><table class="forest">{"".join(rows)}</table></div>\n'


def _data(
    report: Report,
    manifest: Manifest,
    trials: Sequence[Trial],
    read: Callable[[Trial], Evidence | None],
) -> dict[str, Any]:
    index = {arm.name: n for n, arm in enumerate(manifest.arms)}
    rows = defaultdict[str, list[Trial]](list)
    for trial in sorted(trials, key=lambda trial: trial.repeat):
        rows[trial.case].append(trial)
    # In a large run, the cases whose trials differ most get the room.
    by_case, room = dict[str, list[dict[str, Any]]](), _ROOM
    for case in sorted(rows, key=lambda case: -_spread(rows[case])):
        by_case[case] = [_trial(t, index[t.arm], read(t) if room > 0 else None) for t in rows[case]]
        room -= len(encode(by_case[case]))
        if room < -_ROOM // 2:
            break
    shown = [case for case in manifest.suite.cases if case.id in by_case or not rows[case.id]]
    cut = "Some cases or transcripts are left out for size; `skilleval show` has them all."
    return {
        "arms": [{"name": visible(a.name), "prompt": visible(a.prompt)} for a in manifest.arms],
        "note": cut * (room <= 0),
        "pairs": [[index[arm], index[baseline]] for arm, baseline in report.pairs],
        "cases": [
            {
                "id": visible(case.id),
                "stratum": visible(case.stratum),
                "input": visible(case.input),
                "expected": "" if case.expected is None else visible(as_text(case.expected)),
                "trials": by_case.get(case.id, []),
            }
            for case in shown
        ],
    }


def _spread(trials: Sequence[Trial]) -> float:
    by_arm = defaultdict[str, float](float)
    for trial in trials:
        by_arm[trial.arm] += trial.score or 0
    return max(by_arm.values()) - min(by_arm.values())


def _trial(trial: Trial, arm: int, evidence: Evidence | None) -> dict[str, Any]:
    replies = [step.reply for step in evidence.transcript.steps] if evidence else []
    scores = (
        evidence.scores if evidence else {n: Score(value) for n, value in trial.metrics.items()}
    )
    return {
        "arm": arm,
        "repeat": trial.repeat + 1,
        "score": trial.score,
        "problem": visible(", ".join([*trial.flags, *filter(None, [trial.error])])),
        "reasoning": visible("\n".join(reply.reasoning for reply in replies).strip()),
        "output": visible(steps_text(evidence.transcript)) if evidence else "",
        "metrics": [
            [visible(name), value, visible(why)] for name, value, why in score_lines(scores)
        ],
    }
