"""Find skills and suites in folders, and tell the two apart. Every command looks through here."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from skilleval.core.errors import InputError, Problem
from skilleval.core.text import listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.foreign import (
    TEST_FOLDERS,
    ForeignSuite,
    SuiteParts,
    foreign_suite,
    suites_among,
)
from skilleval.inputs.formats import is_named_as_a_suite
from skilleval.inputs.git import repository_of
from skilleval.inputs.plugin_manifest import MANIFEST
from skilleval.inputs.table_file import TABLE_SUFFIXES
from skilleval.inputs.text_file import read_text, text_if_readable
from skilleval.inputs.walk import walk

Kind = Literal["skill", "suite", "matrix"]

# This matches one of some keys near the top level of a YAML or JSON file.
_KEY = r"""^(?:[ \t]*[{,])?\s{0,4}["']?(?:%s)["']?\s*:"""
_SUITE_KEY = re.compile(_KEY % "cases|metrics|evals", re.MULTILINE)
_TARGETS_KEY = re.compile(_KEY % "targets?", re.MULTILINE)
_CASE_KEY_OR_EMPTY_LIST = re.compile(
    r"""\binput["']?\s*:|"(cases|evals|prompt|query|question|task)"\s*:|\A\s*\[\s*\]"""
)
_SKILLS_OR_EXTRACTORS_KEY = re.compile(r"\b(skills?|extractors)[\"']?\s*:")
_SKILL_KEY = re.compile(_KEY % "sections|instructions|executor", re.MULTILINE)


# Past any comments, the file opens with an item of a list, or as JSON does.
_LIST_OR_JSON = re.compile(r"(?:[ \t]*(?:#.*|---)?\n)*+\s*(?:-\s|[\[{])")

_FOREIGN_FOLDERS = (".git", "node_modules", "site-packages", "__pycache__")
# In a dot folder, other tools keep YAML that may look like ours. Only these hold any of ours.
_OUR_FOLDERS = ("skills", "suites", "evals")
# `convert` writes the files of the cases of NAME.yaml into a folder whose name has this ending.
FILES_FOLDER = "-files"
# `ablate` advises writing a trimmed copy of a skill into reports/, under a name with this ending.
_TRIMMED_COPY = re.compile(r"-trimmed(-\d+)?(\.ya?ml)?$")


def found_in(folder: Path) -> list[Path]:
    """Return the skills and suites in a tree. One that links lead to is listed under each path."""
    files = [file for file in walk(folder, _holds_nothing_of_ours) if not _is_trimmed_copy(file)]
    skill_folders = {file.parent for file in files if file.name == "SKILL.md"}
    foreign = suites_among(files)
    parts = SuiteParts(foreign)
    found = {suite.path for suite in foreign}
    for file in files:
        if file in found or not _is_skill_or_suite(file, folder, skill_folders):
            continue
        if not _is_part_of(foreign, parts, file):
            found.add(file)
    return sorted(found)


def plugins_in(folder: Path) -> list[Path]:
    """Return the folders of the plugins in a tree, other than those among test files."""
    files = walk(folder, lambda each: _holds_nothing_of_ours(each) or each.name in TEST_FOLDERS)
    return [file.parent.parent for file in files if file.match(MANIFEST)]


def _is_part_of(suites: Sequence[ForeignSuite], parts: SuiteParts, file: Path) -> bool:
    """Tell whether what looks like a skill or a suite is a task or a fixture of another suite."""
    if file.name == "SKILL.md":
        tested = (subject for suite in suites for subject in suite.subjects)
        return parts.holds(file) and file.resolve() not in map(Path.resolve, tested)
    if not parts.holds(file) and not parts.names(file):
        return False
    if "fixtures" in file.parts[:-1]:
        return True
    # Our own suites and published evals may lie beside those of another tool.
    return file.name != "evals.json" and not _has_our_keys(file)


def _has_our_keys(file: Path) -> bool:
    text = text_if_readable(file)
    return all(re.search(rf"^{key}\s*:", text, re.MULTILINE) for key in ("name", "cases"))


def _is_skill_or_suite(file: Path, top: Path, skill_folders: set[Path]) -> bool:
    if is_named_as_a_suite(file):
        return True
    if file.name == "SKILL.md":
        # A skill within another's evals is a file of one of its cases.
        owners = {folder.parent for folder in file.parents if folder.name == "evals"}
        return skill_folders.isdisjoint(owners)
    if file.suffix not in (".yaml", ".yml") or _belongs_to_another_tool(file, top):
        return False
    if skill_folders.isdisjoint(file.parents):
        return kind_of(file) == "skill" or holds_cases(file, "cases|evals|tests|metrics")
    # Within a skill's folder, most YAML files are that skill's own.
    return holds_cases(file)


def holds_cases(path: Path, keys: str = "cases|evals|tests") -> bool:
    """Tell whether a file that nobody named is a suite: a list of cases, or has one of `keys`.

    Other tools' YAML may have a key such as `input` or `metrics` somewhere within it.
    """
    if kind_of(path) != "suite":
        return False
    try:
        text = read_text(Findings(path))
    except InputError:
        return True
    has_key = re.search(rf"""^["']?(?:{keys})["']?\s*:""", text, re.MULTILINE)
    return bool(has_key or _LIST_OR_JSON.match(text))


def _holds_nothing_of_ours(folder: Path) -> bool:
    """Tell whether a folder holds installed packages or cases' files, or is a second checkout."""
    if folder.name in _FOREIGN_FOLDERS or _holds_files_of_cases(folder):
        return True
    if _is_trimmed_copy(folder):
        return True
    return folder.parent.name in ("worktrees", ".worktrees") and (folder / ".git").exists()


def _is_trimmed_copy(path: Path) -> bool:
    """Tell whether this is a proposal that `ablate` wrote, and so none of the user's skills."""
    return path.parent.name == "reports" and _TRIMMED_COPY.search(path.name) is not None


def _holds_files_of_cases(folder: Path) -> bool:
    if not folder.name.endswith(FILES_FOLDER) or (folder / "SKILL.md").exists():
        return False
    name = folder.name.removesuffix(FILES_FOLDER)
    return any(_has_our_keys(folder.parent / f"{name}{suffix}") for suffix in (".yaml", ".yml"))


def _belongs_to_another_tool(file: Path, top: Path) -> bool:
    parts = file.relative_to(top).parts
    if file.name.startswith("."):
        return True
    is_hidden = any(part.startswith(".") for part in parts)
    return is_hidden and not any(part.lstrip(".") in _OUR_FOLDERS for part in parts)


def distinct(files: Iterable[Path]) -> list[Path]:
    """Keep one path for each real file: its own, if that is among them."""
    kept: dict[Path, Path] = {}
    for file in files:
        real = file.resolve()
        if real not in kept or file.absolute() == real:
            kept[real] = file
    return list(kept.values())


def files_in(path: Path) -> list[Path]:
    """Return the file that `path` is, or the skills and suites under it. There must be one."""
    if not path.exists():
        read_text(Findings(path))  # This raises, and suggests the nearest name.
    found = found_in(path) if path.is_dir() else [path]
    if not found:
        raise InputError(Problem("This folder holds no skill or suite.", path=str(path)))
    return found


def suite_in(path: Path) -> Path:
    """Return the suite that a path names: itself, or the only one in a folder that is no suite."""
    if not path.is_dir() or foreign_suite(path):
        return path
    # The folder of one case shows the whole suite above it, and stands only for itself.
    within = [file for file in distinct(found_in(path)) if _is_within(file, path)]
    suites = [file for file in within if kind_of(file) == "suite"]
    if len(suites) > 1:
        message = f"This folder holds {len(suites)} suites: {listing(list(map(str, suites)))}."
        raise InputError(Problem(message, "Name one of them.", str(path)))
    return suites[0] if suites else path


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def kind_of(path: Path) -> Kind | None:
    """Tell a file's kind by its look, since a file with a syntax error has a kind too."""
    if path.name == "SKILL.md":
        return "skill"
    if is_named_as_a_suite(path) or foreign_suite(path):
        return "suite"
    if path.suffix.lower() in TABLE_SUFFIXES or path.parent.name == "evals":
        return "suite"
    if path.suffix.lower() == ".md":
        return "skill"
    try:
        text = read_text(Findings(path))
    except InputError:
        return None
    indent, kind = _outermost_key(text)
    # A key of a skill or a suite at the very top rules out a matrix.
    if indent != 0 and _TARGETS_KEY.search(text) and _SKILLS_OR_EXTRACTORS_KEY.search(text):
        return "matrix"
    if kind:
        return kind
    if _CASE_KEY_OR_EMPTY_LIST.search(text):
        return "suite"
    return None


def _outermost_key(text: str) -> tuple[int | None, Kind | None]:
    """Return the indent and kind of the least indented key that marks a skill or a suite.

    The others do not count, since a skill may have a section named "cases".
    """
    patterns: dict[Kind, re.Pattern[str]] = {"suite": _SUITE_KEY, "skill": _SKILL_KEY}
    keys = []
    for kind, pattern in patterns.items():
        for found in pattern.finditer(text):
            indent = len(found[0]) - len(found[0].lstrip(" "))
            keys.append((indent, kind))
    return min(keys) if keys else (None, None)


def skill_file(path: Path) -> Path:
    """Return the SKILL.md that a folder stands for. A folder of cases stands for itself."""
    return path / "SKILL.md" if path.is_dir() and not foreign_suite(path) else path


def as_named(skill: Path) -> Path:
    """Return the path by which a user names a skill. For a SKILL.md, that is its folder."""
    return skill.parent if skill.name == "SKILL.md" else skill


def published_evals_of(skill: Path) -> Path | None:
    """Return the evals.json of a SKILL.md folder: that within it, or else evals/NAME above it."""
    file = skill_file(skill)
    if file.name != "SKILL.md":
        return None
    home = file.parent
    places = [home / "evals" / "evals.json", home / "evals.json"]
    names = names_of_skill(file)
    for folder in folders_above(home):
        places += [folder / "evals" / name / "evals.json" for name in names]
    return next((place for place in places if place.is_file()), None)


def names_of_skill(file: Path) -> list[str]:
    """Return the names by which a skill finds its suite: its file's, or its folder's."""
    if file.name != "SKILL.md":
        return [file.stem]
    names = [file.absolute().parent.name, file.resolve().parent.name]
    return list(dict.fromkeys(name for name in names if name != ".."))


def folders_above(home: Path) -> list[Path]:
    """Return the folders up to the top of the repository, or outside one, the two nearest."""
    above = list(home.absolute().parents)
    top = repository_of(home.absolute().parent)
    if (home / ".git").exists():
        return []
    if top is None:
        # A download has no .git, but plugins/PLUGIN/skills/SKILL still shows where its top is.
        above = above[:4] if home.absolute().match("plugins/*/skills/*") else above[:2]
    else:
        above = [folder for folder in above if folder.resolve().is_relative_to(top)]
    return [near_cwd(folder) for folder in above]


def near_cwd(path: Path) -> Path:
    """Shorten an absolute path within the working folder, as a user would type it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def is_pack(path: Path) -> bool:
    """Tell whether `path` is a folder of skills or suites, and not one skill or suite."""
    return path.is_dir() and not skill_file(path).exists()
