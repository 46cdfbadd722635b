"""Find a suite's project, and the skills in it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.text_file import text_if_readable

VALLY_SETTINGS = ".vally.yaml"
# These are names such as eval.yaml, eval.vally.yaml and routing-eval.yaml.
_SUITE_NAME = re.compile(r"(.*[._-])?eval([._-].*)?\.ya?ml")
_TEST_FOLDERS = ("tests", "evals")
# A project keeps a skill in one of these places, the likeliest first.
_SKILL_FOLDERS = ("skills", "plugins/*/skills", ".*/skills", "*/skills", "src/*/skills", ".")


def is_suite(path: Path, key: str = "(scenarios|stimuli)") -> bool:
    """Tell a suite by its name and by a key at its top, even if the rest of it is broken."""
    if not _SUITE_NAME.fullmatch(path.name):
        return False
    return bool(re.search(rf"^[\"']?{key}[\"']? *:", text_if_readable(path), re.MULTILINE))


def project_of(suite: Path) -> Path:
    """Return the folder that a suite's files must lie within."""
    folders = suite.resolve().parents
    for folder in folders:
        if (folder / VALLY_SETTINGS).is_file() or (folder / ".git").exists():
            return folder
    # A download, or a gate's copy of the old version, has no .git.
    for folder in folders[:4]:
        if folder.name in _TEST_FOLDERS:
            return folder.parent
    return folders[0]


def skill_around(suite: Path) -> Path | None:
    """Return the SKILL.md of the folder in which the suite lies, or whose tests it is among."""
    folders = suite.absolute().parents
    candidates = [folders[0], *(each.parent for each in folders[:3] if each.name in _TEST_FOLDERS)]
    return _first_skill(candidates)


def skill_called(name: str, suite: Path) -> Path | None:
    """Return the SKILL.md in a folder of this name, beside the suite's tests or in its project."""
    if not re.fullmatch(r"\w[\w.-]{0,200}", name):
        return None
    folders = suite.absolute().parents
    roots = [each.parent for each in folders[:4] if each.name in _TEST_FOLDERS]
    group = folders[0].parent.name
    for root in dict.fromkeys([*roots, project_of(suite)]):
        # tests/PLUGIN/SKILL belongs to plugins/PLUGIN/skills/SKILL, whatever other plugins have.
        if own := _first_skill([root / "plugins" / group / "skills" / name]):
            return own
        for pattern in _SKILL_FOLDERS:
            found = sorted(root.glob(f"{pattern}/{name}/SKILL.md"))
            if found:
                # Of two skills with one name, neither can be taken for the one that is meant.
                return found[0] if len(set(map(text_if_readable, found))) == 1 else None
    return None


def names_of(skill: Path) -> list[str]:
    """Return the name in a SKILL.md, and that of its folder."""
    names = [skill.resolve().parent.name]
    keys, _ = read_front_matter(text_if_readable(skill), Findings(skill))
    if isinstance(keys.get("name"), str):
        names.insert(0, str(keys["name"]))
    return list(dict.fromkeys(names))


def _first_skill(folders: Iterable[Path]) -> Path | None:
    return next((each / "SKILL.md" for each in folders if (each / "SKILL.md").is_file()), None)


def exists(path: Path) -> bool:
    """Tell whether a path leads to something. A name that no system allows does not."""
    with suppress(OSError, ValueError):
        return path.exists()
    return False
