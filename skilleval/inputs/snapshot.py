"""Check out the files of a git ref into a temporary folder.

Skills, suites and a suite's own code read the copy as they would read the work tree, so there is
one way to load each of them.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError
from skilleval.inputs.git import find_commit, git_output, repository_of, run_git

# The modes of entries in a git tree.
_LINK = "120000"
_SUBMODULE = "160000"


class _Checkout(Struct, frozen=True):
    work_tree: Path
    commit: str
    copy: Path


@contextmanager
def checked_out(ref: str, paths: Sequence[Path], flag: str = "--against") -> Iterator["Snapshot"]:
    """Check out `ref` of each repository that holds one of `paths`, until the block ends."""
    with tempfile.TemporaryDirectory(prefix="skilleval-", ignore_cleanup_errors=True) as folder:
        snapshot = Snapshot(ref, Path(folder).resolve(), flag)
        for path in paths:
            snapshot.include(path)
        yield snapshot


class Snapshot:
    def __init__(self, ref: str, folder: Path, flag: str) -> None:
        self.ref = ref
        # Errors name the flag that gave the ref.
        self._given = f"{flag} '{ref}'"
        self._folder = folder
        self._checkouts: list[_Checkout] = []
        # The work tree's paths of the files that the ref has.
        self._files: list[Path] = []

    def include(self, path: Path) -> None:
        """Check out the repository that holds `path`, unless that is done."""
        work_tree = _work_tree_of(path, self._given)
        if any(checkout.work_tree == work_tree for checkout in self._checkouts):
            return
        commit = find_commit(work_tree, self.ref)
        if commit is None:
            fix = _how_to_fetch(work_tree, self.ref)
            raise InputError(f"{self._given} is no git ref here. {fix}")
        # The copy keeps the folder's name, which a skill with no `name` takes for its own.
        copy = self._folder / str(len(self._checkouts)) / work_tree.name
        checkout = _Checkout(work_tree, commit, copy)
        self._checkouts.append(checkout)
        self._check_out(checkout)

    def old(self, path: Path) -> Path:
        """Return where `path` lies in the copy. A path outside the repository has no older form.

        Links within the repository are followed as the ref had them.
        """
        absolute = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would follow links)
        for ancestor in (*reversed(absolute.parents), absolute):
            real = ancestor.resolve()
            for checkout in self._checkouts:
                if real.is_relative_to(checkout.work_tree):
                    inside = real.relative_to(checkout.work_tree) / absolute.relative_to(ancestor)
                    return checkout.copy / inside
        return absolute

    def current(self, path: Path) -> Path:
        """Return the work tree's path for a path in the copy."""
        for checkout in self._checkouts:
            if path.is_relative_to(checkout.copy):
                return checkout.work_tree / path.relative_to(checkout.copy)
        return path

    def holds(self, path: Path) -> bool:
        """Tell whether `path` leads to a file of the ref itself."""
        return path.is_file() and path.resolve().is_relative_to(self._folder)

    def differs(self, path: Path) -> bool:
        """Tell whether a file of the work tree was added, removed or edited since the ref."""
        old = self.old(path)
        return old.resolve() != path.resolve() and _content(old) != _content(path)

    def has_edits_under(self, folder: Path) -> bool:
        """Tell whether a file in a folder of the work tree was added, removed or edited."""
        real = folder.resolve()
        return any(path.is_relative_to(real) for path in self._edited)

    @cached_property
    def _edited(self) -> list[Path]:
        edited = []
        for each in self._checkouts:
            options = ("--name-only", "--no-renames", "-z", each.commit, "--")
            names = git_output(each.work_tree, "diff", *options)
            names += git_output(each.work_tree, "ls-files", "--others", "--exclude-standard", "-z")
            edited += [each.work_tree / name for name in names.split("\0") if name]
        return edited

    def named(self, text: str) -> str:
        """Rewrite the copy's paths in a message as REF:PATH, which is how git names them."""
        for checkout in self._checkouts:
            text = text.replace(f"{checkout.copy}{os.sep}", f"{self.ref}:")
            text = text.replace(str(checkout.copy), f"{self.ref}:")
        return text

    @cached_property
    def gone(self) -> list[Path]:
        """Return the files, in the copy, that were deleted or moved since the ref."""
        return [self.old(path) for path in self._files if not path.exists()]

    def is_ahead(self) -> bool:
        """Tell whether the ref has commits that the work tree's branch lacks."""
        first = self._checkouts[0]
        if _is_shallow(first.work_tree):
            return False  # A shallow clone lacks the history that would tell.
        done = run_git(first.work_tree, "merge-base", "--is-ancestor", first.commit, "HEAD")
        return done.returncode == 1

    def renamed_from(self, path: Path) -> Path | None:
        """Return the file in the copy that git takes for the former self of `path`."""
        return self._renames.get(path.resolve())

    @cached_property
    def _renames(self) -> dict[Path, Path]:
        renames = {}
        for checkout in self._checkouts:
            options = ("-M", "--diff-filter=R", "--name-status", "-z", checkout.commit, "--")
            fields = git_output(checkout.work_tree, "diff", *options).split("\0")
            for before, after in zip(fields[1::3], fields[2::3], strict=True):
                renames[checkout.work_tree / after] = checkout.copy / before
        return renames

    def _check_out(self, checkout: _Checkout) -> None:
        _write_files(checkout, index=self._folder / "index")
        for mode, name, target in _entries(checkout):
            path = checkout.work_tree / name
            if mode == _SUBMODULE:
                self._check_out_submodule(_Checkout(path, target, checkout.copy / name))
                continue
            self._files.append(path)
            if mode == _LINK and (checkout.copy / name).is_symlink():
                self._repoint(checkout.copy / name, path)
        _link_ignored_files(checkout)
        # Whatever looks upward for the top of the repository stops here.
        (checkout.copy / ".git").mkdir()

    def _check_out_submodule(self, checkout: _Checkout) -> None:
        """Check it out if its old commit is here. Otherwise its files are new, and earn no pass."""
        is_cloned = (checkout.work_tree / ".git").exists()
        if is_cloned and find_commit(checkout.work_tree, checkout.commit):
            self._check_out(checkout)

    def _repoint(self, link: Path, in_work_tree: Path) -> None:
        """Keep an absolute link out of the work tree, and a relative one from leading nowhere."""
        target = in_work_tree.parent / link.readlink()
        link.unlink()
        link.symlink_to(self.old(target))


