"""Take items out of a list or a mapping, with their commas and the lines that they leave empty."""

import re
from collections.abc import Collection, Iterable, Iterator

from skilleval.inputs.in_place.outline import Item, Node, comma_after
from skilleval.inputs.in_place.saved_text import Splice, line_end, line_start

_SPACES = re.compile(r"[ \t]*")
_COMMENT = re.compile(r"[ \t]+#[^\n]*")


def removal(
    text: str, parent: Node, places: Collection[int], with_comments: bool = False
) -> list[Splice]:
    """Remove the items at these places. A comment that ends an item's last line may go too."""
    if parent.is_flow:
        cuts = list(_flow_cuts(text, parent.items, places))
    else:
        cuts = [_block_cut(text, parent.items, place) for place in places]
    if with_comments:
        cuts = [_with_comment(text, cut) for cut in _joined(cuts)]
    return _joined(_with_emptied_lines(text, cut) for cut in _joined(cuts))


def _flow_cuts(text: str, items: list[Item], places: Collection[int]) -> Iterator[Splice]:
    """An item goes with the comma after it. Those that end the list take the one before them."""
    last_kept = max(set(range(len(items))).difference(places), default=-1)
    ends_with_a_comma = comma_after(text, items[-1]) is not None
    for place in places:
        item = items[place]
        yield Splice(item.start, item.end)
        if place < last_kept or ends_with_a_comma:
            yield from _comma_cut(text, item, items[place + 1 : place + 2])
        elif place > 0:
            yield from _comma_cut(text, items[place - 1], [item])


def _comma_cut(text: str, item: Item, following: list[Item]) -> Iterator[Splice]:
    """Cut the comma after an item, and the spaces that lead from there to the next."""
    comma = comma_after(text, item)
    if comma is None:
        return  # JSON Lines need none.
    start = item.end if _SPACES.fullmatch(text, item.end, comma) else comma
    if following and _SPACES.fullmatch(text, comma + 1, following[0].start):
        yield Splice(start, following[0].start)
    else:
        yield Splice(start, comma + 1)


def _block_cut(text: str, items: list[Item], place: int) -> Splice:
    item = items[place]
    follows_a_dash = bool(text[line_start(text, item.start) : item.start].strip())
    if follows_a_dash and place + 1 < len(items):
        following = items[place + 1].start
        if not text[item.end : following].strip():
            # The next key moves up to the dash.
            return Splice(item.start, following)
    return Splice(item.start, item.end)


def _with_comment(text: str, cut: Splice) -> Splice:
    comment = _COMMENT.match(text, cut.end)
    return Splice(cut.start, comment.end()) if comment and _opens_a_line(text, cut) else cut


def _opens_a_line(text: str, cut: Splice) -> bool:
    return bool(_SPACES.fullmatch(text, line_start(text, cut.start), cut.start))


def _with_emptied_lines(text: str, cut: Splice) -> Splice:
    if not _opens_a_line(text, cut):
        return cut
    end = line_end(text, cut.end)
    rest = text[cut.end : end].lstrip(" \t")
    if rest:
        # What is left, such as a comment, takes the item's place.
        return Splice(cut.start, end - len(rest))
    return Splice(line_start(text, cut.start), min(end + 1, len(text)))


def _joined(cuts: Iterable[Splice]) -> list[Splice]:
    """Join the cuts that touch."""
    joined: list[Splice] = []
    for cut in sorted(cuts):
        if joined and cut.start <= joined[-1].end:
            joined[-1] = Splice(joined[-1].start, max(cut.end, joined[-1].end))
        else:
            joined.append(cut)
    return joined
