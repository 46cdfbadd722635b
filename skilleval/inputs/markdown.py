"""Markdown to sections, one for each heading."""

import re

from skilleval.core.inputs import Section


def split_sections(text: str, offset: int = 0) -> tuple[Section, ...]:
    """Spans count from `offset`, the line at which `text` starts."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    # A real parser, because a `#` in a code fence, a quote or a list starts no section.
    headings = [
        (token.map[0], int(token.tag[1]), tokens[n + 1].content)
        for n, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    starts = [(0, 0, "intro"), *headings]
    ends = [start for start, _, _ in headings] + [len(lines)]
    sections: dict[str, Section] = {}
    parents: dict[int, str] = {}
    for (start, level, title), end in zip(starts, ends, strict=True):
        if body := "\n".join(lines[start:end]).strip("\n").rstrip():
            parents = {above: name for above, name in parents.items() if 1 < above < level}
            name = base = "/".join([*list(parents.values())[-1:], _slug(title)])
            copy = 1
            while name in sections:
                name = f"{base}-{(copy := copy + 1)}"
            parents[level] = name
            sections[name] = Section(name, body, (offset + start, offset + end), level)
    return tuple(sections.values())


def _slug(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-") or "section"
