"""Put a case's files and set-up commands in place."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from skilleval.core.contents import pack
from skilleval.core.files import real_path
from skilleval.core.text import encodable, shorten
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.copilot.places import is_suite, project_of
from skilleval.inputs.git import is_ignored
from skilleval.inputs.references import CannotRun
from skilleval.inputs.setup import state_left_by

# These download something. dotnet restores packages before it builds.
_NEEDS_NETWORK = re.compile(
    r"(?:^|[;&|(\n])[^\S\n]*("
    r"git (?:clone|fetch|pull)(?! [./])|(?:npm|pnpm|yarn) (?:install|ci|add|i)|npx|pip3? install"
    r"|curl|wget|azd?|go (?:get|mod)|mvn|dotnet (?:restore|build|test|run|publish|pack|add|tool)"
    r")(?![\w.-])"
)
_LONGEST_NAME = 255


def refuse_network(command: str, whose: str) -> None:
    if found := _NEEDS_NETWORK.search(command):
        raise CannotRun(f"{whose} runs `{found[1]}`, and the sandbox has no network")


def setup_command(command: str, seconds: int, may_fail: bool = False) -> dict[str, object]:
    """Return a command that behaves as in `sh -c`, where only its last step decides."""
    refuse_network(command, "its set-up")
    if may_fail:
        command = f"({command}\n) || true"
    elif re.search(r"[;\n]", command.strip()) or state_left_by(command):
        command = f"(set +e\n{command}\n)"
    return {"command": command, "timeout": seconds}


def place_of(given: str) -> PurePosixPath:
    """Return a path within the working folder."""
    path = PurePosixPath(encodable(given).replace("\\", "/"))
    is_too_long = any(len(part.encode()) > _LONGEST_NAME for part in path.parts)
    if path.is_absolute() or ".." in path.parts or is_too_long or not given.isprintable():
        raise CannotRun(f"'{shorten(given)}' is no place inside the working folder")
    return path


def write_file(row: CaseRow, name: str, content: str) -> None:
    place = place_of(name)
    if not place.parts:
        raise CannotRun("one of its files has no name")
    row.inline_files = {**row.inline_files, str(place): pack(encodable(content).encode())}


class Stager:
    """Copies files into cases. Neither a suite nor the skill's text is ever among them."""

    def __init__(self, findings: Findings, skills: Sequence[Path]) -> None:
        self.home = project_of(findings.path)
        self._findings = findings
        self._suite = findings.path.resolve()
        self._skills = [skill.resolve() for skill in skills]
        self._ignored: dict[Path, bool] = {}

    def copy(self, row: CaseRow, source: Path, name: str) -> None:
        """Copy a file to `name`, or a folder's contents into it."""
        place = place_of(name)
        path = Path(os.path.realpath(str(source).replace("\\", "/").replace("\0", "")))
        shown = shorten(source.name or str(source))
        if not path.is_relative_to(self.home) or ".git" in path.relative_to(self.home).parts:
            raise CannotRun(f"its file '{shown}' lies outside the project")
        if any(skill.is_relative_to(path) for skill in self._skills):
            raise CannotRun(f"its file '{shown}' would give the skill to the baselines too")
        if path == self._suite:
            raise CannotRun("it would give the suite itself to the model")
        if not path.is_relative_to(self._suite.parent) and self._is_ignored(path):
            # A suite from elsewhere must not send the user's .env to a provider.
            raise CannotRun(f"git ignores its file '{shown}'")
        is_taken = str(place) in row.copied_files
        if os.path.isdir(path) and (is_taken or self._suite.is_relative_to(path)):  # noqa: PTH112
            self._copy_entries(row, path, place)
        else:
            row.copied_files[str(place)] = path

    def _copy_entries(self, row: CaseRow, folder: Path, place: PurePosixPath) -> None:
        """Copy a folder entry by entry, so that the graders in it can be left out."""
        for entry in sorted(folder.iterdir()):
            if is_suite(entry) or real_path(entry) == self._suite or entry.name == ".git":
                continue
            if not self._is_ignored(entry):
                self.copy(row, entry, str(place / entry.name))

    def _is_ignored(self, path: Path) -> bool:
        # Where git ignores the suite too, it is not part of that repository.
        if path not in self._ignored:
            self._ignored[path] = is_ignored(path) and not is_ignored(self._suite)
            if self._ignored[path]:
                message = f"The cases are not given '{path.name}', because git ignores it."
                fix = "If they need it, commit it with `git add --force`."
                self._findings.warn(None, message, fix, kind="ignored_files")
        return self._ignored[path]
