"""Tell a model's reasoning from its answer, of which it is no part."""

import re
from collections.abc import Iterator

from skilleval.core.calls import Reply

_TAG = re.compile(r"(?i:</?(?:think|thinking|thought|reasoning)>)|\[/?THINK\]")
# A tag in one of these is only quoted or mentioned.
_QUOTATION = re.compile(
    "|".join(
        [
            # A block of code.
            r"^[ \t]*+```[^`\n]*+\n(?:(?![ \t]*+```).*+\n)*+[ \t]*+```[ \t\r]*+$",
            # Code within a line, and a string or a quotation.
            r"(?<![\w`])`++[^`\n]++`++(?!\w)",
            r'(?<![\w\\])"(?:[^"\\\n]|\\.)*+"(?!\w)',
            r"“[^“”\n]*+”",
            rf"['‘](?:{_TAG.pattern})['’]",
            # A word of a sentence, as in "strip the </think> tag" and "in <think>...</think>".
            rf"(?<=[A-Za-z] )(?:{_TAG.pattern})(?:\.\.\.(?:{_TAG.pattern})|(?= [a-z]|[.,;:)]))",
        ]
    ),
    re.MULTILINE,
)


def without_reasoning(text: str) -> str:
    """Remove the reasoning blocks and trim the rest. A tag that is only quoted stays."""
    if not _TAG.search(text):
        return text.strip()
    tags = list(_unquoted_tags(text))
    kept = ""
    position = 0
    for tag in tags:
        if tag.start() < position:
            continue
        if _spelling(tag).startswith("</"):
            # Some templates open the block in the prompt, so that only its end is in the reply.
            if position == 0 and _spelling(tag) == "</think>":
                position = tag.end()
            continue
        kept += text[position : tag.start()]
        end = _end_of_block(tag, tags)
        if end is None:
            # A tag that starts a line was cut off while reasoning. Any other is only mentioned.
            starts_line = not kept.rpartition("\n")[2].strip()
            if starts_line:
                return kept.strip()
            return (kept + text[tag.start() :]).strip()
        position = end
    return (kept + text[position:]).strip()


def thinking_ran_out(reply: Reply) -> bool:
    """Tell whether a reply was cut off because thinking took all or most of its tokens."""
    if reply.finish != "cut_off":
        return False
    if 2 * reply.usage.reasoning_tokens > (reply.usage.output_tokens or 0):
        return True
    # A provider may hide the thinking and not count it. Nothing else leaves a full reply empty.
    return not reply.tool_calls and not without_reasoning(reply.text)


def _unquoted_tags(text: str) -> Iterator[re.Match[str]]:
    position = 0
    for quotation in _QUOTATION.finditer(text):
        yield from _TAG.finditer(text, position, quotation.start())
        position = quotation.end()
    yield from _TAG.finditer(text, position)


def _spelling(tag: re.Match[str]) -> str:
    """Spell `[THINK]` and `<Think>` as `<think>`."""
    return f"<{tag[0][1:-1].lower()}>"


def _end_of_block(opening: re.Match[str], unquoted: list[re.Match[str]]) -> int | None:
    """Return where the block ends, or None if it is never closed."""
    closing = _spelling(opening).replace("<", "</")
    # A stray quotation mark in the reasoning can make its real end look quoted.
    for tags in (unquoted, _TAG.finditer(opening.string, opening.end())):
        for tag in tags:
            if tag.start() > opening.start() and _spelling(tag) == closing:
                return tag.end()
    return None
