"""A page as Markdown, fit for a pull-request comment."""

import re
from collections.abc import Iterable, Sequence

from skilleval.core.text import points, visible
from skilleval.render.blocks import (
    Answer,
    Block,
    Bullets,
    Diff,
    Fold,
    Forest,
    Grid,
    Heat,
    Note,
    Texts,
    Title,
)
from skilleval.render.figures import span

# Unseen when rendered. A script can find its earlier comment by it.
MARKER = "<!-- skilleval -->"
# GitHub refuses a comment of over 65,536 characters.
_LONGEST = 60_000


def escape(text: str) -> str:
    line = " ".join(visible(text).split())
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    line = re.sub(r"([\\`*_\[\]|~#$])", r"\\\1", line)
    line = re.sub(r"^(\d*)([-+.)=])(?=[-= ]|$)", r"\1\\\2", line)
    # GitHub makes mentions, references, emoji and links of plain text. An unseen joiner stops it.
    return re.sub(r"(@|#(?=\d)|:(?=[\w/])|(?i:www)(?=\.))", r"\1&NoBreak;", line)


def markdown(blocks: Iterable[Block]) -> str:
    parts, length = [MARKER], 0
    for block in blocks:
        if isinstance(block, Note) and block.local:
            continue
        parts.append(_block(block))
        if (length := length + len(parts[-1]) + 2) > _LONGEST:
            parts[-1] = "The rest is left out for length."
            break
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Title):
        return f"### {escape(block.text)}"
    if isinstance(block, Answer):
        return f"**{escape(block.question)}** {escape(block.text)}".rstrip()
    if isinstance(block, Bullets):
        return "\n".join(f"- {escape(item)}" for item in block.items)
    if isinstance(block, Forest):
        rows = [
            [each.label, each.detail, points(each.row.delta), span(each.row), each.verdict]
            for each in block.estimates
        ]
        return _table([block.heading, block.detail, "change", "95% interval", "verdict"], rows)
    if isinstance(block, Texts | Fold):
        return ""
    if isinstance(block, Diff):
        rows = [[line.edit or "", line.sign, line.text] for line in block.lines if line.edit]
        return _table(["edit", "", "line"], rows)
    if isinstance(block, Heat):
        rows = [
            [label, *(s.text + f" ({s.below})" * bool(s.below) for s in spots)]
            for label, spots in block.rows
        ]
        return _table(block.header, rows)
    if isinstance(block, Grid):
        return _table(block.header, block.rows)
    return (
        f"> **{escape(block.label)}** {escape(block.text)}" if block.label else escape(block.text)
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        indent = "&emsp;" * cells[0].startswith(" ")
        return f"| {indent}{' | '.join(map(escape, cells))} |"

    return "\n".join([line(header), "|" + " --- |" * len(header), *map(line, rows)])
