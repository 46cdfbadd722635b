"""A folder as a mapping from names to text, so that it can be hashed, cached and sent.

A name that ends in / is an empty folder. No text file holds a NUL, so a NUL opens every other kind
of entry. A binary file's text is a NUL and then base64, and the marks below open the rest.
"""

import base64
import os
import posixpath
import stat
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skilleval.core.files import read_start

Files = Mapping[str, str]
# None is a file that was removed.
Changes = Mapping[str, str | None]

MOST_FILES = 2000
MOST_BYTES = 20_000_000
# Git's own files have this room besides, and as many bytes again.
MOST_GIT_FILES = 10_000
# A sandboxed command sees its folder at this path.
SANDBOX_FOLDER = "/workspace"

_BINARY = "\0"
# A file is executable if it starts with #!, unless one of these two marks says otherwise.
_EXECUTABLE = "\0*"
_NOT_EXECUTABLE = "\0-"
# The target of a symbolic link follows this mark.
_LINK = "\0@"
_LEFT_OUT = ("__pycache__", ".pytest_cache")
# These are too large to keep, so they stand as empty folders.
_BULKY = ("node_modules", ".venv")


class NotKept(Exception):
    """A folder holds something that a workspace cannot keep."""


class TooLarge(NotKept):
    def __init__(self, what: str = "the files", most_files: int = MOST_FILES) -> None:
        limit = f"{most_files:,} files or {MOST_BYTES // 10**6} MB"
        super().__init__(f"{what} passed the limit of {limit}")


def pack(data: bytes) -> str:
    """Return the text that stands for a file's bytes."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    return _BINARY + base64.b64encode(data).decode()


def pack_file(path: Path) -> str:
    """Return the text that stands for a file. Raise TooLarge if no workspace has room for it."""
    data = read_start(path, MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise TooLarge
    return pack(data)


def pack_script(path: Path) -> str:
    """Do as `pack_file` does, without what Windows adds and a shell cannot read."""
    text = pack_file(path).replace("\r\n", "\n")
    # In a file of data, a byte order mark may be what a grader expects.
    is_for_a_shell = path.suffix == ".sh" or text.startswith("\ufeff#!")
    return text.removeprefix("\ufeff") if is_for_a_shell else text


def unpack(text: str) -> bytes:
    text = without_mode(text)
    if is_binary(text):
        return base64.b64decode(text.removeprefix(_BINARY))
    return text.encode(errors="replace")


def is_binary(text: str) -> bool:
    return without_mode(text).startswith(_BINARY)


def is_executable(text: str) -> bool:
    return text.startswith(("#!", _EXECUTABLE))


def with_mode(text: str, executable: bool) -> str:
    """Mark a file as executable or not, where its first line would suggest the other."""
    if executable == is_executable(text):
        return text
    return (_EXECUTABLE if executable else _NOT_EXECUTABLE) + text


def without_mode(text: str) -> str:
    """Return a file's content alone. For a link, return words that say where it leads."""
    if target := link_target(text):
        return f"(a link to {target})"
    return text.removeprefix(_EXECUTABLE).removeprefix(_NOT_EXECUTABLE)


def link_target(text: str) -> str | None:
    return text.removeprefix(_LINK) if text.startswith(_LINK) else None


def real_name(files: Files, name: str) -> str:
    """Follow the links on the way to a file. A circle of links leads to one of those links."""
    for _ in range(40):
        path = PurePosixPath(name)
        for step in (*reversed(path.parents), path):
            if target := link_target(files.get(str(step), "")):
                name = posixpath.normpath(step.parent / target / path.relative_to(step))
                break
        else:
            break
    return name


def content_of(files: Files, name: str) -> str | None:
    """Return what a program would read under this name, or None if there is no such file."""
    text = files.get(real_name(files, name))
    return text and without_mode(text)


def excerpt(text: str | None, most: int) -> str:
    """Show a file to a person or a model, in about `most` characters."""
    if text is None:
        return "(removed)"
    return in_words(text) if is_binary(text) else cut(without_mode(text), most)


def in_words(text: str) -> str:
    """Return all of a text file, or else say what the file is."""
    if is_binary(text):
        return f"(binary, {len(unpack(text)):,} bytes)"
    return without_mode(text)


def cut(text: str, most: int) -> str:
    """Shorten a text by keeping both ends, and say how much is gone."""
    if len(text) <= most:
        return text
    half = max(1, most // 2)
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters cut]\n{text[-half:]}"


def changed(files: Files, changes: Changes) -> dict[str, str]:
    """Return the files as they are after these changes."""
    return {name: text for name, text in {**files, **changes}.items() if text is not None}


def changes_between(before: Files, after: Files) -> dict[str, str | None]:
    names = sorted({*before, *after})
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def git_folder_of(name: str) -> str | None:
    """Return the folder of git's own in which a file lies: a .git, or a bare repository."""
    before, found, _ = name.partition(".git/")
    return before + found if found else None


def readable(changes: Changes) -> Changes:
    """Leave out git's own files, which would bury the rest."""
    return {name: text for name, text in changes.items() if not git_folder_of(name)}


def without_modes(files: Files) -> dict[str, str]:
    """Return the files with no marks on them, as a user's own code should read them."""
    return {name: without_mode(text) for name, text in files.items()}


