"""Render the common part of Nunjucks, the language of promptfoo's templates.

jinja2 only parses the template. Its values differ from JavaScript's (an empty list is false, and
`true` prints as `True`), and a template that it ran could take any time and memory.
"""

import json
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from msgspec import Struct

from skilleval.core.errors import InputError
from skilleval.core.text import shorten
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.references import CannotRun
from skilleval.inputs.templates import Expansion, as_javascript_text

_MOST_STEPS = 100_000
_PARSER = Environment(keep_trailing_newline=True)
_ORDERS = {"gt": operator.gt, "gteq": operator.ge, "lt": operator.lt, "lteq": operator.le}


class _Undefined(Struct, frozen=True):
    name: str


def render(
    template: str, look_up: Callable[[str], Any], optional: Collection[str], expansion: Expansion
) -> str:
    """Render it, or raise CannotRun. `look_up` raises KeyError for a name that has no value."""
    try:
        return _Renderer(look_up, optional, expansion).block(_PARSER.parse(template).body)
    except (TemplateSyntaxError, TypeError, ValueError, RecursionError, OverflowError) as error:
        raise CannotRun(f"a template cannot be rendered: {shorten(str(error), 60)}") from None


class _Renderer:
    def __init__(
        self, look_up: Callable[[str], Any], optional: Collection[str], expansion: Expansion
    ) -> None:
        self._look_up = look_up
        self._optional = optional
        self._expansion = expansion
        self._locals: dict[str, Any] = {}
        self._steps = 0
        self._size = 0

    def block(self, body: Iterable[nodes.Node]) -> str:
        self._spend(0)
        return "".join(self._statement(node) for node in body)

    def _statement(self, node: nodes.Node) -> str:
        match node:
            case nodes.Output():
                return "".join(self._text(self._value(each)) for each in node.nodes)
            case nodes.If():
                for branch in (node, *node.elif_):
                    if _is_true(self._value(branch.test)):
                        return self.block(branch.body)
                return self.block(node.else_)
            case nodes.For(test=None, recursive=False):
                return self._loop(node)
            case nodes.Assign(target=nodes.Name(name=name)):
                self._locals[name] = self._value(node.node)
                return ""
        raise _unsupported(type(node).__name__.lower())

    def _loop(self, node: nodes.For) -> str:
        given = self._value(node.iter)
        targets = node.target.items if isinstance(node.target, nodes.Tuple) else [node.target]
        names = [target.name for target in targets if isinstance(target, nodes.Name)]
        items: list[Any] = []
        if isinstance(given, dict) and len(names) == 2:
            items = list(given.items())
        elif isinstance(given, list):
            items = given
        elif _is_true(given):
            raise CannotRun("a template loops over a value that is no list")
        outer = self._locals
        self._locals = dict(outer)
        parts = []
        for index, item in enumerate(items):
            self._locals.update(zip(names, item if len(names) > 1 else [item], strict=True))
            self._locals["loop"] = {
                "index": index + 1,
                "index0": index,
                "first": index == 0,
                "last": index == len(items) - 1,
                "length": len(items),
            }
            parts.append(self.block(node.body))
        for name in outer.keys() - {"loop", *names}:
            outer[name] = self._locals[name]
        self._locals = outer
        return "".join(parts) if items else self.block(node.else_)

    def _value(self, node: nodes.Node | None) -> Any:
        self._spend(0)
        match node:
            case None:
                return ""
            case nodes.TemplateData():
                return node.data
            case nodes.Const():
                return node.value
            case nodes.Name():
                return self._variable(node.name)
            case nodes.Getattr():
                return _part(self._value(node.node), node.attr)
            case nodes.Getitem():
                return _part(self._value(node.node), self._value(node.arg))
            case nodes.Concat():
                return "".join(self._text(self._value(each)) for each in node.nodes)
            case nodes.Filter(kwargs=[], dyn_args=None, dyn_kwargs=None):
                arguments = [self._value(each) for each in node.args]
                return self._filter(node.name, self._value(node.node), arguments)
        return self._condition(node)

    def _condition(self, node: nodes.Node) -> Any:
        match node:
            case nodes.CondExpr():
                return self._value(node.expr1 if _is_true(self._value(node.test)) else node.expr2)
            case nodes.And() | nodes.Or():
                left = self._value(node.left)
                is_settled = _is_true(left) == isinstance(node, nodes.Or)
                return left if is_settled else self._value(node.right)
            case nodes.Not():
                return not _is_true(self._value(node.node))
            case nodes.Test(name="defined" | "undefined"):
                return isinstance(self._value(node.node), _Undefined) == (node.name == "undefined")
            case nodes.Compare(ops=[operand]):
                return _compare(self._value(node.expr), operand.op, self._value(operand.expr))
        raise _unsupported(type(node).__name__.lower())

    def _variable(self, name: str) -> Any:
        if name in self._locals:
            return self._locals[name]
        try:
            return self._look_up(name)
        except KeyError:
            return _Undefined(name)

    def _filter(self, name: str, value: Any, arguments: list[Any]) -> Any:
        match name, arguments:
            case "default" | "d", [other]:
                return other if isinstance(value, _Undefined) else value
            case "default" | "d", [other, True]:
                return value if _is_true(value) else other
            case "dump", [] | [int(0 | 2 | 4)]:
                indent = arguments[0] if arguments and arguments[0] else None
                separators = (",", ": " if indent else ":")
                text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
                return self._text(text)
            case "load", []:
                return _loaded(self._text(value))
            case "length", []:
                return 0 if isinstance(value, _Undefined) else len(value)
            case "first" | "last", []:
                return _part(value, 0 if name == "first" else len(value) - 1)
            case "join", [] | [str()] if isinstance(value, list):
                glue = "".join(arguments)
                self._spend(len(glue) * len(value))
                return glue.join(map(self._text, value))
            case "replace", [str(old), str(new)]:
                text = self._text(value)
                self._spend(text.count(old) * len(new))
                return text.replace(old, new)
            case _, [] if name in _OF_TEXT:
                return _OF_TEXT[name](self._text(value))
        raise _unsupported(f"the filter {name}")

    def _text(self, value: Any) -> str:
        if isinstance(value, _Undefined):
            if value.name not in self._optional:
                raise CannotRun(f"the variable `{value.name}` has no value")
            return ""
        text = as_javascript_text(value, "in a template")
        self._spend(len(text))
        return text

    def _spend(self, characters: int) -> None:
        self._expansion.add(min(characters, MAX_BYTES))
        self._steps += 1
        self._size += characters
        if self._steps > _MOST_STEPS or self._size > MAX_BYTES:
            raise CannotRun("a template makes too much text")


