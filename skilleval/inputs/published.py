"""Turn the entries of evals.json and its kin into our own cases."""

import json
from typing import Any

from skilleval.core.text import listing, shorten
from skilleval.core.values import as_text, digest
from skilleval.inputs.assertions import negated
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_CASES
from skilleval.inputs.mcp_servers import take_servers
from skilleval.inputs.promptfoo.rows import Rendered
from skilleval.inputs.promptfoo.tests import Promptfoo
from skilleval.inputs.published_conversation import Conversation, take_conversation
from skilleval.inputs.published_files import take_inline_files
from skilleval.inputs.published_setup import in_one_shell, take_fixtures, take_setup
from skilleval.inputs.published_shapes import (
    ASSERTIONS,
    EXPECTED,
    LISTS,
    PROMPTS,
    SKILL_NAMES,
    entries_of,
    names_of,
    real_name_of,
)
from skilleval.inputs.published_tools import (
    TOOL_KEYS,
    take_call_checks,
    take_shared_tools,
    take_tools,
)
from skilleval.inputs.references import FILE, CannotRun
from skilleval.inputs.skipped import SkippedCases
from skilleval.inputs.templates import as_list
from skilleval.inputs.tree import Seq, line_of, typed
from skilleval.inputs.unused import CONVERSATION, UnusedKeys, is_empty, loss_from

_FORBIDDEN = ("forbidden_behaviors", "forbidden_behavior", "must_not")
# These keys mean the same in our own format.
_SAME = (
    "files",
    "attach_files",
    "should_trigger",
    "expected_skill",
    "stratum",
    "tags",
    "group",
    "critical",
    "drafted",
)
_CASE_KEYS = (
    "id",
    *PROMPTS,
    *EXPECTED,
    *ASSERTIONS,
    *_FORBIDDEN,
    *_SAME,
    "vars",
    "options",
    *TOOL_KEYS,
    *CONVERSATION,
)
_FILE_KEYS = (*SKILL_NAMES, "prompts", "defaultTest")
# These take effect in a configuration of promptfoo's.
_PROMPTFOO_FILE_KEYS = (*_FILE_KEYS, "scenarios", "assertionTemplates", "env")
_ID_LENGTH = 8


