"""Put the HTML page together. All text is escaped, or is set with textContent in the browser."""

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from importlib.resources import files

from skilleval.analysis.report import Report
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Evidence, Trial
from skilleval.render.blocks import Block, CostGrid, Title, axis_limit
from skilleval.render.html.browser_data import browser_data
from skilleval.render.html.elements import element
from skilleval.render.html.escaping import escaped
from skilleval.render.html.plots import gain_against_cost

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
    style = _resource("page.css")
    script = _resource("browser.js")
    title = next(block.text for block in blocks if isinstance(block, Title))
    hidden = "" if trials else " hidden"
    data = json.dumps(browser_data(report, manifest, trials, read), separators=(",", ":"))
    # With no `<` in it, no text can end the script element.
    data = data.replace("<", "\\u003c")
    return (
        '<!doctype html>\n<!-- skilleval -->\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_security_policy(script)}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title><style>{style}</style></head>\n"
        f"<body><main>{_body(blocks, report)}<div{hidden}>{_BROWSER}</div></main>\n"
        f'<script id="data" type="application/json">{data}</script>\n'
        f"<script>{script}</script></body></html>\n"
    )


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _security_policy(script: str) -> str:
    """Add a second guard after escaping: only our own script runs, and nothing is fetched."""
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"


def _body(blocks: Sequence[Block], report: Report) -> str:
    limit = axis_limit(blocks)
    parts = []
    for block in blocks:
        parts.append(element(block, limit, report.margin))
        if isinstance(block, CostGrid):
            parts.append(gain_against_cost(report))
    return "".join(parts)
