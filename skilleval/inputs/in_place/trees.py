"""Change the cases that stand in JSON, JSON Lines or YAML."""

import json
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from skilleval.core.errors import InputError
from skilleval.core.records import replace
from skilleval.core.values import Written
from skilleval.inputs.findings import Findings
from skilleval.inputs.in_place.outline import (
    Item,
    Node,
    json_lines_outline,
    json_outline,
    yaml_outline,
)
from skilleval.inputs.in_place.removal import removal
from skilleval.inputs.in_place.saved_text import (
    CannotEdit,
    SavedText,
    Splice,
    line_end,
    line_start,
)
from skilleval.inputs.json_file import json_records, parse_json
from skilleval.inputs.published_shapes import LISTS
from skilleval.inputs.rewrite import as_yaml
from skilleval.inputs.table_file import column_name
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml

Syntax = Literal["json", "json_lines", "yaml"]
# The keys and the places that lead from the top of a file to one value.
Route = tuple[str | int, ...]

_OUTLINERS = {"json": json_outline, "json_lines": json_lines_outline, "yaml": yaml_outline}
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r"\n([ \t]+)")
_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~]")
_SHARED = "YAML's anchors and aliases share it with another part of the file"


@dataclass(frozen=True)
class CaseTree:
    saved: SavedText
    syntax: Syntax

    @property
    def entries(self) -> list[Any]:
        """Return each case as plain data, in the file's own keys."""
        return [self._data] if self._list is None else list(_at(self._data, self._list))

    def unmarked(self, places: Collection[int]) -> "CaseTree":
        splices = []
        for place in places:
            case = self._node(self._route_of(place))
            keys = [column_name(item.key or "") for item in case.items]
            if "drafted" in keys:
                splices += removal(self.saved.text, case, [keys.index("drafted")])
            elif "<<" in keys:
                # The mark is merged in from an anchor, which other cases may need.
                splices.append(next(self._additions(case, "drafted", False)))
            else:
                raise CannotEdit(_SHARED)
        return self._spliced(splices)

    def without(self, places: Collection[int]) -> "CaseTree":
        if self._list is None:
            raise CannotEdit("the file holds nothing but that case")
        cases = self._node(self._list)
        if not cases.items:
            raise CannotEdit(_SHARED)
        return self._spliced(removal(self.saved.text, cases, places, with_comments=True))

    def edited(self, place: int, entry: dict[str, Any]) -> "CaseTree":
        """Make a case hold this data, and rewrite only the values that differ."""
        edited = self._patched(self._route_of(place), entry)
        if edited.entries[place] != entry:
            raise CannotEdit(_SHARED)
        return edited

    def followed_by(self, entries: list[dict[str, Any]]) -> "CaseTree":
        """Add cases after the last one, in a file of JSON."""
        if self._list is None or not self._node(self._list).items:
            raise CannotEdit("it has no list of cases to follow")
        cases = self._node(self._list)
        end = cases.items[-1].end
        # Each case has two spellings, and each of these tuples takes the same one of all cases.
        spellings = zip(*(self._additions(cases, None, entry) for entry in entries), strict=True)
        splices = (Splice(end, end, "".join(one.text for one in each)) for each in spellings)
        return self._holding(self._list, [*self.entries, *entries], splices)

    @cached_property
    def _data(self) -> Any:
        findings = Findings(Path())
        if self.syntax == "json_lines":
            return typed(list(json_records(self.saved.text, findings)))
        parse = parse_yaml if self.syntax == "yaml" else parse_json
        return typed(parse(self.saved.text, findings))

    @cached_property
    def _outline(self) -> Node:
        return _OUTLINERS[self.syntax](self.saved.text)

    @property
    def _list(self) -> Route | None:
        """Return the route to the list of cases, or None if the file is one case."""
        if isinstance(self._data, list):
            return ()
        return next(((key,) for key in LISTS if isinstance(self._data.get(key), list)), None)

    def _route_of(self, place: int) -> Route:
        return () if self._list is None else (*self._list, place)

    def _node(self, route: Route) -> Node:
        node = self._outline
        for step in route:
            node = node.items[_place_in(node, step)].value
        return node

    def _spliced(self, splices: Iterable[Splice]) -> "CaseTree":
        return replace(self, saved=self.saved.spliced(splices))

    def _patched(self, route: Route, new: Any) -> "CaseTree":
        old = _at(self._data, route)
        if old == new:
            return self
        if new and self._node(route).items:
            if isinstance(old, dict) and isinstance(new, dict):
                return self._patched_mapping(route, old, new)
            if isinstance(old, list) and isinstance(new, list):
                return self._patched_list(route, old, new)
        parent = self._node(route[:-1])
        item = parent.items[_place_in(parent, route[-1])]
        return self._holding(route, new, self._replacements(parent, item, new))

    def _patched_mapping(
        self, route: Route, old: dict[str, Any], new: dict[str, Any]
    ) -> "CaseTree":
        tree = self
        own_keys = [item.key for item in self._node(route).items]
        for key, value in new.items():
            if key in own_keys:
                tree = tree._patched((*route, key), value)
            elif key not in old or old[key] != value:
                additions = tree._additions(tree._node(route), key, value)
                tree = tree._holding((*route, key), value, additions)
        for key in old:
            if key not in new:
                tree = tree._less(route, key)
        return tree

    def _patched_list(self, route: Route, old: list[Any], new: list[Any]) -> "CaseTree":
        tree = self
        # Taking out what is gone first leaves each comment with the item that it is about.
        gone = [place for place, value in enumerate(old) if value not in new]
        gone += [place for place in range(len(old)) if place not in gone]
        surplus = max(0, len(old) - len(new))
        for place in sorted(gone[:surplus], reverse=True):
            tree = tree._less(route, place)
        for place, value in enumerate(new):
            if place < len(old):
                tree = tree._patched((*route, place), value)
            else:
                additions = tree._additions(tree._node(route), None, value)
                tree = tree._holding((*route, place), value, additions)
        return tree

    def _less(self, route: Route, step: str | int) -> "CaseTree":
        parent = self._node(route)
        places = [_place_in(parent, step)]
        return self._spliced(removal(self.saved.text, parent, places, with_comments=True))

    def _holding(self, route: Route, value: Any, spellings: Iterable[Splice]) -> "CaseTree":
        """Apply the first spelling that the file's encoding can hold, and that reads back right."""
        for splice in spellings:
            with suppress(InputError, CannotEdit, LookupError):
                tree = self._spliced([splice])
                if tree.saved.data and _at(tree._data, route) == value:
                    return tree
        raise CannotEdit("the new text would not read back as it was typed")

    def _replacements(self, parent: Node, item: Item, value: Any) -> Iterator[Splice]:
        """Yield the ways to give an item this value, the best-looking first."""
        is_quoted = self.saved.text.startswith(('"', "[", "{"), item.value.start)
        if not parent.is_flow:
            if not is_quoted:
                yield from self._as_block(item, item.key, value, Splice(item.start, item.end))
            # A list in block style starts on a line below its key, so the key is written anew.
            lead = "- " if item.key is None else f"{self._spelt_key(item.key)}: "
            for text in self._as_flow(value, item):
                yield Splice(item.start, item.end, lead + text)
            return
        for text in self._as_flow(value, item):
            yield Splice(item.value.start, item.end, text)

    def _additions(self, parent: Node, key: str | None, value: Any) -> Iterator[Splice]:
        """Yield the ways to add an item after the last one, the best-looking first."""
        text = self.saved.text
        last = parent.items[-1]
        lead = "" if key is None else f"{self._spelt_key(key)}: "
        if parent.is_flow:
            indent = self._indent_of(last)
            gap = " " if indent is None else f"\n{indent}"
            place = Splice(last.end, last.end, f",{gap}{lead}")
        else:
            end = line_end(text, last.end)
            new_line = "\n" + " " * (last.start - line_start(text, last.start))
            yield from self._as_block(last, key, value, Splice(end, end, new_line))
            place = Splice(end, end, new_line + (lead or "- "))
        for spelt in self._as_flow(value, last):
            yield place._replace(text=place.text + spelt)

    def _as_block(self, like: Item, key: str | None, value: Any, at: Splice) -> Iterator[Splice]:
        """Spell an item in YAML's block style, in the column of `like`, after the text of `at`."""
        if isinstance(value, Written):
            return  # PyYAML would write 1.10 as 1.1.
        column = like.start - line_start(self.saved.text, like.start)
        block = as_yaml([value] if key is None else {key: value})
        yield at._replace(text=at.text + textwrap.indent(block, " " * column).strip(" \n"))

    def _as_flow(self, value: Any, like: Item) -> Iterator[str]:
        """Spell a value as JSON, which YAML reads too: with its own letters, then with escapes."""
        if isinstance(value, Written):
            yield value.text
        elif self.syntax == "yaml":
            text = json.dumps(value, ensure_ascii=False)
            yield text
            yield _NOT_PRINTABLE_ASCII.sub(lambda found: f"\\U{ord(found[0]):08x}", text)
        else:
            indent = self._indent_of(like)
            first_indent = _FIRST_INDENT.search(self.saved.text)
            step = first_indent[1] if first_indent and indent else None
            for is_escaped in (False, True):
                text = json.dumps(value, ensure_ascii=is_escaped, indent=step)
                yield text.replace("\n", f"\n{indent}")

    def _spelt_key(self, key: str) -> str:
        is_plain = self.syntax == "yaml" and key.isidentifier()
        return key if is_plain else json.dumps(key, ensure_ascii=False)

    def _indent_of(self, item: Item) -> str | None:
        """Return the indent of an item that opens its line, and None for any other."""
        before = self.saved.text[line_start(self.saved.text, item.start) : item.start]
        return before if _INDENT.fullmatch(before) else None


def _at(data: Any, route: Route) -> Any:
    for step in route:
        data = data[step]
    return data


def _place_in(node: Node, step: str | int) -> int:
    """Return the place of a key or of an element. One that an alias brings has none."""
    keys = [item.key for item in node.items]
    if isinstance(step, int) and step < len(keys):
        return step
    if isinstance(step, str) and step in keys:
        return keys.index(step)
    raise CannotEdit(_SHARED)
