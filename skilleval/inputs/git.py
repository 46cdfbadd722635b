"""Ask git about files and refs."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.text import shorten

# These are refs even where they were not fetched.
_USUAL_REF = re.compile(r"(HEAD|main|master)([~^].*)?|(origin|upstream|refs)/.+|[0-9a-f]{40}")


# A git hook sets these for its own folder, and they would mislead git in any other.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def run_git(
    folder: Path, *arguments: str, variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run git in the top folder of a repository. A missing git is a failure like any other.

    From a folder below, git would obey a bare repository there, which a change can commit.
    """
    command = ["git", "-C", str(folder), "-c", "safe.bareRepository=explicit", *arguments]
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    try:
        return subprocess.run(
            command,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            check=False,
            env={**inherited, **(variables or {})},
            encoding="utf-8",
            errors="surrogateescape",
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, "", "git is not installed.")


def git_output(folder: Path, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
    """Return what git prints, or raise InputError with its complaint."""
    done = run_git(folder, *arguments, variables=variables)
    if done.returncode:
        raise InputError(f"git failed: {shorten(done.stderr, 300)}")
    return done.stdout


def repository_of(path: Path) -> Path | None:
    """Return the top folder of the git repository that holds `path`."""
    real = path.resolve()
    return next((folder for folder in (real, *real.parents) if (folder / ".git").exists()), None)


def find_commit(folder: Path, ref: str) -> str | None:
    found = run_git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
    return None if found.returncode else found.stdout.strip()


def names_a_ref(text: str, near: Path) -> bool:
    """Tell whether `text` is meant as a git ref, whether or not that ref was fetched."""
    folder = repository_of(near)
    if folder is None:
        return False
    if _USUAL_REF.fullmatch(text):
        return True
    remotes = run_git(folder, "remote")
    if any(text.startswith(f"{remote}/") for remote in remotes.stdout.split()):
        return True
    return bool(find_commit(folder, text) or find_commit(folder, f"origin/{text}"))


def tracks_file(folder: Path, start: str) -> bool:
    """Tell whether git tracks a file in `folder` whose name has this start, in any letter case."""
    top = repository_of(folder)
    if top is None or not folder.is_dir():
        return False
    prefix = (folder.resolve() / start).relative_to(top).as_posix().lower()
    names = run_git(top, "ls-files", "-z").stdout.split("\0")
    return any(name.lower().startswith(prefix) for name in names)


def is_ignored(path: Path) -> bool:
    top = repository_of(path)
    if top is None:
        return False
    return run_git(top, "check-ignore", "-q", "--", str(path.resolve())).returncode == 0
