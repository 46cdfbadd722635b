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


def run_git(
    folder: Path, *arguments: str, variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run git in `folder`. Where git is not installed, the result is a failure like any other."""
    command = ["git", "-C", str(folder), *arguments]
    try:
        return subprocess.run(
            command,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            check=False,
            env={**os.environ, **(variables or {})},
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


def folder_of(path: Path) -> Path:
    """Return the real folder that `path` is, or else the nearest one above it."""
    real = path.resolve()
    return next(folder for folder in (real, *real.parents) if folder.is_dir())


def repository_of(path: Path) -> Path | None:
    """Return the top folder of the git repository that holds `path`."""
    folder = folder_of(path)
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def find_commit(folder: Path, ref: str) -> str | None:
    found = run_git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
    return None if found.returncode else found.stdout.strip()


def names_a_ref(text: str, near: Path) -> bool:
    """Tell whether `text` is meant as a git ref, whether or not that ref was fetched."""
    folder = folder_of(near)
    if repository_of(folder) is None:
        return False
    if _USUAL_REF.fullmatch(text):
        return True
    remotes = run_git(folder, "remote")
    if any(text.startswith(f"{remote}/") for remote in remotes.stdout.split()):
        return True
    return bool(find_commit(folder, text) or find_commit(folder, f"origin/{text}"))


def is_tracked(folder: Path, pattern: str) -> bool:
    """Tell whether git tracks a file in `folder` that matches the pattern, in any letter case."""
    if not folder.is_dir():
        return False
    return bool(run_git(folder.resolve(), "ls-files", "--", f":(icase){pattern}").stdout)


def is_ignored(path: Path) -> bool:
    real = path.resolve()
    return run_git(folder_of(real), "check-ignore", "-q", "--", str(real)).returncode == 0
