"""Give a skill that has no evals a file of blank cases, for its author to fill in."""

from typing import Any

from skilleval.commands.init.extend import blank_evals
from skilleval.commands.init.target import Target
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole


def set_up_without_a_model(target: Target) -> dict[str, Any]:
    """Write the blank cases, unless the skill has a suite. Return the result of `init`."""
    result: dict[str, Any] = {
        "files": [],
        "skill": target.skill.path,
        "suite": str(target.suite or target.file),
        "existing": len(target.existing),
    }
    if target.suite is None:
        if target.file.exists():
            fix = "Nothing was written. To use it as the suite, name it after the skill."
            raise InputError(Problem("This file exists.", fix, str(target.file)))
        write_whole(target.file, blank_evals(target.skill).encode())
        result["files"] = [str(target.file)]
    return result
