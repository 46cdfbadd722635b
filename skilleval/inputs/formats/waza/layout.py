"""Know waza's suites among other files, and find the skill that each is about."""

import os
import re
from contextlib import suppress
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.formats.waza.values import Keys
from skilleval.inputs.text_file import text_if_readable
from skilleval.inputs.yaml_file import parse_yaml

# Other tools also have an eval.yaml, so its name alone shows nothing.
FILE_NAMES: tuple[str, ...] = ()
TRIGGER_TESTS = "trigger_tests.yaml"
_YAML = (".yaml", ".yml")
_KEY = re.compile(r"""^["']?(\w+)["']?[ \t]*:""", re.MULTILINE)
# A broken file must still find its skill, so this key is not left to the parser.
_SKILL = re.compile(r"""^["']?skill["']?[ \t]*:[ \t]*["']?([\w.-]+)""", re.MULTILINE)
_SKILL_FOLDERS = ("skills", ".github/skills", ".agents/skills", ".claude/skills", ".")
# Outside a repository, a skill is looked for in so many folders above its suite.
_HIGHEST = 4


def claims(file: SuiteFile) -> bool:
    return file.path.suffix in _YAML and _is_waza_s(file.text)


def _is_waza_s(text: str) -> bool:
    keys = set(_KEY.findall(text))
    if keys & {"cases", "evals", "scenarios", "stimuli"}:
        return False
    if keys & {"should_trigger_prompts", "should_not_trigger_prompts"}:
        return True
    if not keys & {"tasks", "tasks_from"}:
        return False
    if "trials_per_task" in text or "graders" in keys:
        return True
    # Published evals may also have a `skill` and `tasks`, but neither task files nor these keys.
    has_task_files = re.search(r"""tasks_from|\*\.ya?ml|^ *- \S+\.ya?ml""", text, re.MULTILINE)
    has_own_keys = re.search(r"^[\s-]{1,80}(inputs|validators|graders):", text, re.MULTILINE)
    return "skill" in keys and bool(has_task_files or has_own_keys)


def suite_marked_by(file: Path) -> Path | None:
    if file.suffix not in _YAML:
        return None
    usual = file.with_name("eval.yaml")
    if file.name == TRIGGER_TESTS and _is_waza_s(text_if_readable(usual)):
        return None  # It is read with that file.
    is_likely = "eval" in file.stem or file.name == TRIGGER_TESTS or usual.is_file()
    return file if is_likely and _is_waza_s(text_if_readable(file)) else None


def subjects_of(suite: Path) -> list[Path]:
    """Return the skill that the suite names, or else the one in whose folder it lies."""
    named = _SKILL.search(text_if_readable(suite))
    home = suite.parent
    folders = _up_to_the_top(home)
    owners = [folder for folder in folders[:3] if (folder / "SKILL.md").is_file()]
    candidates = []
    if named:
        name = named[1]
        candidates += [folder for folder in owners if _is_named(folder, name)]
        for listed in _keys_of(suite).part("config").texts("skill_directories"):
            folder = Path(os.path.normpath(home / listed))
            if folder.absolute().is_relative_to(folders[-1].absolute()):
                candidates += [folder / name, *([folder] if _is_named(folder, name) else [])]
        for folder in folders:
            chosen = _keys_of(folder / ".waza.yaml").part("paths").text("skills")
            candidates += [folder / each / name for each in (chosen, *_SKILL_FOLDERS) if each]
    top = folders[-1].resolve()
    for folder in [*candidates, *owners]:
        with suppress(OSError, ValueError):
            if (folder / "SKILL.md").is_file() and folder.resolve().is_relative_to(top):
                return [Path(os.path.normpath(folder / "SKILL.md"))]
    return _only_one_named(named[1], folders[-1]) if named else []


def _up_to_the_top(home: Path) -> list[Path]:
    """Return a folder and those above it, up to the top of its repository."""
    folders = []
    for depth in range(len(home.absolute().parts)):
        folders.append(Path(os.path.normpath(home.joinpath(*[".."] * depth))))
        if _is_a_top(folders[-1]):
            return folders
    return folders[: _HIGHEST + 1]


def _is_a_top(folder: Path) -> bool:
    return (folder / ".git").exists()


def _is_named(folder: Path, name: str) -> bool:
    pattern = rf"""^name:[ \t]*["']?{re.escape(name)}["']?[ \t]*$"""
    text = text_if_readable(folder / "SKILL.md")
    return folder.resolve().name == name or bool(re.search(pattern, text, re.MULTILINE))


def _keys_of(file: Path) -> Keys:
    """Return what can be read of a file. Its faults are reported when the suite is loaded."""
    findings = Findings(file)
    with suppress(InputError):
        return Keys(parse_yaml(text_if_readable(file), findings), findings)
    return Keys(None, findings)


def _only_one_named(name: str, top: Path) -> list[Path]:
    """Look in a repository's other `skills` folders. Two of one name say nothing."""
    if not _is_a_top(top):
        return []
    folders = [f"{'*/' * depth}skills" for depth in range(4)]
    patterns = [f"{folder}/{group}{name}/SKILL.md" for folder in folders for group in ("", "*/")]
    found = {file.resolve(): file for pattern in patterns for file in top.glob(pattern)}
    return list(found.values()) if len(found) == 1 else []