class PublishedReader:
    """Reads one file. Every key that does not become a part of a case goes to `unused`."""

    def __init__(
        self,
        tree: Any,
        findings: Findings,
        unused: UnusedKeys,
        texts_are_paths: bool,
        is_promptfoo: bool = False,
    ) -> None:
        """With `is_promptfoo`, assertions mean what they mean in promptfoo."""
        entries = entries_of(tree)
        assert entries is not None
        self.names = names_of(tree, findings)
        # This maps each reason to the cases that cannot be run because of it.
        self.skipped = SkippedCases()
        self._entries = entries
        self._findings = findings
        self._unused = unused
        self._texts_are_paths = texts_are_paths
        self._is_one_case = entries == [tree]
        self._config = {} if self._is_one_case else _keys_beside(entries, tree)
        # These are the mocked tools of every case.
        self.tools = take_shared_tools(self._config)
        self.mcp_servers = take_servers(self._config)
        self._setup = take_setup(self._config)
        self._promptfoo = Promptfoo(self._config, findings, unused, is_promptfoo)
        self._file_keys = _PROMPTFOO_FILE_KEYS if is_promptfoo else _FILE_KEYS
        # The system prompt that all cases share, once `rows` has read them.
        self.system = ""
        self._expected_skills = [
            typed(entry.get("expected_skill")) for entry in entries if isinstance(entry, dict)
        ]
        self._expects_own_skill = any(name in self.names for name in self._expected_skills)
        # A loose list of queries belongs to no skill, so it cannot tell its own from another.
        self._has_owner = self._expects_own_skill or bool(real_name_of(findings))

    def rows(self, text: str) -> Seq:
        """Return the cases. Their lines are looked up in `text`, which is the whole file."""
        losses = self._leave_out(self._config, self._file_keys, "the file", None)
        rows = Seq(1)
        tests = self._tests(text)
        self._promptfoo.note_tests([entry for entry, _ in tests])
        for entry, line in tests:
            for row in self._rows_of(entry, line):
                if isinstance(row, CaseRow):
                    row.unchecked += losses
                rows.lines[len(rows)] = line
                rows.append(row)
            if len(rows) > MAX_CASES:
                break
        self.system = self._promptfoo.finish()
        self._warn_of_other_skills()
        self.skipped.warn(self._findings)
        return rows

    def _tests(self, text: str) -> list[tuple[Any, int]]:
        """Return the entries with their lines, and put those of other files in their place."""
        tests: list[tuple[Any, int]] = []
        for entry, line in zip(self._entries, _lines(self._entries, text), strict=True):
            if len(tests) > MAX_CASES:
                message = f"The suite has more cases than the limit of {MAX_CASES:,}."
                raise self._findings.fatal(line, message, "Split it.")
            is_path = isinstance(entry, str) and (self._texts_are_paths or entry.startswith(FILE))
            if not is_path:
                tests.append((typed(entry), line))
                continue
            try:
                tests += [(test, line) for test in self._promptfoo.tests_in(entry)]
            except CannotRun as reason:
                self._findings.error(line, f"These tests cannot be read: {reason}.", "Inline them.")
        try:
            tests += [(test, 1) for test in self._promptfoo.scenario_tests()]
        except CannotRun as reason:
            self._findings.error(None, f"The scenarios cannot be read: {reason}.", "Inline them.")
        return tests

    def _rows_of(self, entry: Any, line: int) -> list[Any]:
        if not isinstance(entry, dict):
            return [entry]  # The case reader says what is wrong with it.
        try:
            return list(self._cases_of(dict(entry), line))
        except CannotRun as reason:
            given = entry.get("id", entry.get("name"))
            if given is None and entry.get("description"):
                given = f"'{shorten(as_text(entry['description']), 40)}'"
            name = f"the one on line {line}" if given is None else as_text(given)
            self.skipped.add(name, reason)
            if entry.get("critical"):
                # Skipping it would let a gate pass without it.
                message = f"A critical case cannot be run: {reason}."
                self._findings.error(line, message, "Rewrite it, or remove its `critical`.")
            return []

    def _cases_of(self, entry: dict[str, Any], line: int) -> list[CaseRow]:
        """Return the cases that one entry stands for. Each key is taken out as it is used."""
        if _is_blank(entry):
            raise CannotRun("not filled in yet")
        _, prompt = _take(entry, (*PROMPTS, "input"))
        conversation = take_conversation(entry, prompt)
        for key in conversation.unused:
            self._unused.add(key, "cases", line)
        reference_key, reference = _take(entry, EXPECTED)
        given_id = entry.pop("id", None)
        assertions = [*conversation.assertions, *_take_lists(entry, ASSERTIONS)]
        assertions += take_call_checks(entry)
        tools = take_tools(entry)
        forbidden = [negated(each) for each in _take_lists(entry, _FORBIDDEN)]
        inline_files = take_inline_files(entry, self._findings.path)
        shared = self._shared_keys(entry) | conversation.keys
        variants = self._promptfoo.render(entry, conversation.prompt, assertions)
        name_is_id = given_id is None and bool(entry.get("name"))
        if name_is_id:
            given_id = entry["name"]
        losses = self._leave_out_rest(entry, name_is_id, line)

        rows = []
        for number, variant in enumerate(variants, 1):
            row = CaseRow(line)
            row["input"] = variant.input
            row["id"] = given_id
            if given_id is None:
                told = [variant.input, *variant.before] if variant.before else variant.input
                row["id"] = _made_up_id(told, entry, conversation, inline_files)
            if len(variants) > 1:
                row["id"] = f"{as_text(row['id'])}-{number}"
            row["expected"] = reference
            row["assertions"] = [*_checks(variant, reference), *forbidden] or None
            row.update(variant.keys | shared)
            row["tools"] = tools
            row["extra"] = entry
            row.inline_files = inline_files
            row.unchecked += [*variant.unchecked, *losses]
            self._promptfoo.note_row(row, variant, has_own_id=given_id is not None)
            if reference is not None:
                row.reference_key = reference_key
            rows.append(row)
        _group_prompts(rows, variants)
        return [row for row, variant in zip(rows, variants, strict=True) if variant.is_wanted]

    def _leave_out_rest(self, entry: dict[str, Any], name_is_id: bool, line: int) -> list[str]:
        """Name the keys of an entry that took no effect, and return what its cases lack."""
        used = set(self._promptfoo.test_keys)
        if name_is_id:
            used.add("name")
        if self._is_one_case:
            used.update(SKILL_NAMES)
        if entry.get("expected_script") == "None":
            used.add("expected_script")  # This is Python's null, written out as text.
        rest = {key: value for key, value in entry.items() if key not in used}
        return self._leave_out(rest, (), "cases", line) + self._promptfoo.leave_out_defaults()

    def _shared_keys(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Take out the keys that mean the same in our own format."""
        keys = {key: entry.pop(key) for key in _SAME if key in entry}
        if setup := [*self._setup, *take_setup(entry)]:
            keys["setup"] = in_one_shell(setup)
        if fixtures := take_fixtures(entry, self._findings.path):
            keys["files"] = [*fixtures, *as_list(keys.get("files"))]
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
        """Warn where a renamed skill would have all its cases taken for another skill's."""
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


def _is_blank(entry: dict[str, Any]) -> bool:
    """Tell whether a case is still as `init` wrote it, with an empty prompt and no assertions."""
    rest = {key: value for key, value in entry.items() if key not in ("id", "stratum")}
    return rest == {"prompt": "", "assertions": []}


def _keys_beside(entries: list[Any], tree: Any) -> dict[str, Any]:
    """Return the keys of the file other than the one that holds its entries."""
    if not isinstance(tree, dict):
        return {}
    list_key = next((key for key in LISTS if tree.get(key) is entries), "tests")
    return {str(key): typed(value) for key, value in tree.items() if key != list_key}


def _lines(entries: list[Any], text: str) -> list[int]:
    """Find each entry's line by the key of its prompt, since JSON's parser keeps no lines."""
    lines = []
    position = 0
    line = 1
    for index, entry in enumerate(entries):
        keys = [key for key in PROMPTS if key in entry] if isinstance(entry, dict) else []
        found = text.find(json.dumps(keys[0]), position) if keys else -1
        if found >= 0:
            line += text.count("\n", position, found)
            position = found + 1
        lines.append(line_of(entries, index) or line)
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


def _made_up_id(
    text: Any, entry: dict[str, Any], conversation: Conversation, inline_files: dict[str, str]
) -> str:
    parts = [text, entry.get("description"), *conversation.keys.values(), *inline_files.values()]
    return digest(*parts)[:_ID_LENGTH]


def _checks(variant: Rendered, reference: Any) -> list[Any]:
    # Assertions on single turns do not stand in for the reference, which is about the end.
    are_on_turns = all(isinstance(each, dict) and "turn" in each for each in variant.assertions)
    if are_on_turns and reference is not None and "metrics" not in variant.keys:
        return [*variant.assertions, "The answer agrees with the reference."]
    return variant.assertions


def _group_prompts(rows: list[CaseRow], variants: list[Rendered]) -> None:
    """Group the cases that are one test under several prompts: they are one piece of evidence."""
    alike: dict[int, list[CaseRow]] = {}
    for row, variant in zip(rows, variants, strict=True):
        alike.setdefault(variant.combination, []).append(row)
    for same in alike.values():
        if len(same) > 1:
            for row in same:
                row.setdefault("group", same[0]["id"])
