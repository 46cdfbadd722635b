"""Build a tree from the YAML parser's events, so that limits hold before anything expands."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from skilleval.core.text import shorten
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_DEPTH, MAX_EXPANSION, MAX_VALUES
from skilleval.inputs.tree import Map, Plain, Seq

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq")}
_QUOTE = "If this is text, put it in quotes, or write `|` and indent it on the next lines."
# This many characters after unquoted text are searched for what cut it short.
_LOOK_AHEAD = 80


@dataclass
class _Node:
    value: Any
    line: int
    end: int
    anchor: str | None = None
    # These three are counted with aliases expanded.
    values: int = 1
    characters: int = 0
    depth: int = 0
    # In a mapping, the key that waits for its value.
    key: "_Node | None" = None


def parse_yaml(text: str, findings: Findings) -> Any:
    builder = _Builder(text, findings)
    try:
        for event in yaml.parse(text, _LOADER):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        raise findings.fatal(*_explain(error, text)) from None
    except yaml.YAMLError:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, control.start()) + 1 if control else None
        raise findings.fatal(line, "YAML cannot hold a control character.", "Remove it.") from None
    return builder.root


def _explain(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str, str]:
    """Return the line, the message and the fix for a syntax error."""
    lines = text.split("\n")
    line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    message = f"This is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    if re.match(r" *\t", lines[line - 1]):
        return line, f"{message}.", "Indent with spaces, not tabs."
    for n in range(line, max(0, line - 2), -1):
        if re.match(r"[ -]*([\w-]+:)?[\u00a0\u3000]", lines[n - 1]):
            return n, f"{message}.", "This line has a no-break space. Type a plain one there."
    return line, f"{message}.", f"Check the indentation, quotes and brackets. {_QUOTE}"


class _Builder:
    def __init__(self, text: str, findings: Findings) -> None:
        self.root: Any = None
        self._lines = re.split("[\n\x85\u2028\u2029]", text)
        self._findings = findings
        self._open: list[_Node] = []
        self._anchors: dict[str, _Node] = {}
        self._values = 0
        self._expansion = 0

    def take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if getattr(event, "tag", None) not in (None, "!", *_TAGS):
            self._findings.error(line, f"The YAML tag '{event.tag}' is not allowed.", _QUOTE)
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(event, line)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._count(line, values=1, depth=1)
            value = Map(line) if isinstance(event, yaml.MappingStartEvent) else Seq(line)
            self._open.append(_Node(value, line, line, event.anchor, depth=1))
        elif isinstance(event, yaml.CollectionEndEvent):
            self._close(self._open.pop())
        elif isinstance(event, yaml.AliasEvent):
            self._alias(str(event.anchor), line)

    def _scalar(self, event: Any, line: int) -> None:
        is_plain = not event.style and not (event.tag or "").endswith(":str")
        text = Plain(event.value) if is_plain else event.value
        mark = event.end_mark
        # A mark counts from 0, and a block scalar ends at the start of the line after it.
        end = mark.line + 1 if mark.column > 0 else mark.line
        self._count(line, values=1, depth=0)
        if is_plain and mark.line < len(self._lines):
            after = self._lines[mark.line][mark.column : mark.column + _LOOK_AHEAD]
            self._check_whole(text, after, end)
        self._close(_Node(text, line, max(line, end), event.anchor, characters=len(text)))

    def _check_whole(self, text: str, after: str, line: int) -> None:
        """Report unquoted text that YAML ended early: at ` #`, or between braces at a comma."""
        if re.match(r" +#[^\s#]", after):
            message = f"'{shorten(after, 30)}' is read as a comment, and is left out."
            self._findings.warn(
                line,
                message,
                "If it is text, put the whole value in quotes.",
                kind="comment_dropped",
            )
        parent = self._open[-1] if self._open else None
        is_key = parent and isinstance(parent.value, Map) and parent.key is None
        if is_key and re.match(r"\s*[,}]", after):
            message = f"'{shorten(text, 30)}' stands where a key should, and has no colon."
            raise self._findings.fatal(line, message, "Put text that holds a comma in quotes.")

    def _alias(self, name: str, line: int) -> None:
        if name not in self._anchors:
            message = f"The alias '*{name}' refers to no finished anchor above it."
            raise self._findings.fatal(line, message, _QUOTE)
        node = self._anchors[name]
        self._expansion += node.characters + node.values
        self._count(line, node.values, node.depth)
        self._close(_Node(node.value, line, line, None, node.values, node.characters, node.depth))

    def _count(self, line: int, values: int, depth: int) -> None:
        self._values += values
        if len(self._open) + depth > MAX_DEPTH:
            message = f"The nesting is deeper than the limit of {MAX_DEPTH} levels."
            raise self._findings.fatal(line, message, "Flatten it.")
        if self._values > MAX_VALUES or self._expansion > MAX_EXPANSION:
            limit = f"{MAX_VALUES:,} values or {MAX_EXPANSION // 1_000_000} MB"
            if self._expansion:
                message = f"Alias expansion takes the file past the limit of {limit}."
                raise self._findings.fatal(line, message, "Use fewer aliases.")
            message = f"The file's size is past the limit of {limit}."
            raise self._findings.fatal(line, message, "Split it.")

    def _close(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if self.root is None and node.value != "":
                self.root = node.value
            elif node.value != "":
                message = "A second YAML document starts here."
                self._findings.error(node.line, message, "Keep one to a file: remove the `---`.")
            return
        parent = self._open[-1]
        parent.values += node.values
        parent.characters += node.characters
        parent.depth = max(parent.depth, node.depth + 1)
        parent.end = max(parent.end, node.end)
        if isinstance(parent.value, Seq):
            parent.value.lines[len(parent.value)] = node.line
            parent.value.append(node.value)
        elif parent.key is None:
            parent.key = node
        else:
            self._put(parent.value, parent.key, node)
            parent.key = None

    def _put(self, mapping: Map, key: _Node, node: _Node) -> None:
        if not isinstance(key.value, str):
            self._findings.error(key.line, "A key must be text, not a list or a mapping.", _QUOTE)
        elif isinstance(key.value, Plain) and key.value == "<<":
            self._merge(mapping, node.value, key.line)
        elif key.value in mapping.lines:
            message = f"Duplicate key '{key.value}' (first on line {mapping.lines[key.value]})."
            self._findings.error(key.line, message, "Remove or rename one.")
        else:
            name = str(key.value)
            mapping[name] = node.value
            mapping.lines[name] = key.line
            mapping.ends[name] = node.end

    def _merge(self, mapping: Map, merged: Any, line: int) -> None:
        sources = merged if isinstance(merged, Seq) else [merged]
        for source in sources:
            if not isinstance(source, Map):
                self._findings.error(line, "`<<` merges mappings only.")
                continue
            for name, value in source.items():
                mapping.setdefault(name, value)
