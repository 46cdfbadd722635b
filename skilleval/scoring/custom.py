"""A user's own Python function as a metric."""

import ast
import copy
import importlib.util
import inspect
import numbers
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.neighbours import look_in
from skilleval.core.schema import TEXT, about, record
from skilleval.core.text import encodable, shorten, suggest
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text
from skilleval.scoring.rule import Rule

_ARGUMENTS = ("output", "expected", "input", "case")


class PythonFunction(Rule):
    OPTIONS = record(["function"], function=about(TEXT, "`file.py:name`, relative to the suite."))

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        """Only parses the file: `check` must be safe to run on a suite from elsewhere."""
        super().__init__(options, folder)
        file, _, self._name = options["function"].strip().rpartition(":")
        if not file.endswith(".py"):
            raise InputError("Write `function` as file.py:name.")
        self._path = folder / file
        self._folder = self._path.parent.resolve()
        self.files.append(self._path)
        try:
            self._code = ast.parse(read_text(Findings(self._path)), self._path)
        except SyntaxError as error:
            raise InputError(f"{self._path}:{error.lineno}: {error.msg}.") from None
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
        functions = {node.name: node for node in self._code.body if isinstance(node, kinds)}
        if self._name not in functions:
            fix = suggest(self._name, functions) if functions else "Define it."
            raise InputError(f"{self._path} defines no function '{self._name}'. {fix}")
        given = functions[self._name].args
        self._wants = [arg.arg for arg in given.args + given.kwonlyargs if arg.arg in _ARGUMENTS]
        for arg in given.posonlyargs + given.args[: len(given.args) - len(given.defaults)]:
            if arg.arg not in self._wants:
                fix = suggest(arg.arg, _ARGUMENTS)
                raise InputError(f"{self._name}() asks for the unknown '{arg.arg}'. {fix}")

    @cached_property
    def function(self) -> Callable[..., Any]:
        """Runs the user's file."""
        name = f"skilleval_metric_{digest(str(self._path))[:8]}"
        spec = importlib.util.spec_from_file_location(name, self._path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        look_in(self._folder)
        try:
            with redirect_stdout(sys.stderr):
                exec(compile(self._code, self._path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{self._path} failed to load: {error!r}") from error
        function: Callable[..., Any] = getattr(module, self._name)
        return function

    async def score(self, case: Case, transcript: Transcript) -> Score:
        values = (transcript.answer, copy.deepcopy(case.expected), case.input, asdict(case))
        arguments = dict(zip(_ARGUMENTS, values, strict=True))
        function = self.function
        look_in(self._folder)
        try:
            result = function(**{name: arguments[name] for name in self._wants})
            if inspect.isawaitable(result):
                result = await result
        except (Exception, SystemExit) as error:
            return Score(None, encodable(f"{self._name}() raised {shorten(repr(error), 200)}"))
        value, evidence = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        # numpy's scalars, its bool above all, are not Python's.
        value = value.item() if getattr(value, "shape", None) == () else value
        if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
            return Score(None, f"{self._name}() returned {shorten(repr(value))}, not 0 to 1")
        return Score(float(value), encodable(str(evidence)))
