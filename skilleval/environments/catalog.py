"""Find the class that a suite names as its environment, and check the suite against it."""

import importlib
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from skilleval.core.errors import InputError, Problem, SkillevalError
from skilleval.core.inputs import Case, EnvironmentSpec, Suite
from skilleval.core.neighbours import look_in
from skilleval.core.plugins import ENVIRONMENTS
from skilleval.core.text import suggest
from skilleval.core.values import digest
from skilleval.environments.base import Environment
from skilleval.inputs.findings import Findings

# The classes in `Settings.environments`, by name.
Passed = Mapping[str, Any]


def is_named_by_path(spec: EnvironmentSpec, passed: Passed) -> bool:
    """Tell whether it is written `file.py:Class` or `module:Class`, which only a run may import."""
    return ":" in spec.name and spec.name not in passed


def check_environment(suite: Suite, findings: Findings, passed: Passed) -> None:
    """Check its name, its options and the cases' tasks, without running the suite's own code."""
    spec = suite.environment
    if spec is None or is_named_by_path(spec, passed):
        return
    try:
        environment = example_of(load_class(spec, passed), spec)
        problems = task_problems(environment, spec, suite.cases)
    except InputError as error:
        for problem in error.problems:
            findings.error(spec.line, problem.message, problem.fix)
        raise findings.failure() from None
    for problem in problems:
        findings.error(None, problem.message, problem.fix)
    findings.raise_errors()


def load_class(spec: EnvironmentSpec, passed: Passed) -> Any:
    """Import what makes the environment, and check that it has the methods and takes the options.

    One that is named by its path need not derive from Environment, and may be a function.
    """
    if is_named_by_path(spec, passed):
        maker = _load_by_path(spec)
    else:
        maker = _load_by_name(spec.name, passed)
    if isinstance(maker, type):
        _check_methods(maker, spec)
    try:
        inspect.signature(maker).bind(**spec.options)
    except TypeError as error:
        raise InputError(f"The options do not fit the environment {spec.name}: {error}.") from None
    return maker


def derives_from_environment(maker: Any) -> bool:
    return isinstance(maker, type) and issubclass(maker, Environment)


def example_of(maker: type[Environment], spec: EnvironmentSpec) -> Environment:
    """Make an object that plays no trial, to ask what the environment needs and accepts."""
    with as_input_error(spec, "__init__"):
        environment = maker(**spec.options)
        version = environment.version
        max_steps = environment.max_steps
    if not isinstance(version, str):
        raise InputError(f"The `version` of the environment {spec.name} must be text.")
    if not isinstance(max_steps, int) or max_steps < 1:
        raise InputError(
            f"The `max_steps` of the environment {spec.name} must be a whole number, 1 or more."
        )
    return environment


def task_problems(
    environment: Environment, spec: EnvironmentSpec, cases: Sequence[Case]
) -> list[Problem]:
    """Return a problem for each case whose input the environment refuses."""
    if inspect.iscoroutinefunction(environment.check_task):
        raise InputError(f"The check_task() of the environment {spec.name} cannot be async.")
    problems = []
    with as_input_error(spec, "check_task"):
        for case in cases:
            try:
                environment.check_task(case.input)
            except InputError as advice:
                message = f"The input of case '{case.id}' names no task of {spec.name}."
                problems.append(Problem(message, str(advice)))
    return problems


@contextmanager
def as_input_error(spec: EnvironmentSpec, method: str) -> Iterator[None]:
    """Report a crash in an environment's method as its author's mistake, and not as ours."""
    try:
        yield
    except SkillevalError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"In the environment {spec.name}, {method}() raised {error!r}.") from error


@contextmanager
def importing(spec: EnvironmentSpec) -> Iterator[None]:
    """Let an import find the modules beside the suite, and report whatever it raises."""
    look_in(Path.cwd().resolve())
    look_in(Path(spec.path).resolve().parent)
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(f"The environment {spec.name} failed to load: {error!r}") from error


def _load_by_name(name: str, passed: Passed) -> Any:
    if name in passed:
        maker = passed[name]
    elif name in ENVIRONMENTS:
        maker = ENVIRONMENTS.load(name)
    else:
        known = list(dict.fromkeys([*ENVIRONMENTS.names(), *passed]))
        fix = f"{suggest(name, known)} Write your own as file.py:Class."
        raise InputError(Problem(f"There is no environment '{name}'.", fix))
    if not derives_from_environment(maker):
        raise InputError(
            f"The environment '{name}' must be a class that derives from skilleval.Environment. "
            "Give the class itself, and not an object of it."
        )
    return maker


def _load_by_path(spec: EnvironmentSpec) -> Any:
    where, _, name = spec.name.rpartition(":")
    with importing(spec):
        module = _run_source(spec) if spec.source else importlib.import_module(where)
    maker = getattr(module, name, None)
    if maker is None:
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{where} has no '{name}'. {suggest(name, classes)}")
    return maker


def _run_source(spec: EnvironmentSpec) -> ModuleType:
    """Run the text that was read with the suite, since that is what the cache key holds."""
    module = ModuleType(f"skilleval_environment_{digest(spec.source)[:8]}")
    module.__file__ = spec.path
    sys.modules[module.__name__] = module
    exec(compile(spec.source, spec.path, "exec"), vars(module))
    return module


def _check_methods(maker: type, spec: EnvironmentSpec) -> None:
    abstract = getattr(maker, "__abstractmethods__", ())
    for method in ("reset", "step", "reward"):
        if method in abstract or not hasattr(maker, method):
            fix = "An environment has reset(task, seed), step(action) and reward()."
            raise InputError(f"{spec.name} has no {method}(). {fix}")
