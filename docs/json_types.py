"""Write skilleval/core/json_types.py from the commands' result records: `make docs`."""

import dataclasses
import pkgutil
import subprocess
import sys
import types
import typing
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from skilleval import commands
from skilleval.analysis.report import Report

FILE = Path(__file__).parent.parent / "skilleval" / "core" / "json_types.py"
HEAD = '''\
"""The types of the dictionaries that commands return, for editors and type checkers.

`make docs` writes this file from the SHAPES of each commands/NAME/result.py. Do not edit it.
"""

from typing import Any, Literal, NotRequired, TypedDict
'''


class Writer:
    """Collects one TypedDict for each record, each after those that it refers to."""

    def __init__(self):
        self.classes = {}

    def hint(self, kind):
        """Spell the type that a value of this type has in JSON."""
        origin = typing.get_origin(kind)
        arguments = typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            return " | ".join(map(self.hint, arguments))
        if origin is typing.Literal:
            return f"Literal{list(arguments)}"
        if origin is tuple:
            return f"list[{self.hint(arguments[0])}]"
        if origin in (dict, Mapping):
            return f"dict[str, {self.hint(arguments[1])}]"
        if dataclasses.is_dataclass(kind) or issubclass(kind, Struct):
            return self.record(kind, f"{kind.__name__}Json")
        if kind is types.NoneType:
            return "None"
        return "str" if issubclass(kind, str) else kind.__name__

    def keys(self, record):
        hints = typing.get_type_hints(record)
        keys = {key: self.hint(kind) for key, kind in hints.items()}
        if "warnings" in keys:
            keys["warning_kinds"] = "list[str]"
        return keys

    def record(self, record, name, others=()):
        """Write a record's class. The keys that only `others` have may be missing."""
        if name in self.classes:
            return name
        base = "TypedDict"
        shared = {}
        if issubclass(record, Report) and name != "ReportJson":
            base = self.hint(Report)
            shared = self.keys(Report)
        keys = {key: hint for key, hint in self.keys(record).items() if key not in shared}
        for other in others:
            for key, hint in self.keys(other).items():
                if key not in shared:
                    keys.setdefault(key, f"NotRequired[{hint}]")
        lines = [f"    {key}: {hint}" for key, hint in keys.items()]
        self.classes[name] = "\n".join([f"class {name}({base}):", *lines])
        return name


def source():
    writer = Writer()
    writer.hint(Report)
    reports = []
    for module in pkgutil.iter_modules(commands.__path__):
        result = f"skilleval.commands.{module.name}.result"
        shapes = getattr(import_module(result), "SHAPES", ()) if find_spec(result) else ()
        if shapes:
            writer.record(shapes[0], f"{module.name.title()}Result", shapes[1:])
            reports += [shape for shape in shapes if issubclass(shape, Report)]
    writer.record(Report, "SavedResult", reports)
    text = "\n\n".join([HEAD, *writer.classes.values()])
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(FILE), "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    FILE.write_text(source(), encoding="utf-8")
