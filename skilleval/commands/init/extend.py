"""Add drafted cases to a published evals file, in the shape of those that it has."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Skill
from skilleval.inputs.findings import Findings
from skilleval.inputs.in_place.saved_text import CannotEdit, SavedText
from skilleval.inputs.in_place.trees import CaseTree
from skilleval.inputs.lint import SHARES
from skilleval.inputs.published_shapes import ASSERTIONS, EXPECTED, LISTS, PROMPTS, entries_of
from skilleval.inputs.text_file import read_text

_BLANK_CASES = 10


class DraftedCase(Struct, frozen=True):
    stratum: str
    prompt: str
    assertions: list[str]
    tags: tuple[str, ...] = ()
    group: str | None = None


def blank_evals(skill: Skill) -> str:
    """Return an evals file with the advised mix of cases, none of which is filled in."""
    entries: list[dict[str, Any]] = []
    for stratum, share in SHARES.items():
        for _ in range(round(share * _BLANK_CASES)):
            entry = {"id": len(entries) + 1, "stratum": stratum, "prompt": "", "assertions": []}
            entries.append(entry)
    tree = {"skill_name": skill.name, "evals": entries}
    return json.dumps(tree, indent=2, ensure_ascii=False) + "\n"


def extended(evals: Path, skill: Skill, drafts: list[DraftedCase]) -> bytes:
    """Return the file's content with the drafts added. The old entries stay as they are."""
    source = read_text(Findings(evals)) if evals.exists() else ""
    if source == blank_evals(skill):
        source = ""
    tree = _parse(source, skill)
    entries = entries_of(tree)
    if entries is None or not all(isinstance(entry, dict) for entry in entries):
        message = "--extend needs a file in the format of evals.json."
        raise InputError(Problem(message, "Leave it out.", str(evals)))
    if isinstance(tree, dict) and not any(tree.get(key) is entries for key in LISTS):
        # One case alone becomes a list, which keeps its name for the skill.
        if "skill_name" in tree:
            tree = {"skill_name": tree["skill_name"], "evals": entries}
        else:
            tree = entries

    # This has every key of the old entries, with the last value that each had.
    example: dict[str, Any] = {key: value for entry in entries for key, value in entry.items()}
    example = example or {"id": 0, "prompt": "", "assertions": []}
    prompt_key = _first_key(example, PROMPTS)
    if prompt_key is None:
        message = "--extend needs cases with a prompt."
        raise InputError(Problem(message, "Leave it out.", str(evals)))
    numbers = _free_numbers({str(entry.get("id")) for entry in entries})
    added = [_entry(draft, next(numbers), prompt_key, example, skill) for draft in drafts]
    if entries:
        # A file that is one case alone is written anew below, as a list.
        with suppress(CannotEdit):
            saved = SavedText.of(evals.read_bytes(), evals)
            return CaseTree(saved, "json").followed_by(added).saved.data
    entries += added
    indent = re.search(r"\n([ \t]+)", source)
    text = json.dumps(tree, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    # Half a surrogate pair in the old entries goes back as the escape that it was.
    return text.encode(errors="backslashreplace")


def _parse(source: str, skill: Skill) -> Any:
    tree = json.loads(source, strict=False) if source.strip() else None
    if tree or tree == []:
        return tree
    return {"skill_name": skill.name, "evals": []}


def _first_key(entry: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key in entry), None)


def _free_numbers(ids: set[str]) -> Iterator[int]:
    highest = max((int(name) for name in ids if name.isdecimal()), default=0)
    return (number for number in count(highest + 1) if f"drafted-{number}" not in ids)


def _entry(
    draft: DraftedCase, number: int, prompt_key: str, example: dict[str, Any], skill: Skill
) -> dict[str, Any]:
    is_relevant = draft.stratum != "irrelevant"
    entry: dict[str, Any] = {}
    if "id" in example:
        entry["id"] = number if isinstance(example["id"], int) else f"drafted-{number}"
    entry[prompt_key] = draft.prompt
    if "expected_skill" in example:
        entry["expected_skill"] = skill.name if is_relevant else None
    entry |= _checks_like(example, draft.assertions)
    if draft.tags:
        entry["tags"] = list(draft.tags)
    if draft.group:
        entry["group"] = draft.group
    return entry | {"should_trigger": is_relevant, "stratum": draft.stratum, "drafted": True}


def _checks_like(example: dict[str, Any], assertions: list[str]) -> dict[str, Any]:
    """Return the assertions under the key, and in the form, that the old entries use."""
    key = _first_key(example, ASSERTIONS)
    if key == "assert":
        return {key: [{"type": "llm-rubric", "value": text} for text in assertions]}
    if key and any(isinstance(each, dict) for each in example[key] or ()):
        return {key: [{"text": text} for text in assertions]}
    if key:
        return {key: assertions}
    if expected_key := _first_key(example, EXPECTED):
        return {expected_key: " ".join(assertions)}
    return {"assertions": assertions}
