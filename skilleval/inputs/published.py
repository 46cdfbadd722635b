"""evals.json and its kin, in the shapes that people publish, turned into our own cases."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.text import count, listing
from skilleval.core.values import as_text, digest
from skilleval.inputs.assertions import negated
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.limits import MAX_CASES
from skilleval.inputs.promptfoo import FILE, CannotRun, Promptfoo, Rendered, as_list
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Seq, line_of, typed
from skilleval.inputs.unused import CONVERSATION, Row, UnusedKeys, is_empty, loss_from

LISTS = ("evals", "cases", "tests")
PROMPTS = ("prompt", "question", "task", "query")
EXPECTED = ("expected_output", "ground_truth")
ASSERTIONS = ("assertions", "expectations", "expected_behavior", "assert")
_FORBIDDEN = ("forbidden_behaviors", "forbidden_behavior", "must_not")
_SAME = (
    "files",
    "should_trigger",
    "expected_skill",
    "stratum",
    "tags",
    "group",
    "critical",
    "drafted",
)
_NAMES = ("skill_name", "skill")
_CASE_KEYS = ("id", *PROMPTS, *EXPECTED, *ASSERTIONS, *_FORBIDDEN, *_SAME, "vars", "options")
_FILE_KEYS = (*_NAMES, "prompts", "defaultTest")


def entries_of(tree: Any) -> list[Any] | None:
    """The list of cases, if the tree is in a published shape and not in ours."""
    if not isinstance(tree, dict):
        return tree if isinstance(tree, list) else None
    for key in LISTS:
        if isinstance(entries := tree.get(key), list):
            theirs = any(isinstance(each, dict) and each.keys() & set(PROMPTS) for each in entries)
            ours = "name" in tree and (not theirs or "metrics" in tree)
            return None if key == "cases" and ours else entries
    if isinstance(tree.get("tests"), str) and "cases" not in tree:
        return [tree["tests"]]
    return [tree] if tree.keys() & set(PROMPTS) else None


def home_of(path: Path) -> Path:
    """The folder that its file paths start from: the skill's, for a file directly in evals/."""
    folder = path.parent if path.parent.name else path.absolute().parent
    return folder.parent if folder.name == "evals" else folder


def names_of(tree: Any, findings: Findings) -> list[str]:
    """What the file may call its own skill. The first is the skill's real name."""
    names = [_real_name(findings)]
    if isinstance(tree, dict):
        names += [tree.get(key) for key in _NAMES]
    names.append(home_of(findings.path).resolve().name)
    return [as_text(name) for name in names if name] or ["evals"]


def _real_name(findings: Findings) -> Any:
    """The name in the SKILL.md that the file belongs to, or None."""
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


