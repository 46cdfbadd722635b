"""Where files are read from: the disk, or a commit."""

import subprocess
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.text import shorten

_FETCH = "In GitHub Actions, give actions/checkout `fetch-depth: 0`"


class Disk:
    def read(self, path: Path, most: int) -> bytes:
        with path.open("rb") as file:
            return file.read(most)

    def files(self, folder: Path) -> list[Path]:
        return sorted(path for path in folder.rglob("*") if path.is_file())


class Commit(Disk):
    """Reads the work tree's paths as they were at a git ref. Nothing is checked out."""

    def __init__(self, ref: str, near: Path) -> None:
        self._root = near.resolve() if near.is_dir() else near.resolve().parent
        top = self._git("rev-parse", "--show-toplevel")
        if top.returncode:
            raise InputError(
                f"--against '{ref}' is no skill or run folder, and git cannot look it up from "
                f"{near}: {shorten(top.stderr.decode(errors='replace'), 300)}"
            )
        self._root = Path(top.stdout.decode().strip()).resolve()
        self._id = self._find(ref) or ""
        if not self._id:
            raise InputError(
                f"--against '{ref}' is no file, folder or git ref here. {self._fix(ref)}"
            )

    def read(self, path: Path, most: int) -> bytes:
        real = self._resolve(path)
        if not real.is_relative_to(self._root):
            return super().read(real, most)  # A link out of the repository has no history.
        if real not in self._blobs:
            raise FileNotFoundError(path)
        return self._output("cat-file", "blob", self._blobs[real])[:most]

    def files(self, folder: Path) -> list[Path]:
        real = self._resolve(folder)
        inside = [path for path in (*self._blobs, *self._links) if path.is_relative_to(real)]
        return sorted(folder / path.relative_to(real) for path in inside if self.has(path))

    def has(self, path: Path) -> bool:
        real = self._resolve(path)
        outside = path.absolute() in self._links and not real.is_relative_to(self._root)
        return real in self._blobs or (outside and real.is_file())

    def ignores(self, path: Path) -> bool:
        return self._git("check-ignore", "-q", "--", str(path.resolve())).returncode == 0

    def _resolve(self, path: Path) -> Path:
        """Follows links as they were in the commit: repointing one is a change."""
        real, parts, hops = Path(), list(path.absolute().parts), 0
        while parts:
            step = real.parent if parts[0] == ".." else real / parts[0]
            del parts[0]
            if step in self._links and (hops := hops + 1) < 40:
                target = self._output("cat-file", "blob", self._links[step]).decode(
                    errors="replace"
                )
                parts[:0] = Path(target).parts
            else:
                real = step if step.is_relative_to(self._root) else step.resolve()
        return real

    def gone(self, suffix: str) -> Iterator[Path]:
        """Files of that ending that the commit has and the work tree lacks: deleted, or moved."""
        return (path for path in self._blobs if path.suffix == suffix and not path.exists())

    def renamed_to(self, path: Path) -> Path | None:
        moves = self._output("diff", "-M", "--diff-filter=R", "--name-status", "-z", self._id, "--")
        names = [self._root / name for name in moves.decode(errors="replace").split("\0")]
        return dict(zip(names[2::3], names[1::3], strict=False)).get(path.resolve())

    @cached_property
    def _blobs(self) -> dict[Path, str]:
        return self._entries("100")

    @cached_property
    def _links(self) -> dict[Path, str]:
        return self._entries("120")

    def _entries(self, mode: str) -> dict[Path, str]:
        listed = self._output("ls-tree", "-r", "-z", self._id).decode(errors="replace")
        entries = (entry.partition("\t") for entry in listed.split("\0") if entry)
        return {self._root / name: head.split()[2] for head, _, name in entries if head[:3] == mode}

    def _find(self, ref: str) -> str | None:
        found = self._git("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def _fix(self, ref: str) -> str:
        if self._find(f"origin/{ref}"):
            return f"Did you mean origin/{ref}?"
        if self._git("rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
            fetch = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
            return f"This is a shallow clone. {_FETCH}; elsewhere, run: {fetch}"
        return "Check the name, or run `git fetch`."

    def _output(self, *arguments: str) -> bytes:
        done = self._git(*arguments)
        if done.returncode:
            raise InputError(f"git failed: {shorten(done.stderr.decode(errors='replace'), 300)}")
        return done.stdout

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "-C", str(self._root), *arguments]
        try:
            return subprocess.run(
                command, capture_output=True, stdin=subprocess.DEVNULL, check=False
            )
        except FileNotFoundError:
            raise InputError(
                "--against names no file or folder, and git is not installed."
            ) from None
