"""From an environment's name to its class."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import EnvironmentSpec, Suite
from skilleval.core.neighbours import look_in
from skilleval.core.protocols import Environment
from skilleval.core.text import suggest
from skilleval.core.values import digest
from skilleval.environments.bfcl import Bfcl
from skilleval.environments.built_in import BuiltIn
from skilleval.environments.chests import Chests
from skilleval.environments.science_world import ScienceWorld
from skilleval.inputs.findings import Findings
from skilleval.tools.runner import ToolRunner

BUILT_IN: Mapping[str, type[BuiltIn]] = {
    "chests": Chests,
    "scienceworld": ScienceWorld,
    "bfcl": Bfcl,
}
USUAL_STEPS = 30


@dataclass(frozen=True)
class Kind:
    maker: Any
    options: Mapping[str, Any]

    async def prepare(self, tool_runner: ToolRunner) -> None:
        if self.maker in BUILT_IN.values():
            await self.maker.prepare(tool_runner)

    def make(self, tool_runner: ToolRunner) -> Environment:
        world: Environment = self.maker(**self.options)
        if isinstance(world, BuiltIn):
            world.tool_runner = tool_runner
        return world


def kind_of(world: EnvironmentSpec) -> Kind:
    """Runs the user's code."""
    if world.name in BUILT_IN:
        return Kind(BUILT_IN[world.name], world.options)
    where, _, name = world.name.rpartition(":")
    _look_beside(world)
    try:
        module = _from_source(world) if world.source else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        raise InputError(f"The environment {world.name} failed to load: {error!r}") from error
    if (maker := getattr(module, name, None)) is None:
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{where} has no '{name}'. {suggest(name, classes)}")
    for method in ("reset", "step", "reward") if isinstance(maker, type) else ():
        if not hasattr(maker, method):
            fix = "An environment has reset(task, seed), step(action) and reward()."
            raise InputError(f"{world.name} has no {method}(). {fix}")
    _check_options(maker, world)
    return Kind(maker, world.options)


def version_of(world: EnvironmentSpec) -> str:
    """For the cache key. Of users' code, only the named file or module is in it."""
    if world.name in BUILT_IN:
        return f"{world.name} {BUILT_IN[world.name].VERSION}"
    where, _, name = world.name.rpartition(":")
    if world.source:
        return digest(name, world.source)
    _look_beside(world)
    try:
        spec = importlib.util.find_spec(where)
    except (Exception, SystemExit) as error:
        raise InputError(f"The environment {world.name} failed to load: {error!r}") from error
    if spec is None:
        raise InputError(f"No module {where} is installed, or lies beside the suite.")
    code = Path(spec.origin).read_bytes() if spec.has_location and spec.origin else b""
    return digest(world.name, hashlib.sha256(code).hexdigest())


def check_environment(suite: Suite, findings: Findings) -> None:
    """Its name, its options and the cases' task references. It runs none of the user's code."""
    if (world := suite.environment) is None or ":" in world.name:
        return
    if (kind := BUILT_IN.get(world.name)) is None:
        fix = f"{suggest(world.name, BUILT_IN)} Write your own as file.py:Class."
        raise findings.fatal(world.line, f"There is no environment '{world.name}'.", fix)
    try:
        _check_options(kind, world)
    except InputError as error:
        raise findings.fatal(world.line, str(error)) from None
    for case in suite.cases:
        if not kind.knows(case.input):
            message = f"The input of case '{case.id}' names no task of {world.name}."
            findings.error(None, message, f"Write it like '{kind.EXAMPLE}'.")
    findings.raise_errors()


def steps_for(world: EnvironmentSpec) -> int:
    return BUILT_IN[world.name].STEPS if world.name in BUILT_IN else USUAL_STEPS


def _check_options(maker: Any, world: EnvironmentSpec) -> None:
    try:
        inspect.signature(maker).bind(**world.options)
    except TypeError as error:
        raise InputError(f"The options do not fit the environment {world.name}: {error}.") from None


def _look_beside(world: EnvironmentSpec) -> None:
    look_in(Path.cwd().resolve())
    look_in(Path(world.path).resolve().parent)


def _from_source(world: EnvironmentSpec) -> Any:
    name = f"skilleval_world_{digest(world.source)[:8]}"
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = world.path
    exec(compile(world.source, world.path, "exec"), vars(module))
    return module
