"""What the environments that we ship have beyond the protocol."""

from typing import ClassVar

from skilleval.tools.runner import ToolRunner


class BuiltIn:
    # Part of the cache key. Change it with anything that changes an observation or a reward.
    VERSION: ClassVar[str]
    # Unless the suite or a flag says otherwise.
    STEPS: ClassVar[int]
    # A case's input.
    EXAMPLE: ClassVar[str]
    # Set before `reset` is called.
    tool_runner: ToolRunner

    @staticmethod
    def knows(reference: str) -> bool:
        raise NotImplementedError

    @staticmethod
    async def prepare(tool_runner: ToolRunner) -> None:
        """Raises InputError where something must be installed first."""


def first_line(action: str) -> str:
    """For worlds of short commands, which models wrap in quotes and follow with chatter."""
    lines = [line for line in action.split("\n") if line.strip() and not line.startswith("```")]
    return " ".join(lines[0].strip(" >`*\"'.").lower().split()) if lines else ""
