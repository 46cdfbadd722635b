"""Give a stimulus what its environments hold: files, commands, skills and servers."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skilleval.core.files import is_within, real_path
from skilleval.core.text import listing, shorten
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.copilot.keys import Keys
from skilleval.inputs.formats.copilot.staging import Stager, place_of, refuse_network, setup_command
from skilleval.inputs.formats.copilot.vally_project import Project
from skilleval.inputs.mcp_servers import from_copilot
from skilleval.inputs.references import CannotRun
from skilleval.inputs.tree import typed

_COMMAND_SECONDS = 60
_SERVER_SECONDS = 60


@dataclass
class Environment:
    """The suite's environment and a stimulus's own, merged as Vally merges them."""

    # Each is a path from the suite's folder, and a place in the working folder.
    files: list[tuple[str, str]] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    seconds: int = _COMMAND_SECONDS
    skills: list[Path] = field(default_factory=list)
    servers: dict[str, Any] = field(default_factory=dict)

    def add(self, keys: Keys, project: Project) -> None:
        self.files += _files_in(keys)
        self.commands += [each for each in keys.texts("commands") if each not in self.commands]
        self.seconds = keys.seconds("commandTimeout", self.seconds)
        self.skills += project.skills_in(keys)
        for name, server in keys.mapping("mcpServers").rest.items():
            self.servers[name] = _server(Keys(server, "an MCP server"))
        for key, value in keys.rest.items():
            if value:
                raise CannotRun(f"`{shorten(key)}` in its environment is not supported")

    def set_up(self, row: CaseRow, stager: Stager, folder: Path, own_names: list[str]) -> None:
        for source, name in self.files:
            stager.copy(row, folder / source, name)
        if self.commands:
            row["setup"] = [setup_command(each, self.seconds) for each in self.commands]
        names = dict.fromkeys(skill.parent.name for skill in self.skills)
        if others := [name for name in names if name not in own_names]:
            row.unchecked.append(f"the model is not given the other skills: {listing(others)}")


def _files_in(environment: Keys) -> list[tuple[str, str]]:
    files = []
    for entry in environment.entries("files"):
        keys = Keys(entry, "an entry of `files`")
        files.append((keys.required("src"), keys.required("dest")))
        if keys.text("dest_root") not in ("", "workdir"):
            raise CannotRun("it puts a file outside the working folder")
        keys.refuse_rest()
    return files


def _server(keys: Keys) -> dict[str, Any]:
    """Return a server in our keys, which are Vally's but for the time limit."""
    command = Keys(keys.rest, "it")
    refuse_network(" ".join([command.text("command"), *command.texts("args")]), "its MCP server")
    if "cwd" in keys or command.text("type") == "sse":
        raise CannotRun("its MCP server needs `cwd` or `sse`")
    seconds = keys.seconds("timeout", _SERVER_SECONDS)
    server: dict[str, Any] = from_copilot(typed(keys.rest))
    return server | {"timeout": seconds}


class GradingFiles:
    """The files of `grading_environment`, which commands get and the model never sees."""

    def __init__(self, environments: list[Any], folder: Path) -> None:
        self._environments = environments
        self._folder = folder.resolve()

    def before(self, command: str) -> dict[str, Any]:
        """Return the options of a verifier that puts the files in place, then runs the command."""
        steps = []
        names = []
        for source, place in self._pairs():
            name = source.relative_to(self._folder).as_posix()
            names.append(name)
            if name != str(place):
                steps.append(shlex.join(["mkdir", "-p", f"./{place.parent}"]))
                steps.append(shlex.join(["cp", f"./{name}", f"./{place}"]))
        if not names:
            return {"command": command}
        return {"command": "\n".join([*steps, command]), "files": names}

    def paths(self) -> list[Path]:
        return [source for source, _ in self._pairs()]

    def _pairs(self) -> list[tuple[Path, Any]]:
        pairs: list[tuple[Path, Any]] = []
        for environment in self._environments:
            for name, place in _files_in(Keys(environment, "`grading_environment`")):
                source = real_path(self._folder / place_of(name))
                if not is_within(source, self._folder):
                    raise CannotRun(f"the suite's folder has no file '{shorten(name)}'")
                files = sorted(source.rglob("*")) if source.is_dir() else [source]
                for each in filter(Path.is_file, files):
                    pairs.append((each, place_of(place) / each.relative_to(source).as_posix()))
        return pairs
