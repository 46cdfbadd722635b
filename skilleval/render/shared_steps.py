"""Choose the commands that a pull request's comment may show, for its readers to run."""

import re
from collections.abc import Sequence
from pathlib import Path

from skilleval.core.invocation import Invocation
from skilleval.render.blocks import Step

# These suit the machine that ran the command. A reader chooses them anew.
_OF_THIS_MACHINE = (
    "--cache-dir",
    "--junit",
    "--markdown",
    "--yes",
    "--no-sandbox",
    "--agent-bypass",
)
# A comment may be public, so it names no server and no program of yours.
_PRIVATE = re.compile(r"--(.*api-base|agent-command|allow-host|ray)")
# A line with any other character could end its code block, or hide what it does.
_PLAIN = re.compile(r"[\w ./:=@,+%~^'-]*")


def for_any_checkout(steps: Sequence[Step]) -> list[str]:
    """Return the commands that need nothing but a checkout of the repository, and its keys."""
    commands = [step.command.without(*_OF_THIS_MACHINE) for step in steps]
    return [command.line() for command in commands if _runs_anywhere(command)]


def _runs_anywhere(command: Invocation) -> bool:
    # A command that the user did not type reads a run's folder, which a reader does not have.
    if command.folder is None or command.is_elsewhere() or command.withheld:
        return False
    if any(_PRIVATE.fullmatch(flag) for flag, _ in command.options):
        return False
    old = command.value_of("--against")
    if old and Path(old).exists():
        return False
    if any(Path(path).is_absolute() for path in command.arguments):
        return False
    return bool(_PLAIN.fullmatch(command.line()))
