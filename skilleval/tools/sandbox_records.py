"""A command for the sandbox and its result. Importing them does not load the sandbox itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct

from skilleval.core.contents import Changes
from skilleval.core.text import shorten

SECONDS = 10
# These settings give git an identity, so that a commit works.
GIT_SETTINGS = Path(__file__).with_name("gitconfig")
# A cached result of format 1 has no `limit`, and tells of a time-out only by these words.
_FORMAT_1_TIME_OUT = "it ran past the limit of "
_FAULT_LENGTH = 300


class SandboxCommand(Struct, frozen=True):
    # "python" as the first word is the interpreter that skilleval runs on.
    words: tuple[str, ...]
    # The text of each file in the working folder, by its name.
    files: Mapping[str, str]
    stdin: str = ""
    # If set, it may change those files, and its changes come back.
    writable: bool = False
    # It may also read these folders of the host.
    readable: tuple[str, ...] = ()
    seconds: int = SECONDS
    # If set, all that it leaves is kept, and it fails if something cannot be.
    whole: bool = False


@dataclass(frozen=True)
class Ran:
    """The result of a command."""

    code: int
    out: str
    err: str
    # The limit that ended it, in words.
    stopped: str | None = None
    changes: Changes = field(default_factory=dict)
    limit: Literal["time", "output"] | None = None

    @property
    def timed_out(self) -> bool:
        if self.limit:
            return self.limit == "time"
        return self.stopped is not None and self.stopped.startswith(_FORMAT_1_TIME_OUT)

    @property
    def fault(self) -> str:
        """Say in one line why the command failed."""
        last_line = self.err.strip().rpartition("\n")[2]
        return self.stopped or shorten(last_line, _FAULT_LENGTH) or f"exit code {self.code}"