def _work_tree_of(path: Path, given: str) -> Path:
    work_tree = repository_of(path)
    if work_tree is None:
        raise InputError(
            f"{given} is no skill or run folder, and git cannot look it up from "
            f"{path}, which lies in no repository."
        )
    outer = git_output(work_tree, "rev-parse", "--show-superproject-working-tree").strip()
    if outer and not Path.cwd().is_relative_to(work_tree):
        # Seen from outside a submodule, the change is the outer repository's.
        return _work_tree_of(Path(outer), given)
    return work_tree


def _is_shallow(work_tree: Path) -> bool:
    return git_output(work_tree, "rev-parse", "--is-shallow-repository").strip() == "true"


def _how_to_fetch(work_tree: Path, ref: str) -> str:
    if find_commit(work_tree, f"origin/{ref}"):
        return f"Did you mean origin/{ref}?"
    if _is_shallow(work_tree):
        return (
            "This is a shallow clone. In GitHub Actions, give actions/checkout `fetch-depth: 0`; "
            "elsewhere, run: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
        )
    if Path(ref).exists():
        return f"Run `git fetch`; or if you mean the path of that name, write ./{ref}."
    return "It is no skill or run folder either. Check the name, or run `git fetch`."


def _write_files(checkout: _Checkout, index: Path) -> None:
    """Use an index and a work tree of our own, so that the user's are neither changed nor read."""
    checkout.copy.mkdir(parents=True, exist_ok=True)
    variables = {
        "GIT_DIR": git_output(checkout.work_tree, "rev-parse", "--absolute-git-dir").strip(),
        "GIT_WORK_TREE": str(checkout.copy),
        "GIT_INDEX_FILE": str(index),
    }
    whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
    git_output(checkout.copy, *whole, "read-tree", checkout.commit, variables=variables)
    git_output(checkout.copy, *whole, "checkout-index", "--all", variables=variables)
    index.unlink()


def _entries(checkout: _Checkout) -> Iterator[tuple[str, str, str]]:
    """Yield the mode, the name and the object of each entry of the commit."""
    for entry in git_output(checkout.work_tree, "ls-tree", "-r", "-z", checkout.commit).split("\0"):
        if entry:
            head, _, name = entry.partition("\t")
            mode, _, target = head.split()
            yield mode, name, target


def _link_ignored_files(checkout: _Checkout) -> None:
    """Give the copy the files that git ignores, since they are no part of a change."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
    for name in git_output(checkout.work_tree, "ls-files", *options).split("\0"):
        link = checkout.copy / name
        # Compiled modules are those of the new source.
        if not name or "__pycache__" in link.parts or name.endswith(".pyc"):
            continue
        # A link above it would lead the write out of the copy.
        if link.parent.resolve() != link.parent:
            continue
        with suppress(OSError):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(checkout.work_tree / name)


def _content(path: Path) -> bytes | None:
    """Return a file's bytes with Unix line ends, since git may turn them on checkout."""
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
