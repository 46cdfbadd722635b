"""What the user asked of a gate."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.commands.gate.recheck import RecheckScope


class GateOptions(Struct, frozen=True, kw_only=True):
    # As text it may be a git ref. A Path that exists is always a path.
    against: str | Path
    strict: bool = False
    limits: Sequence[str] = ()
    floors: Sequence[str] = ()
    recheck: RecheckScope = "auto"
    confirm: bool = False
    trigger: bool = True
    # The first path is one pack of skills, not many skills.
    pack: bool = False
    accept_suite: bool = False
    max_trials: int | None = None
    # The cases that a change brings can only fail it, so they are not run until they pass.
    can_pass: bool = True
