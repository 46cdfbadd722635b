"""Read the `setup` commands of a suite or a case."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.core.contents import MOST_BYTES, TooLarge, pack_script, with_mode
from skilleval.core.files import is_within
from skilleval.core.inputs import SetupCommand
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.schemas import SETUP_COMMAND
from skilleval.inputs.tree import line_of
from skilleval.inputs.validate import Checker

_CHECKER = Checker(SETUP_COMMAND)
# A system refuses a much longer argument.
_LONGEST_COMMAND = 30_000
SCRIPT_SUFFIXES = (".sh", ".py", ".js", ".mjs", ".pl", ".rb")
# This finds a script where a command starts, or after the program that runs it.
_SCRIPT = re.compile(
    r"(?:^|[;&|(]|\b(?:bash|sh|python3?|node|perl|ruby|source)(?: -\w+)* |^\. )"
    r"[ \t]*[\"']?([\w./-]{1,200}\.(?:sh|py|js|mjs|pl|rb))(?![\w./-])",
    re.MULTILINE,
)
# This finds a last step that is only of use to a later one. Going back with `cd ..` is not such.
_LEAVES_STATE = re.compile(r"(?:^|&&|[;\n])[ \t]*(cd(?! \.\.| -)|export) [^;&|\n)]{1,500}\Z")


def state_left_by(command: str) -> str | None:
    """Return `cd` or `export`, if the command ends with one."""
    found = _LEAVES_STATE.search(command.strip())
    return found[1] if found else None


def read_setup(
    owner: Any,
    findings: Findings,
    line: int | None,
    home: Path,
    before: Sequence[SetupCommand] = (),
) -> tuple[SetupCommand, ...]:
    """Return the commands under the key `setup` of a suite or a case, which stands on `line`.

    They follow those that run `before` them. A script's path starts
    from `home`, or from the suite's own folder.
    """
    given = owner["setup"]
    entries = given if isinstance(given, list) else [given]
    commands = list(before)
    for index, entry in enumerate(entries):
        own_line = line_of(owner, "setup", index) or line
        if command := _read_command(entry, findings, own_line, home):
            if commands and (word := state_left_by(commands[-1].command)):
                message = f"The earlier `{word}` would not reach this command's new shell."
                findings.error(own_line, message, "Write the two as one script, under `- |`.")
            commands.append(command)
    return tuple(commands)


def folder_within(home: Path, name: str, findings: Findings, line: int | None) -> Path:
    """Return the folder that `files_from` or `scripts_from` names, or report why it is none."""
    folder = home / name.strip().replace("\\", "/").replace("\0", "")
    # A suite from elsewhere must not send the user's other files to a provider.
    if not is_within(folder, home) or not folder.is_dir():
        message = f"'{shorten(name)}' is no folder within {home}."
        findings.error(line, message, "Check the path, or move the folder in.")
        return home
    return folder


def _scripts(command: str, findings: Findings, line: int | None, home: Path) -> dict[str, str]:
    """Read the scripts in the suite's folder that a command runs."""
    own = findings.path.parent.resolve()
    scripts = {}
    for name in map(posixpath.normpath, _SCRIPT.findall(command)):
        if name.startswith(("/", "../")):
            continue
        paths = [path for path in (home / name, own / name) if is_within(path, own)]
        path = next(filter(Path.is_file, paths), None)
        if path is None:
            if (own / name).is_symlink():
                message = f"The set-up is not given '{name}', a link to no file within {own}."
                findings.warn(line, message, "Move the script in.", kind="withheld_files")
            continue
        findings.opened.append(path)
        try:
            scripts[name] = with_mode(pack_script(path), executable=True)
        except TooLarge:
            findings.error(line, f"'{name}' is over the limit of {MOST_BYTES // 10**6} MB.")
    return scripts


def _read_command(
    entry: Any, findings: Findings, line: int | None, home: Path
) -> SetupCommand | None:
    if isinstance(entry, dict) and any(" " in key for key in entry):
        message = "YAML reads this set-up command as a mapping, since it has a colon and a space."
        findings.error(line, message, "Put it in quotes, or write it under `- |`.")
        return None
    if not isinstance(entry, dict):
        entry = {"command": entry}
    data = _CHECKER.read(entry, "a set-up command", findings, line)
    if "command" not in data:
        return None
    command = as_text(data["command"])
    if "\0" in command or len(command) > _LONGEST_COMMAND:
        message = f"A set-up command holds a NUL, or is over {_LONGEST_COMMAND:,} characters."
        findings.error(line, message, "Move it into a script, and name that under `files`.")
        return None
    seconds = data.get("timeout", SetupCommand.seconds)
    if "scripts_from" in data:
        home = folder_within(home, data["scripts_from"], findings, line)
    scripts = _scripts(command, findings, line, home)
    return SetupCommand(command, seconds, scripts, path=str(findings.path), line=line)
