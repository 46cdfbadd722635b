"""Split Markdown into sections, one for each heading."""

import re
from collections.abc import Container
from typing import NamedTuple

from skilleval.core.inputs import Section


class _Heading(NamedTuple):
    line: int
    level: int
    title: str


def split_sections(text: str, offset: int = 0) -> tuple[Section, ...]:
    """Return the sections. Their spans count from `offset`, the line at which `text` starts."""
    lines = text.split("\n")
    headings = [_Heading(line=0, level=0, title="intro"), *_headings_in(text)]
    ends = [heading.line for heading in headings[1:]] + [len(lines)]
    sections: dict[str, Section] = {}
    # This maps a level to the name of the section that is open there.
    parents: dict[int, str] = {}
    for heading, end in zip(headings, ends, strict=True):
        body = "\n".join(lines[heading.line : end]).strip("\n").rstrip()
        if not body:
            continue
        # The title at level 1 is no part of any other section's name.
        parents = {level: name for level, name in parents.items() if 1 < level < heading.level}
        name = _slug(heading.title)
        if parents:
            name = f"{parents[max(parents)]}/{name}"
        name = _unique(name, sections)
        parents[heading.level] = name
        sections[name] = Section(name, body, (offset + heading.line, offset + end), heading.level)
    return tuple(sections.values())


def _headings_in(text: str) -> list[_Heading]:
    # This needs a real parser, because a `#` in a code fence, a quote or a list starts no section.
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    return [
        _Heading(token.map[0], int(token.tag.removeprefix("h")), tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def _unique(name: str, taken: Container[str]) -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate


def _slug(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-") or "section"
