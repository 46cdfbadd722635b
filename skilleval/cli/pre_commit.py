"""The pre-commit hook: run `check` on the skills and suites that a commit touches.

pre-commit runs it at the top of the repository, and gives it the names of the changed files.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from skilleval import api
from skilleval.cli.edge import BAD_INPUT, FAILED
from skilleval.cli.output import allow_any_text, out, print_lines, say
from skilleval.core.errors import InputError
from skilleval.core.text import listing
from skilleval.inputs.affected import affected_by, named_in
from skilleval.inputs.git import git_output

if TYPE_CHECKING:
    from skilleval.core.json_types import CheckedFileJson

# `check` only warns of these. They stop the commit that causes them.
_KINDS_OF_LOST_FILES = {"dangling_links", "missing_files"}


def run_hook(names: Sequence[str]) -> int:
    """Check what the changed files belong to, and return the exit code."""
    changed = [Path(name) for name in names]
    if unknown := [str(path) for path in changed if not os.path.lexists(path)]:
        raise InputError(f"The hook takes no `args`, and no such file exists: {listing(unknown)}.")
    deleted = _deleted_files()
    paths = affected_by([*changed, *deleted], _git_paths("ls-files"))
    if not paths:
        return 0
    result = api.check(*paths)
    print_lines(api.pages("check").lines(result))
    code = 0
    for file in result["files"]:
        lost = _still_needed(file, deleted)
        if lost:
            out(
                f"{file['path']} still names {listing(lost)}, which this change deletes or moves. "
                "Put it back, or edit what names it."
            )
        if lost or file["errors"]:
            code = FAILED
    return code


def _still_needed(file: "CheckedFileJson", deleted: Sequence[Path]) -> list[str]:
    if _KINDS_OF_LOST_FILES.isdisjoint(file["warning_kinds"]):
        return []
    return [str(path) for path in named_in(Path(file["path"]), deleted)]


def _deleted_files() -> list[Path]:
    """Ask git, since pre-commit names no deleted file. A moved file counts as deleted too."""
    start = os.environ.get("PRE_COMMIT_FROM_REF")
    end = os.environ.get("PRE_COMMIT_TO_REF")
    change = ["--end-of-options", f"{start}...{end}"] if start and end else ["--cached"]
    return _git_paths("diff", "--name-only", "--no-renames", "--diff-filter=D", *change)


def _git_paths(command: str, *arguments: str) -> list[Path]:
    # `git commit --all` stages into an index of its own, which this variable names.
    variables = {name: value for name, value in os.environ.items() if name == "GIT_INDEX_FILE"}
    listed = git_output(Path(), command, "-z", *arguments, variables=variables)
    return [Path(name) for name in listed.split("\0") if name]


def main(names: Sequence[str]) -> int:
    allow_any_text()
    try:
        return run_hook(names)
    except InputError as error:
        say(f"Error: {error}")
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
