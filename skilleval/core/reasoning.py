"""Reasoning blocks, which are no part of an answer."""

import re

_OPEN = re.compile(r"<(think|thinking|thought|reasoning)>", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    text = text.replace("[THINK]", "<think>").replace("[/THINK]", "</think>")
    # Some templates open the block in the prompt, so that only its end is in the reply.
    before, closed, after = text.partition("</think>")
    if closed and not _OPEN.search(before):
        text = after
    kept, position = "", 0
    while found := _OPEN.search(text, position):
        kept += text[position : found.start()]
        end = re.compile(f"</{found[1]}>", re.IGNORECASE).search(text, found.end())
        if end is None:
            # Cut off while reasoning, if the tag starts a line. Elsewhere it is only mentioned.
            starts_line = not kept.rpartition("\n")[2].strip()
            return (kept if starts_line else kept + text[found.start() :]).strip()
        position = end.end()
    return (kept + text[position:]).strip()
