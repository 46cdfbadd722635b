"""Find the cases in a published evals file, and the skill that they were written for."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.text_file import read_text

# Each of these lists the keys that published files use for one thing, the likeliest first.
LISTS = ("evals", "cases", "tests")
PROMPTS = ("prompt", "question", "task", "query")
EXPECTED = ("expected_output", "ground_truth")
ASSERTIONS = ("assertions", "expectations", "expected_behavior", "assert")
SKILL_NAMES = ("skill_name", "skill")


def entries_of(tree: Any) -> list[Any] | None:
    """Return the list of cases, if the tree is in a published shape and not in ours."""
    if isinstance(tree, list):
        return tree
    if not isinstance(tree, dict):
        return None
    for key in LISTS:
        entries = tree.get(key)
        if isinstance(entries, list):
            if key == "cases" and _is_our_format(tree):
                return None
            return entries
    if isinstance(tree.get("tests"), str) and "cases" not in tree:
        return [tree["tests"]]
    if _has_prompt(tree):
        return [tree]
    return None


def _is_our_format(tree: dict[str, Any]) -> bool:
    """Tell whether a file with a list of `cases` is ours. Published files use that key too."""
    if "name" not in tree:
        return False
    return "metrics" in tree or not any(_has_prompt(entry) for entry in tree["cases"])


def _has_prompt(entry: Any) -> bool:
    return isinstance(entry, dict) and any(key in entry for key in PROMPTS)


def home_of(path: Path) -> Path:
    """Return the folder that its file paths start from: the skill's, for a file in evals/."""
    folder = path.parent if path.parent.name else path.absolute().parent
    return folder.parent if folder.name == "evals" else folder


def names_of(tree: Any, findings: Findings) -> list[str]:
    """Return what the file may call its own skill. The first is the skill's real name."""
    names = [real_name_of(findings)]
    if isinstance(tree, dict):
        names += [tree.get(key) for key in SKILL_NAMES]
    names.append(home_of(findings.path).resolve().name)
    return [as_text(name) for name in names if name] or ["evals"]


def real_name_of(findings: Findings) -> Any:
    """Return the name in the SKILL.md that the file belongs to, or None."""
    home = home_of(findings.path)
    places = [home]
    if home.absolute().parent.name == "evals":
        places.append(home.absolute().parent.parent / "skills" / home.name)
    for folder in places:
        with suppress(InputError):
            beside = Findings(folder / "SKILL.md")
            keys, _ = read_front_matter(read_text(beside), beside)
            return keys.get("name")
    return None
