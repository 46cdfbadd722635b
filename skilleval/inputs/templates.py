"""Fill in promptfoo's templates as promptfoo does, and refuse what we cannot fill in that way."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES, MAX_RENDER_STEPS, MAX_RENDERED
from skilleval.inputs.references import FILE, CannotRun, References
from skilleval.inputs.unused import is_empty

# This stands where a template takes in the skill. No text file holds it.
SKILL_MARK = "\0skill\0"
_TAG_START = re.compile(r"\{[{%#]")
_TAG_ENDS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_VARIABLE = re.compile(r"\{\{\s*(\w+(?:\.\w+)*)\s*\}\}")
_MOST_NESTING = 5
# In one test, variables may be put into other variables so many times.
_MOST_INNER_USES = 20_000


@dataclass
class Expansion:
    """Counts what all the templates of a suite make, since each may be used by every case."""

    findings: Findings
    steps: int = 0
    characters: int = 0

    def add(self, characters: int) -> None:
        """Count one step. Raise InputError past the limit."""
        self.steps += 1
        self.characters += characters
        if self.steps > MAX_RENDER_STEPS or self.characters > MAX_RENDERED:
            limit = f"{MAX_RENDERED // 10**6} MB or {MAX_RENDER_STEPS:,} steps"
            message = f"Filling in its templates takes the suite past the limit of {limit}."
            raise self.findings.fatal(None, message, "Split it.")


@dataclass
class VariableUse:
    """What all the tests of a file do with their variables."""

    expansion: Expansion
    read: set[str] = field(default_factory=set)
    # Some test has each of these, so it is empty in the others. One that none has is a mistake.
    optional: set[str] = field(default_factory=set)
    # A template asked for these optional ones in a test that lacks them.
    lacking: set[str] = field(default_factory=set)


class Variables:
    """The variables of one test. A value that names a file is read when it is first needed."""

    def __init__(
        self,
        values: Mapping[str, Any],
        files: References,
        use: VariableUse,
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.values = values
        self.used = use.read
        self.expansion = use.expansion
        self._inner_uses = 0
        self._files = files
        self._use = use
        # This is the configuration's own `env`. The user's environment is never read.
        self._env = env or {}

    def render(self, template: str) -> str:
        """Render a template, or raise CannotRun."""
        tags = [_VARIABLE.fullmatch(tag) for tag in tags_in(template)]
        if all(tag and tag[1].partition(".")[0] in self.values for tag in tags):
            return self.fill(template)
        # Few suites need jinja2, which is slow to import.
        from skilleval.inputs.promptfoo.nunjucks import render

        return render(template, self._look_up, self._use.optional, self.expansion)

    def fill(self, template: str, outer: tuple[str, ...] = ()) -> str:
        """Put in the variables, but for the `outer` ones, and leave any other tag as it is."""
        added = 0

        def replacement(tag: re.Match[str]) -> str:
            nonlocal added
            name = tag[1].partition(".")[0]
            if name not in self.values or name in outer:
                return tag[0]
            text = self.text_of(tag[1], outer)
            added += len(text)
            if added > MAX_BYTES:
                raise CannotRun(f"the prompt is over {MAX_BYTES // 1_000_000} MB")
            return text

        filled = _VARIABLE.sub(replacement, template)
        # A variable's own text is counted with the template that takes it in.
        self.expansion.add(0 if outer else len(filled))
        return filled

    def text_of(self, path: str, outer: tuple[str, ...] = ()) -> str:
        """Return the text of a variable, or of a part of one such as `user.name`."""
        # The name of a variable may itself hold a dot.
        name, *parts = [path] if path in self.values else path.split(".")
        self.used.add(name)
        if len(outer) > _MOST_NESTING:
            raise CannotRun(f"the variable `{name}` refers to itself")
        if outer:
            self._inner_uses += 1
        if self._inner_uses > _MOST_INNER_USES:
            raise CannotRun(f"its variables use each other past the limit of {_MOST_INNER_USES:,}")
        value = self.values[name]
        for part in parts:
            if isinstance(value, list | str) and part == "length":
                value = len(value)
            elif isinstance(value, dict) and part in value:
                value = value[part]
            else:
                raise CannotRun(f"the variable `{path}` has no value")
        if not isinstance(value, str):
            return as_javascript_text(value, path)
        if value.startswith(FILE):
            value = self._files.variable(value)
        elif value.startswith("package:"):
            raise CannotRun(f"the variable `{path}` comes from code")
        return self.fill(value.removesuffix("\n"), (*outer, name))

    def value_of(self, name: str) -> Any:
        """Return a variable as data. A text is filled in, or read from its file."""
        self.used.add(name)
        value = self.values[name]
        return self.text_of(name) if isinstance(value, str) else value

    def _look_up(self, name: str) -> Any:
        if name in self.values:
            return self.value_of(name)
        if name == "_conversation":
            raise CannotRun("`_conversation` holds the answers to earlier tests")
        if name == "env":
            return self._env
        self._use.lacking |= {name} & self._use.optional
        raise KeyError(name)


def tags_in(template: str) -> Iterator[str]:
    """Yield each tag, such as `{{ name }}`. A start that is never closed is plain text."""
    last_ends = {start: template.rfind(end) for start, end in _TAG_ENDS.items()}
    position = 0
    while start := _TAG_START.search(template, position):
        if start.end() > last_ends[start[0]]:
            position = start.start() + 1
        else:
            position = template.index(_TAG_ENDS[start[0]], start.end()) + 2
            yield template[start.start() : position]


def as_list(value: Any) -> list[Any]:
    if is_empty(value):
        return []
    return value if isinstance(value, list) else [value]


def as_javascript_text(value: Any, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(as_javascript_text(each, name) for each in value)
    if isinstance(value, dict):
        raise CannotRun(f"the variable `{name}` is a mapping, not text")
    return as_text(value)
