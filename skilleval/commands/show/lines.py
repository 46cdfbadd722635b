"""Wrap texts into lines, and cut them to fit a screen."""

from collections.abc import Sequence

from msgspec import Struct
from rich.console import Console
from rich.text import Text

from skilleval.render.terminal import plain

_INDENT = 2
_TAB_SIZE = 4
# No screen holds more of a text than this, from its start and from its end.
_LONGEST_END = 6000


class Wrapper(Struct, frozen=True):
    """Turns text into lines that the terminal will not wrap again."""

    console: Console
    width: int
    # Where it is false, `most` is ignored and every text is kept whole.
    cuts: bool

    def lines(
        self, text: str, most: int | None = None, *, depth: int = 0, style: str = ""
    ) -> list[Text]:
        """Wrap a text. With `most`, it is one paragraph of at most that many lines."""
        if self.cuts and len(text) > 2 * _LONGEST_END:
            text = f"{text[:_LONGEST_END]}\n...\n{text[-_LONGEST_END:]}"
        if self.cuts and most:
            text = " ".join(text.split())
        indent = " " * (_INDENT * depth)
        width = max(_INDENT, self.width - len(indent))
        lines = list(
            plain(text, style).wrap(self.console, width, overflow="fold", tab_size=_TAB_SIZE)
        )
        for line in lines:
            line.rstrip()
        if self.cuts and most and len(lines) > most:
            del lines[most:]
            lines[-1].truncate(max(0, width - len("...")))
            lines[-1].append("...")
        return [Text(indent) + line if line else line for line in lines]

    def bullet(self, text: str, most: int, style: str) -> list[Text]:
        """Wrap an item of a list, with a dash in the indent of its first line."""
        first, *rest = self.lines(text, most, depth=1, style=style)
        return [Text("- ") + first[_INDENT:], *rest]


def shortened(lines: Sequence[Text], most: int) -> list[Text]:
    """Cut lines to `most`, keeping the start and the end, and marking the gap."""
    if len(lines) <= most:
        return list(lines)
    filled = [line for line in lines if line.plain]
    if len(filled) <= most:
        return filled
    at_end = (most - 1) // 3
    at_start = most - 1 - at_end
    gap = Text(" " * _INDENT + "[...]", style="dim")
    return [*filled[:at_start], gap, *filled[len(filled) - at_end :]]


def shares(wanted: Sequence[int], room: int) -> list[int]:
    """Share out lines evenly among parts. What a short part does not need goes to the others."""
    given = [0] * len(wanted)
    shortest_first = sorted(range(len(wanted)), key=lambda part: wanted[part])
    for served, part in enumerate(shortest_first):
        given[part] = min(wanted[part], room // (len(wanted) - served))
        room -= given[part]
    return given
