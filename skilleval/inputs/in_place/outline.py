"""Find where each value stands in JSON or YAML that the readers have already accepted."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s{}\[\],:"]+', re.DOTALL)
_YAML_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_UP_TO_A_COMMA = re.compile(r"(?:\s|#[^\n]*+)*+,")
_DASH = re.compile(r"^[ -]*(-)(?=\s)", re.MULTILINE)


@dataclass
class Node:
    start: int
    end: int
    # A scalar has none, and neither has an alias.
    items: "list[Item]" = field(default_factory=list)
    # Its items stand between brackets or braces, as all of JSON's do.
    is_flow: bool = True


@dataclass
class Item:
    """One element of a list, or one key of a mapping with its value."""

    # This is where its key or its dash stands, if it has one.
    start: int
    value: Node
    key: str | None = None

    @property
    def end(self) -> int:
        return self.value.end


def comma_after(text: str, item: Item) -> int | None:
    found = _UP_TO_A_COMMA.match(text, item.end)
    return found.end() - 1 if found else None


def json_outline(text: str) -> Node:
    tokens = _JSON_TOKEN.finditer(text)
    return _json_node(next(tokens), tokens)


def json_lines_outline(text: str) -> Node:
    """Return the records as one list. Brackets around them are passed over, as the reader does."""
    tokens = _JSON_TOKEN.finditer(text)
    records = [_json_node(token, tokens) for token in tokens if token[0] == "{"]
    return Node(0, len(text), [Item(record.start, record) for record in records])


def _json_node(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Node:
    node = Node(first.start(), first.end())
    if first[0] not in ("{", "["):
        return node
    while (token := next(tokens))[0] not in ("}", "]"):
        if first[0] == "{":
            key = json.loads(token[0], strict=False)
            node.items.append(Item(token.start(), _json_node(next(tokens), tokens), key))
        else:
            node.items.append(Item(token.start(), _json_node(token, tokens)))
    node.end = token.end()
    return node


def yaml_outline(text: str) -> Node:
    return _YamlOutliner(text).root()


class _YamlOutliner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(found.end() for found in _YAML_LINE_BREAK.finditer(text))]
        self._events = yaml.parse(text, _LOADER)

    def root(self) -> Node:
        starts = (event for event in self._events if isinstance(event, yaml.CollectionStartEvent))
        return self._node(next(starts))

    def _position(self, mark: Any) -> int:
        return self._line_starts[int(mark.line)] + int(mark.column)

    def _node(self, first: Any) -> Node:
        start = self._position(first.start_mark)
        if not isinstance(first, yaml.CollectionStartEvent):
            # A block of text ends only after the blank lines below it.
            written = self._text[start : self._position(first.end_mark)].rstrip(" \t\n")
            return Node(start, start + len(written))
        node = Node(start, start, is_flow=bool(first.flow_style))
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            item = self._item(event, node, isinstance(first, yaml.MappingStartEvent))
            node.items.append(item)
            node.end = item.end
        if node.is_flow:
            node.end = self._position(event.end_mark)
        return node

    def _item(self, event: Any, parent: Node, has_key: bool) -> Item:
        """`parent` ends, so far, where the item before this one does."""
        node = self._node(event)
        if has_key:
            return Item(node.start, self._node(next(self._events)), getattr(event, "value", ""))
        if parent.is_flow:
            return Item(node.start, node)
        above = self._text.rfind("\n", 0, parent.end) + 1
        *_, dash = _DASH.finditer(self._text, above, node.start + 1)
        return Item(dash.start(1), node)
