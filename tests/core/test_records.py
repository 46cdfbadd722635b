"""A record is a Struct or a dataclass. Its hash is the same, and users see only dataclasses."""

import dataclasses
import pkgutil
from importlib import import_module
from typing import get_args, get_type_hints

import msgspec
import pytest

import skilleval
from skilleval.core.errors import Problem
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.trials import Task, Transcript
from skilleval.core.values import digest
from skilleval.tools.sandbox_records import Ran


@dataclasses.dataclass(frozen=True)
class AsDataclass:
    name: str
    size: int = 1
    files: dict[str, str] = dataclasses.field(default_factory=dict)


class AsStruct(msgspec.Struct, frozen=True):
    name: str
    size: int = 1
    files: dict[str, str] = {}


either_kind = pytest.mark.parametrize("kind", [AsDataclass, AsStruct])


@either_kind
def test_a_hash_leaves_out_the_fields_at_their_defaults(kind):
    assert digest(kind("a")) == digest({"name": "a"})


@either_kind
def test_a_hash_holds_every_other_field(kind):
    fields = {"name": "a", "size": 2, "files": {"b": "c"}}
    assert digest(kind(**fields)) == digest(fields)


@either_kind
def test_a_copy_has_the_changes_and_keeps_the_rest(kind):
    assert replace(kind("a", size=2), name="b") == kind("b", size=2)


def structs_within(kind, seen):
    """List the Structs that a value of this type can hold, at any depth."""
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return [kind]
    parts = get_args(kind)
    if dataclasses.is_dataclass(kind) and kind not in seen:
        seen.add(kind)
        parts = get_type_hints(kind).values()
    return [found for part in parts for found in structs_within(part, seen)]


@pytest.mark.parametrize("kind", [Case, Transcript, Task, Ran, Problem, skilleval.Score])
def test_what_a_user_s_code_receives_works_with_the_dataclasses_module(kind):
    assert structs_within(kind, seen=set()) == []


def test_no_struct_has_a_default_from_the_field_function_of_dataclasses():
    """msgspec would take that Field object for the default itself, and mypy would not notice."""
    for module in pkgutil.walk_packages(skilleval.__path__, "skilleval."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    structs = [each for each in descendants(msgspec.Struct) if "skilleval." in each.__module__]
    assert structs
    for struct in structs:
        for default in struct.__struct_defaults__:
            assert not isinstance(default, dataclasses.Field), struct


def descendants(base):
    for child in base.__subclasses__():
        yield child
        yield from descendants(child)
