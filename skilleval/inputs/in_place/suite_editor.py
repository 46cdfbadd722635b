"""Accept, edit and drop the cases of a suite, and save only what reads back as it was meant."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError, Problem
from skilleval.core.files import read_start, rewriting
from skilleval.core.inputs import Case, Suite
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats import FORMATS, native
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.in_place.saved_text import CannotEdit, SavedText, require_writable
from skilleval.inputs.in_place.tables import CaseTable
from skilleval.inputs.in_place.trees import CaseTree
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.metrics import MetricReader, MetricRules
from skilleval.inputs.published_shapes import PROMPTS
from skilleval.inputs.suite import load_suite
from skilleval.inputs.table_file import JSON_SUFFIXES

Cases = CaseTree | CaseTable


class ChangedMeanwhile(InputError):
    """Somebody else saved the file after it was read here."""


class SuiteEditor:
    """A suite as it was when it was read. Make a new editor after each change."""

    def __init__(self, path: Path, rules: MetricRules) -> None:
        self._path = path
        self._rules = rules
        opened = SuiteFile(Findings(path), MetricReader(rules))
        suite_format = next(each for each in FORMATS if each.claims(opened))
        # The cases stand in this file, which may be a table that the suite names.
        self.file = suite_format.translate(opened).source.path
        # Only our own format has a `version` that its author can raise.
        self.has_version = suite_format is native
        self._data = self._on_disk()
        self.suite = self._read(self._data)

    def entry_of(self, case: Case) -> dict[str, Any]:
        """Return a case as it stands in the file, in the file's own keys."""
        with self._refusing([case.id]):
            return dict(self._cases.entries[self._place_of(case.id)])

    def decide(self, accepted: Collection[str], dropped: Collection[str]) -> None:
        """Take the mark off some cases and remove others, all in one write."""
        wanted = [
            replace(case, drafted=False) if case.id in accepted else case
            for case in self.suite.cases
            if case.id not in dropped
        ]
        with self._refusing([*accepted, *dropped]):
            cases = self._cases.unmarked([self._place_of(name) for name in accepted])
            if dropped:
                cases = cases.without({self._place_of(name) for name in dropped})
            try:
                suite = self._read(cases.saved.data)
            except InputError as error:
                if not wanted:
                    raise CannotEdit("the suite would be left without a case") from None
                cause = error.problems[0].message.rstrip(".")
                raise CannotEdit(f"the suite would no longer be valid ({cause})") from None
            self._check_the_rest(suite, suite.cases, wanted)
            self._save(cases.saved.data)

    def edit(self, case: Case, entry: dict[str, Any]) -> Case:
        """Make a case hold this data, and return it. Raise InputError if that is not valid."""
        position = self.suite.cases.index(case)
        with self._refusing([case.id]):
            data = self._cases.edited(self._place_of(case.id), entry).saved.data
            suite = self._read(data)
            if len(suite.cases) != len(self.suite.cases):
                raise CannotEdit("it would no longer be one case that can be run")
            others = _all_but(suite.cases, position)
            self._check_the_rest(suite, others, _all_but(self.suite.cases, position))
        edited = suite.cases[position]
        if lost := [text for text in edited.unchecked if text not in case.unchecked]:
            raise InputError(f"This check cannot be run: {listing(lost)}. Write it as a sentence.")
        if self.suite.metrics_of(case) and not suite.metrics_of(edited):
            raise InputError("The case would have no check left. Give it an assertion.")
        self._save(data)
        return edited

    def _on_disk(self) -> bytes:
        return read_start(self.file, MAX_BYTES + 1) if self.file.is_file() else b""

    def _read(self, data: bytes) -> Suite:
        findings = Findings(self._path, contents={self.file: data} if self._data else {})
        return load_suite(findings, self._rules, may_be_empty=True)

    @cached_property
    def _cases(self) -> Cases:
        if not self._data:
            raise CannotEdit("its cases are not listed in one file")
        saved = SavedText.of(self._data, self.file)
        suffix = self.file.suffix.lower()
        is_named_by_the_suite = self.file != self._path
        if suffix in JSON_SUFFIXES or (suffix == ".json" and is_named_by_the_suite):
            return CaseTree(saved, "json_lines")
        if suffix in (".csv", ".tsv") or is_named_by_the_suite:
            return CaseTable(saved, self.file)
        return CaseTree(saved, "json" if suffix == ".json" else "yaml")

    def _place_of(self, name: str) -> int:
        if name not in self._places:
            raise CannotEdit("no entry of this file stands for that case alone")
        return self._places[name]

    @cached_property
    def _places(self) -> dict[str, int]:
        """Map the id of each case to the place of its entry in the file."""
        cases = self.suite.cases
        entries = self._cases.entries
        if len(entries) == len(cases) and not self.suite.skipped:
            return {case.id: place for place, case in enumerate(cases)}
        # In a published file, an entry may give no case, or several.
        by_label = defaultdict(list)
        for place, entry in enumerate(entries):
            by_label[_label_of(entry)].append(place)
        found = {case.id: by_label[case.id] or by_label[case.input] for case in cases}
        return {name: places[0] for name, places in found.items() if len(places) == 1}

    def _check_the_rest(self, suite: Suite, found: Sequence[Case], wanted: Sequence[Case]) -> None:
        """Make sure that nothing changed but what was meant to."""
        # An id that was made from a case's input may depend on the cases above it.
        is_same = [replace(case, id="") for case in found] == [
            replace(case, id="") for case in wanted
        ]
        if not is_same or (suite.cases and _settings_of(suite) != _settings_of(self.suite)):
            raise CannotEdit("that would change other parts of the suite too")

    def _save(self, data: bytes) -> None:
        require_writable(self.file)
        with rewriting(self.file) as part:
            part.write(data)
            if self._on_disk() != self._data:
                message = "Somebody else changed this file meanwhile, so nothing was saved."
                raise ChangedMeanwhile(Problem(message, path=str(self.file)))

    @contextmanager
    def _refusing(self, names: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except CannotEdit as reason:
            which = f"{'Case' if len(names) == 1 else 'Cases'} {listing(names)}"
            message = f"{which} cannot be changed here, because {reason}."
            fix = "Nothing was saved. Change the file by hand."
            raise InputError(Problem(message, fix, str(self.file))) from None


def _all_but(cases: tuple[Case, ...], position: int) -> tuple[Case, ...]:
    return cases[:position] + cases[position + 1 :]


def _settings_of(suite: Suite) -> Suite:
    # A published suite has a workspace only while one of its cases needs it.
    return replace(suite, cases=(), hash="", workspace=False)


def _label_of(entry: Any) -> str | None:
    """Return an entry's id, or else its prompt."""
    if not isinstance(entry, dict):
        return None
    if (name := entry.get("id", entry.get("name"))) is not None:
        return as_text(name).strip()
    return next((as_text(entry[key]) for key in (*PROMPTS, "input") if key in entry), None)