_OF_TEXT: Mapping[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "capitalize": str.capitalize,
    "title": lambda text: " ".join(map(str.capitalize, text.split(" "))),
    "trim": str.strip,
    "safe": str,
    "string": str,
}


def _loaded(text: str) -> Any:
    try:
        return parse_json(text, Findings(Path()))
    except InputError as error:
        raise ValueError(error.problems[0].message) from None


def _unsupported(what: str) -> CannotRun:
    return CannotRun(f"a template uses a part of Nunjucks that skilleval lacks: {what}")


def _is_true(value: Any) -> bool:
    if isinstance(value, _Undefined):
        return False
    return isinstance(value, list | dict) or bool(value)


def _part(value: Any, key: Any) -> Any:
    if isinstance(value, dict) and key in value:
        return value[key]
    if isinstance(value, list | str) and key == "length":
        return len(value)
    if isinstance(value, list | str) and isinstance(key, int) and 0 <= key < len(value):
        return value[key]
    return value if isinstance(value, _Undefined) else _Undefined(str(key))


def _compare(left: Any, relation: str, right: Any) -> bool:
    if relation in ("in", "notin"):
        return (left in right) == (relation == "in")
    if isinstance(left, _Undefined) or isinstance(right, _Undefined):
        return relation == "ne"
    # JavaScript compares a text with a number as numbers, and every cell of a CSV file is text.
    if isinstance(left, int | float) or isinstance(right, int | float):
        left = _as_number(left)
        right = _as_number(right)
    if relation in _ORDERS:
        return bool(_ORDERS[relation](left, right))
    return bool(left == right) == (relation == "eq")


def _as_number(value: Any) -> float:
    try:
        return float(value or 0)
    except ValueError:
        return float("nan")
