"""Tell one state of an environment's code from another, for the keys of cached observations."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import EnvironmentSpec
from skilleval.core.plugins import ENVIRONMENTS
from skilleval.core.values import digest
from skilleval.environments.base import Environment
from skilleval.environments.catalog import Passed, importing, is_named_by_path


def version_of_path(spec: EnvironmentSpec) -> str:
    """Return a hash of the file or module that a suite names, without running it."""
    where, _, name = spec.name.rpartition(":")
    if spec.source:
        return digest(name, spec.source)
    with importing(spec):
        module = importlib.util.find_spec(where)
    if module is None:
        raise InputError(f"The module {where} is not installed, and does not lie beside the suite.")
    code = b""
    if module.has_location and module.origin:
        code = Path(module.origin).read_bytes()
    return digest(spec.name, hashlib.sha256(code).hexdigest())


def version_of(environment: Environment, spec: EnvironmentSpec, passed: Passed) -> str:
    """Join the version that an environment declares with what can be seen of its code."""
    classes = [each for each in type(environment).__mro__ if each not in Environment.__mro__]
    if spec.name in passed:
        # In a notebook a class has no file, and elsewhere its file may be newer than the class.
        code = digest(_hashes_of_files(classes), [_members_of(each) for each in classes])
    elif is_named_by_path(spec, passed):
        code = digest(version_of_path(spec), _hashes_of_files(classes))
    elif spec.name in ENVIRONMENTS.built_in:
        # Tidying our code must not empty users' caches, so we raise these versions ourselves.
        return f"{spec.name} {environment.version}"
    else:
        # A package that is installed for editing keeps its version while its files change.
        code = digest(ENVIRONMENTS.version(spec.name), _hashes_of_files(classes))
    return digest(type(environment).__qualname__, environment.version, code)


def _hashes_of_files(classes: list[type]) -> list[str]:
    hashes = []
    for each in classes:
        file = getattr(sys.modules.get(each.__module__), "__file__", None)
        if file and Path(file).is_file():
            hashes.append(hashlib.sha256(Path(file).read_bytes()).hexdigest())
    return hashes


def _members_of(cls: type) -> dict[str, Any]:
    """Describe a class's methods and constants as they are in memory."""
    members = {}
    for name, value in vars(cls).items():
        is_pythons_own = name.startswith(("__", "_abc_")) and not isinstance(value, FunctionType)
        if not is_pythons_own:
            members[name] = _describe(value)
    return members


def _describe(value: Any) -> Any:
    """Describe a value. A repr that holds an address changes between runs, and costs a miss."""
    if isinstance(value, staticmethod | classmethod):
        return _describe(value.__func__)
    if isinstance(value, property):
        return _describe(value.fget)
    if isinstance(value, FunctionType):
        captured = [repr(cell.cell_contents) for cell in value.__closure__ or ()]
        defaults = repr((value.__defaults__, value.__kwdefaults__))
        return [_describe(value.__code__), defaults, captured]
    if isinstance(value, CodeType):
        constants = [_describe(each) for each in value.co_consts]
        return [value.co_code.hex(), value.co_names, constants]
    return repr(value)