class PublishedReader:
    """Every key that it does not turn into a part of a case goes to `unused`."""

    def __init__(
        self, tree: Any, entries: list[Any], findings: Findings, unused: UnusedKeys
    ) -> None:
        self.names = names_of(tree, findings)
        # For each reason, the cases that cannot be run.
        self.skipped: dict[str, list[str]] = {}
        self._entries = entries
        self._findings = findings
        self._unused = unused
        self._is_one_case = entries == [tree]
        self._config: dict[str, Any] = {}
        if isinstance(tree, dict) and not self._is_one_case:
            lists = [key for key in LISTS if tree.get(key) is entries] or ["tests"]
            self._config = typed({key: tree[key] for key in tree if key != lists[0]})
        self._refers_to_files = isinstance(tree, dict) and "tests" in tree
        self._promptfoo = Promptfoo(self._config, findings, home_of(findings.path), unused)
        self._expected_skills = [
            typed(entry.get("expected_skill")) for entry in entries if isinstance(entry, dict)
        ]
        self._expects_own_skill = any(name in self.names for name in self._expected_skills)
        # A loose list of queries belongs to no skill, so it cannot tell its own from another.
        self._has_owner = self._expects_own_skill or bool(_real_name(findings))

    def rows(self, text: str) -> Seq:
        """`text` is the file's, in which the lines of the cases are looked up."""
        losses = self._leave_out(self._config, _FILE_KEYS, "the file", None)
        rows = Seq(1)
        for entry, line in self._tests(text):
            for row in self._rows_of(entry, line):
                if isinstance(row, Row):
                    row.unchecked += losses
                rows.lines[len(rows)] = line
                rows.append(row)
            if len(rows) > MAX_CASES:
                break
        self._promptfoo.name_unused()
        self._warn_of_other_skills()
        if self.skipped:
            total = count(sum(map(len, self.skipped.values())), "case")
            message = f"Skipped {total} that cannot be run as written: {self.why_skipped()}."
            self._findings.warn(None, message, kind="skipped_cases")
        return rows

    def why_skipped(self) -> str:
        return "; ".join(f"{listing(ids)} ({why})" for why, ids in self.skipped.items())

    def _tests(self, text: str) -> list[tuple[Any, int]]:
        """The entries with their lines, and those of other files in place of the references."""
        tests = []
        for entry, line in zip(self._entries, _lines(self._entries, text), strict=True):
            if not isinstance(entry, str) or not (self._refers_to_files or entry.startswith(FILE)):
                tests.append((typed(entry), line))
                continue
            try:
                tests += [(test, line) for test in self._promptfoo.tests_in(entry)]
            except CannotRun as reason:
                self._findings.error(line, f"These tests cannot be read: {reason}.", "Inline them.")
        return tests

    def _rows_of(self, entry: Any, line: int) -> list[Any]:
        if not isinstance(entry, dict):
            return [entry]  # The case reader says what is wrong with it.
        try:
            return list(self._cases_of(dict(entry), line))
        except CannotRun as reason:
            given = entry.get("id", entry.get("name"))
            name = f"the one on line {line}" if given is None else as_text(given)
            self.skipped.setdefault(str(reason), []).append(name)
            if entry.get("critical"):
                # Skipping it would let a gate pass without it.
                message = f"A critical case cannot be run: {reason}."
                self._findings.error(line, message, "Rewrite it, or remove its `critical`.")
            return []

    def _cases_of(self, entry: dict[str, Any], line: int) -> list[Row]:
        """Each key is taken out of `entry` as it is used."""
        for key in CONVERSATION:
            if not is_empty(entry.get(key)):
                raise CannotRun(f"`{key}` makes it a conversation")
        _, prompt = _take(entry, (*PROMPTS, "input"))
        reference_key, reference = _take(entry, EXPECTED)
        given_id = entry.pop("id", None)
        assertions = _take_lists(entry, ASSERTIONS)
        forbidden = [negated(each) for each in _take_lists(entry, _FORBIDDEN)]
        shared = self._shared_keys(entry)
        variants = self._promptfoo.render(entry, prompt, assertions)

        used = {"vars", "options"}
        if given_id is None and entry.get("name"):
            given_id = entry["name"]
            used.add("name")
        if self._is_one_case:
            used.update(_NAMES)
        if entry.get("expected_script") == "None":
            used.add("expected_script")  # Python's null, written out as text.
        rest = {key: value for key, value in entry.items() if key not in used}
        losses = self._leave_out(rest, (), "cases", line)
        losses += self._promptfoo.leave_out_defaults()

        rows = []
        for number, variant in enumerate(variants, 1):
            row = Row(line)
            row["input"] = variant.input
            row["id"] = given_id
            if given_id is None:
                row["id"] = digest(variant.input, entry.get("description"))[:8]
            if len(variants) > 1:
                row["id"] = f"{as_text(row['id'])}-{number}"
            row["expected"] = reference
            row["assertions"] = [*_checks(variant, reference), *forbidden] or None
            row.update(shared)
            row["extra"] = entry
            row.unchecked += losses
            if reference is not None:
                row.reference_key = reference_key
            rows.append(row)
        _group_prompts(rows, variants)
        return rows

    def _shared_keys(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Take out the keys that mean the same in our own format."""
        keys = {key: entry.pop(key) for key in _SAME if key in entry}
        if "expected_skill" in keys and keys.get("should_trigger") is None:
            if is_empty(keys["expected_skill"]):
                keys["should_trigger"] = False
            elif self._has_owner:
                keys["should_trigger"] = keys["expected_skill"] in self.names
        if keys.get("should_trigger") is False:
            keys.setdefault("stratum", "irrelevant")
        return keys

    def _leave_out(
        self, keys: dict[str, Any], used: tuple[str, ...], place: str, line: int | None
    ) -> list[str]:
        """Name the keys that are not `used`, and return what a case lacks without them."""
        known = used or _CASE_KEYS
        losses = []
        for key, value in keys.items():
            if key in used or is_empty(value):
                continue
            self._unused.add(key, place, line, known)
            if loss := loss_from(key, value, known):
                losses.append(loss)
        return losses

    def _warn_of_other_skills(self) -> None:
        """After a skill is renamed, all its cases would be taken for another skill's work."""
        others = {f"'{as_text(name)}'": None for name in self._expected_skills if name}
        if others and self._has_owner and not self._expects_own_skill:
            message = (
                f"No `expected_skill` is this skill, '{self.names[0]}': cases that expect "
                f"{listing(list(others), last='or')} count as ones that must not load it."
            )
            self._findings.warn(
                None,
                message,
                "If the skill was renamed, rename it here too.",
                kind="other_expected_skill",
            )


def _lines(entries: list[Any], text: str) -> list[int]:
    """JSON's parser keeps no lines, so each case's line is found by its prompt's key."""
    lines = []
    position = 0
    line = 1
    for n, entry in enumerate(entries):
        keys = [key for key in PROMPTS if key in entry] if isinstance(entry, dict) else []
        if keys and (found := text.find(json.dumps(keys[0]), position)) >= 0:
            line += text.count("\n", position, found)
            position = found + 1
        lines.append(line_of(entries, n) or line)
    return lines


def _take(entry: dict[str, Any], keys: tuple[str, ...]) -> tuple[str | None, Any]:
    """Take out the first of these keys that has a value, and return it with that value."""
    present = [key for key in keys if key in entry]
    for key in present:
        if not is_empty(entry[key]):
            return key, entry.pop(key)
    if present:
        del entry[present[0]]
    return None, None


def _take_lists(entry: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    return [item for key in keys for item in as_list(entry.pop(key, None))]


def _checks(variant: Rendered, reference: Any) -> list[Any]:
    if not variant.assertions and reference is not None:
        return ["The answer agrees with the reference."]
    return variant.assertions


def _group_prompts(rows: list[Row], variants: list[Rendered]) -> None:
    """One test under several prompts is still one piece of evidence."""
    alike: dict[int, list[Row]] = {}
    for row, variant in zip(rows, variants, strict=True):
        alike.setdefault(variant.combination, []).append(row)
    for same in alike.values():
        if len(same) > 1:
            for row in same:
                row.setdefault("group", same[0]["id"])
