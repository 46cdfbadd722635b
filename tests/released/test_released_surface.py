"""Every released command, flag, function and setting is still there, with its default."""

import dataclasses
import inspect
from pathlib import Path

import pytest
import typer.main
from released_samples import sample

import skilleval

COMMAND_LINE = sample("command_line.json")
PYTHON = sample("python.json")
POSITIONAL = "POSITIONAL_OR_KEYWORD"


@pytest.fixture
def parameters_of(project, monkeypatch):
    """Ask for a command's help, and watch what typer builds, since help leaves some flags out."""
    built = []
    get_command = typer.main.get_command

    def watched(app):
        built.append(get_command(app))
        return built[-1]

    monkeypatch.setattr(typer.main, "get_command", watched)

    def parameters(command):
        assert project.run(*command.split(), "-h").code == 0
        if command:
            return built[-1].commands[command].params
        return built[-1].params

    return parameters


def assert_unchanged(new, old):
    default = str(new.default) if isinstance(new.default, Path) else new.default
    assert default == old["default"], old
    assert new.required <= old.get("required", False), old
    assert (new.multiple or new.nargs == -1) == old.get("repeatable", False), old
    assert getattr(new, "is_flag", False) == old.get("switch", False), old
    if "choices" in old:
        assert set(new.type.choices) >= set(old["choices"])


@pytest.mark.parametrize("command", COMMAND_LINE, ids=lambda command: command or "skilleval")
def test_a_command_keeps_its_arguments_and_flags(parameters_of, command):
    arguments = []
    flags = {}
    for parameter in parameters_of(command):
        if parameter.param_type_name == "argument":
            arguments.append(parameter)
        else:
            flags |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], parameter)

    old_arguments = [old for old in COMMAND_LINE[command] if "names" not in old]
    assert len(arguments) >= len(old_arguments)
    for new, old in zip(arguments, old_arguments, strict=False):
        assert_unchanged(new, old)
    for old in COMMAND_LINE[command]:
        for name in old.get("names", ()):
            assert_unchanged(flags[name], old)


def test_every_public_name_is_still_there():
    assert set(skilleval.__all__) >= set(PYTHON["names"])
    assert all(callable(getattr(skilleval, name)) for name in PYTHON["names"])
    assert issubclass(skilleval.InputError, skilleval.SkillevalError)


def described(parameter):
    default = None if parameter.default is parameter.empty else repr(parameter.default)
    return {"name": parameter.name, "kind": parameter.kind.name, "default": default}


@pytest.mark.parametrize("name", PYTHON["functions"])
def test_a_function_keeps_its_parameters(name):
    old = PYTHON["functions"][name]
    signature = inspect.signature(getattr(skilleval, name))
    new = [described(parameter) for parameter in signature.parameters.values()]

    by_name = {each["name"]: each for each in new}
    for parameter in old:
        now = by_name.pop(parameter["name"])
        assert now["kind"] == parameter["kind"]
        # One that was required may have become optional.
        assert parameter["default"] in (None, now["default"])
    old_positional = [each["name"] for each in old if each["kind"] == POSITIONAL]
    assert [each["name"] for each in new[: len(old_positional)]] == old_positional
    assert [name for name, added in by_name.items() if added["default"] is None] == []


def test_settings_keep_their_fields_and_defaults():
    defaults = dataclasses.asdict(skilleval.Settings())
    assert {name: defaults[name] for name in PYTHON["settings"]} == PYTHON["settings"]
    assert skilleval.Settings(**PYTHON["settings"]) == skilleval.Settings()