def plain_files(files: Files) -> dict[str, str]:
    """Return the content of each file, without git's own files and without any marks."""
    return {name: without_mode(text) for name, text in files.items() if not git_folder_of(name)}


def names_to_show(files: Files) -> list[str]:
    """Return the files' names, with each of git's folders in place of all that it holds."""
    return list(dict.fromkeys(git_folder_of(name) or name for name in files))


def shows_work(changes: Changes) -> bool:
    """Tell whether anything changed but git's index, which even `git status` writes again."""
    return any(not name.endswith(".git/index") for name in changes)


def write_files(folder: Path, files: Files) -> None:
    """Write files into a folder, and skip any name or link that leads out of it."""
    root = folder.resolve()
    links = {name: target for name, text in files.items() if (target := link_target(text))}
    for name, text in files.items():
        path = (root / name).resolve()
        if name in links or not path.is_relative_to(root):
            continue
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(unpack(text))
        if is_executable(text):
            path.chmod(0o755)
    # The links come last, so that nothing is written through one.
    for name, target in links.items():
        _write_link(root, name, target)


def _write_link(root: Path, name: str, target: str) -> None:
    path = root / name
    if not path.is_relative_to(root) or ".." in path.parts or not _stays_inside(name, target):
        return
    if any((root / parent).is_symlink() for parent in PurePosixPath(name).parents):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.symlink_to(target)


def _stays_inside(name: str, target: str) -> bool:
    """Tell whether a link first climbs no higher than the top, and from there only descends.

    If every link does so, no chain of them leads out.
    """
    path = PurePosixPath(target)
    climbs = path.parts.count("..")
    depth = len(PurePosixPath(name).parent.parts)
    return not path.is_absolute() and climbs <= depth and ".." not in path.parts[climbs:]


def read_files(
    folder: Path,
    given: Files | None = None,
    *,
    whole: bool = False,
    skip: Callable[[Path], bool] = lambda path: False,
) -> dict[str, str]:
    """Read a folder, and follow none of its links, since untrusted code made them.

    Caches and installed packages are left out, unless they are among the `given` files, and so are
    links that lead out. With `whole`, only what `skip` picks is left out, and what cannot be
    kept raises NotKept.
    """
    wanted = {part for name in given or () for part in PurePosixPath(name).parent.parts}
    files: dict[str, str] = {}
    room = _Room()
    waiting = [folder]
    while waiting:
        parent = waiting.pop()
        entries = [path for path in _entries(parent, whole, wanted) if not skip(path)]
        if not entries and parent != folder:
            name = _name(parent, folder) + "/"
            room.take(name, 0)
            files[name] = ""
        for path in entries:
            name = _name(path, folder)
            try:
                if stat.S_ISDIR(path.lstat().st_mode):
                    waiting.append(path)
                elif (text := _read_entry(path, folder, room)) is not None:
                    files[name] = text
                elif whole:
                    raise NotKept(f"{name} is no ordinary file, or is a link out of the folder")
            except OSError as error:
                if whole:
                    raise NotKept(f"{name} cannot be read ({error.strerror})") from None
    return dict(sorted(files.items()))


class _Room:
    """Counts files against the limits, with git's own counted apart."""

    def __init__(self) -> None:
        self._files: Counter[bool] = Counter()
        self._bytes: Counter[bool] = Counter()

    def take(self, name: str, size: int) -> None:
        is_git = git_folder_of(name) is not None
        self._files[is_git] += 1
        self._bytes[is_git] += size
        most_files = MOST_GIT_FILES if is_git else MOST_FILES
        if self._files[is_git] > most_files or self._bytes[is_git] > MOST_BYTES:
            raise TooLarge("git's own files" if is_git else "the files", most_files)


def check_size(files: Files) -> None:
    """Raise TooLarge unless a workspace has room for these files."""
    room = _Room()
    for name, text in files.items():
        room.take(name, len(unpack(text)))


def _entries(folder: Path, whole: bool, wanted: set[str]) -> list[Path]:
    """List what is to be kept of a folder."""
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        if whole:
            raise NotKept(f"{folder.name} cannot be read ({error.strerror})") from None
        return []
    if whole:
        return entries
    if folder.name in _BULKY and folder.name not in wanted:
        return []
    return [path for path in entries if path.name not in _LEFT_OUT or path.name in wanted]


def _read_entry(path: Path, folder: Path, room: _Room) -> str | None:
    """Return the text that stands for a file or a link, or None for what cannot be kept."""
    name = _name(path, folder)
    status = path.lstat()
    room.take(name, status.st_size)
    if stat.S_ISREG(status.st_mode):
        return with_mode(pack(path.read_bytes()), bool(status.st_mode & stat.S_IXUSR))
    if not stat.S_ISLNK(status.st_mode):
        return None
    target = _as_text(os.readlink(path))  # noqa: PTH115 (git compares the target as it is spelt)
    # The folder will stand elsewhere next time, so an absolute link into it becomes relative.
    for root in (folder, Path(SANDBOX_FOLDER)):
        if Path(target).is_relative_to(root):
            target = os.path.relpath(target, (root / name).parent)
    return _LINK + target if _stays_inside(name, target) else None


def _name(path: Path, folder: Path) -> str:
    return _as_text(path.relative_to(folder).as_posix())


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
