"""Tell where a configuration of promptfoo lies, and which of its paths lead to a skill."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.files import is_file, real_path
from skilleval.inputs.published_shapes import home_of
from skilleval.inputs.references import FILE
from skilleval.inputs.text_file import text_if_readable
from skilleval.inputs.walk import walk

TEST_FOLDERS = ("evals", "eval", "evaluations", "tests", "test", "promptfoo", "benchmarks")
# An agent finds skills in these folders of its working folder.
_SKILL_FOLDERS = ("skills", ".claude/skills", ".agents/skills", ".codex/skills", ".github/skills")
_LONGEST_PATH = 300


def is_named_as_a_config(path: Path) -> bool:
    return bool(re.fullmatch(r"promptfooconfig([.-].+)?\.(ya?ml|json)", path.name))


def project_of(config: Path) -> Path:
    """Return the folder that its files must lie within: the one that holds its folder of tests."""
    folder = config.absolute().parent
    found = home_of(config)
    for each in [folder, *folder.parents][:3]:
        if (each / ".git").exists():
            break
        is_a_project = each.parent not in (Path.home(), Path(each.anchor))
        if each.name in TEST_FOLDERS and is_a_project:
            found = each.parent
    return found


def skills_in(folder: Path) -> list[Path]:
    """Return each SKILL.md that an agent would find if it worked in this folder."""
    with suppress(OSError, ValueError):
        found = [file for name in _SKILL_FOLDERS for file in (folder / name).glob("*/SKILL.md")]
        return sorted({real_path(file) for file in found})
    return []


def names_a_skill(value: Any) -> bool:
    """Tell whether a value is the path of a SKILL.md, with or without file://."""
    if not isinstance(value, str) or len(value) > _LONGEST_PATH or "\0" in value:
        return False
    is_a_path = value.startswith(FILE) or len(value.split()) == 1
    return is_a_path and bool(re.search(r"(^|[/\\])SKILL\.md$", value, re.IGNORECASE))


class SkillPaths:
    """Finds the SKILL.md that a path of one configuration stands for."""

    def __init__(self, config: Path) -> None:
        self._folder = config.absolute().parent
        self._project = project_of(config)
        self._all: list[Path] | None = None

    def all(self) -> list[Path]:
        if self._all is None:
            files = walk(self._project, lambda folder: folder.name in (".git", "node_modules"))
            self._all = [real_path(file) for file in files if file.name == "SKILL.md"]
        return self._all

    def find(self, reference: str) -> Path | None:
        """Return the file. A path that starts from an unknown folder is found by its end."""
        name = reference.removeprefix(FILE).replace("\\", "/")
        if is_file(self._folder / name):
            return (self._folder / name).resolve()
        end = re.sub(r"^(.*\}\})?(\.{0,2}/)*", "", name)
        found = {file for file in self.all() if file.as_posix().endswith(f"/{end}")}
        return found.pop() if len(found) == 1 else None

    def named(self, name: str) -> list[Path]:
        """Return the skill of this name. A plugin's name and a colon may precede it."""
        found = {file for file in self.all() if file.parent.name == name.rpartition(":")[2]}
        return list(found) if len(found) == 1 else []


def is_part_of(skill: Path, file: Path) -> bool:
    """Tell whether a file is among a skill's references, and not among its tests or its inputs."""
    if not real_path(file).is_relative_to(skill.parent):
        return False
    first, *rest = real_path(file).relative_to(skill.parent).parts or ("",)
    if first in (*TEST_FOLDERS, "fixtures"):
        return False
    if rest and first in ("references", "reference"):
        return True
    return "/".join([first, *rest]) in text_if_readable(skill)
