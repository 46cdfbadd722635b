"""Turn the scenarios of dotnet/skills into cases, as its skill-validator reads them."""

import re
from pathlib import Path

from skilleval.core.inputs import Suite
from skilleval.core.text import shorten
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.copilot import places
from skilleval.inputs.formats.copilot.checks import USUAL_RUBRIC, Checks, mark_loading
from skilleval.inputs.formats.copilot.keys import Keys
from skilleval.inputs.formats.copilot.scenario_checks import read_assertion, read_constraints
from skilleval.inputs.formats.copilot.staging import Stager, setup_command, write_file
from skilleval.inputs.formats.copilot.translation import translation_of
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.references import CannotRun
from skilleval.inputs.skipped import SkippedCases
from skilleval.inputs.tree import line_of

# These are the validator's weights. It gives the other 15 to time, tokens, calls and errors.
_RUBRIC_WEIGHT = 40
_OVERALL_WEIGHT = 30
_COMPLETION_WEIGHT = 15
_OVERALL = "As a whole, the work is correct, complete and of high quality."
_USUAL_SECONDS = 120
_SCENARIO_KEYS = ("name", "prompt", "setup", "assertions", "rubric", "expect_activation")
# An early version of the validator read a source from plugins/PLUGIN/skills/SKILL.
_FROM_THE_SKILL = re.compile(r"(\.\./){4}(?=tests/)")


def read_scenarios(file: SuiteFile, skills: list[Path]) -> Translation:
    top = Keys(file.tree, "the file")
    reader = _Reader(file, skills)
    rows = []
    for index, entry in enumerate(top.entries("scenarios")):
        line = line_of(file.tree, "scenarios", index) or 1
        try:
            if row := reader.row(Keys(entry, "it"), line):
                rows.append(row)
        except CannotRun as reason:
            file.findings.error(line, f"This scenario cannot be read: {reason}.")
    losses = top.name_rest(file.unused, "the file", None)
    for row in rows:
        row.unchecked += losses
    reader.skipped.warn(file.findings)
    names = reader.names
    suite = Suite(names[0], version="", cases=(), workspace=True, written_for=tuple(names))
    return translation_of(file, "scenarios", suite, rows, reader.stager.home, reader.skipped)


class _Reader:
    def __init__(self, file: SuiteFile, skills: list[Path]) -> None:
        self._file = file
        self._folder = file.path.absolute().parent
        self._skills = skills
        self.names = places.names_of(self._skills[0]) if self._skills else [self._folder.name]
        self.stager = Stager(file.findings, self._skills)
        self.skipped = SkippedCases()

    def row(self, keys: Keys, line: int) -> CaseRow | None:
        """Return the case, or None if it cannot be set up as written."""
        row = CaseRow(line)
        row["id"] = keys.required("name")
        row["input"] = keys.required("prompt")
        mark_loading(row, keys.flag("expect_activation", default=True))
        checks = self._checks(keys)
        try:
            self._set_up(row, keys.mapping("setup"))
        except CannotRun as reason:
            self.skipped.add(shorten(row["id"]), reason)
            return None
        row.unchecked += keys.name_rest(self._file.unused, "scenarios", line, _SCENARIO_KEYS)
        checks.write_into(row, weight=_COMPLETION_WEIGHT, require_all=True)
        return row

    def _checks(self, keys: Keys) -> Checks:
        checks = Checks()
        # The time limit is left among the keys, to be named: it limits commands, but no trial.
        seconds = Keys(keys.rest, "it").seconds("timeout", _USUAL_SECONDS)
        for entry in keys.entries("assertions"):
            read_assertion(entry, seconds, checks)
        read_constraints(keys, checks)
        rubric = checks.without_loading(keys.sentences("rubric"), self.names[0]) or USUAL_RUBRIC
        for text in rubric:
            checks.add_criterion(text, _RUBRIC_WEIGHT / len(rubric))
        checks.add_criterion(_OVERALL, _OVERALL_WEIGHT)
        return checks

    def _set_up(self, row: CaseRow, setup: Keys) -> None:
        if setup.flag("copy_test_files"):
            self.stager.copy(row, self._folder, ".")
        for entry in setup.entries("files"):
            keys = Keys(entry, "a file of `setup`")
            name = keys.required("path")
            if "content" in keys:
                write_file(row, name, keys.text("content"))
            else:
                self.stager.copy(row, self._source(keys.required("source")), name)
            keys.name_rest(self._file.unused, "files", row.line)
        if commands := setup.texts("commands"):
            row["setup"] = [setup_command(each, _USUAL_SECONDS, may_fail=True) for each in commands]
        for kind in ("skills", "agents"):
            if others := setup.texts(f"additional_required_{kind}"):
                row.unchecked.append(f"the model is not given the {kind} {', '.join(others)}")
        setup.refuse_rest()

    def _source(self, given: str) -> Path:
        """Find a file beside the suite, or else from the skill's folder, as early versions did."""
        name = given.replace("\\", "/")
        paths = [self._folder / name, *(skill.parent / name for skill in self._skills)]
        if climb := _FROM_THE_SKILL.match(name):
            paths.append(self.stager.home / name[climb.end() :])
        return next((path for path in paths if places.exists(path)), paths[0])
