"""Read a folder that a case names under `files`."""

from pathlib import Path, PurePosixPath

from skilleval.core.contents import NotKept, read_files
from skilleval.core.files import real_path
from skilleval.core.text import listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.git import is_ignored, repository_of, run_git
from skilleval.inputs.setup import SCRIPT_SUFFIXES

# A folder's name with this ending stands for its contents, as it does for `cp`.
CONTENTS = "/."
# A system or a tool leaves these behind, and they would make the suite differ between machines.
_LITTER = {".DS_Store", "__pycache__", ".pytest_cache"}


def read_folder(name: str, folder: Path, findings: Findings, line: int | None) -> dict[str, str]:
    """Return what a folder holds, byte for byte, by the paths at which the model finds it."""
    spelt = name.replace("\\", "/")
    top = PurePosixPath(spelt)
    if top.is_absolute() or ".." in top.parts:
        message = f"The path of the folder '{name}' is absolute, or has `..` in it."
        findings.error(line, message, "Write it as the model should see it, such as `project/`.")
        return {}
    if _holds_the_suite(folder, findings):
        message = f"The folder '{name}' holds the suite itself, so the model would see the answers."
        findings.error(line, message, "Put the case's files in a folder of their own.")
        return {}
    left_out = _LeftOut(folder)
    try:
        files = read_files(folder, whole=True, skip=left_out.has)
    except NotKept as error:
        message = f"The folder '{name}' cannot be given to a case: {error}."
        findings.error(line, message, "Take out what the case does not need.")
        return {}
    if left_out.ignored:
        names = listing(sorted(left_out.ignored))
        message = f"The folder '{name}' is given without what git ignores in it: {names}."
        fix = "If the case needs a file, commit it with `git add --force`."
        findings.warn(line, message, fix, kind="ignored_files")
    if spelt.endswith(CONTENTS):
        return files
    return {f"{top}/{path}": text for path, text in files.items()} or {f"{top}/": ""}


def _holds_the_suite(folder: Path, findings: Findings) -> bool:
    parts = [path for path in findings.opened if path.suffix not in SCRIPT_SUFFIXES]
    return any(real_path(path).is_relative_to(folder) for path in (findings.path, *parts))


class _LeftOut:
    """Tells litter and what git ignores, which another machine lacks and which may be secret."""

    def __init__(self, folder: Path) -> None:
        self.ignored: list[str] = []
        self._folder = folder
        self._ignored_paths = _ignored_in(folder)

    def has(self, path: Path) -> bool:
        if path.name in _LITTER:
            return True
        # In a gate's copy of the old version, an ignored file is a link to the work tree's.
        leads_out = path.is_symlink() and not real_path(path).is_relative_to(self._folder)
        if path in self._ignored_paths or (leads_out and is_ignored(path)):
            self.ignored.append(path.relative_to(self._folder).as_posix())
            return True
        return False


def _ignored_in(folder: Path) -> set[Path]:
    """List what git ignores, unless the folder is a repository itself, or is ignored as a whole."""
    top = repository_of(folder)
    if top is None or top == folder or is_ignored(folder):
        return set()
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
    listed = run_git(top, "--literal-pathspecs", "ls-files", *options, "--", str(folder))
    return {top / name for name in listed.stdout.split("\0") if name}
