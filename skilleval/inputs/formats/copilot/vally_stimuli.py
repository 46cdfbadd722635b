"""Turn the stimuli of a suite of Vally's into cases."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.inputs import Suite
from skilleval.core.mcp import McpServer
from skilleval.core.text import count, shorten
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.copilot import places
from skilleval.inputs.formats.copilot.checks import mark_loading
from skilleval.inputs.formats.copilot.keys import Keys
from skilleval.inputs.formats.copilot.staging import Stager
from skilleval.inputs.formats.copilot.translation import translation_of
from skilleval.inputs.formats.copilot.vally_environment import Environment, GradingFiles
from skilleval.inputs.formats.copilot.vally_project import Project, subjects_of
from skilleval.inputs.formats.copilot.vally_scoring import Scoring, StimulusScoring
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.mcp_servers import read_servers
from skilleval.inputs.references import CannotRun
from skilleval.inputs.skipped import SkippedCases
from skilleval.inputs.tree import line_of

_STIMULUS_KEYS = ("name", "prompt", "turns", "environment", "graders", "rubric", "constraints")
# Early versions had these constraints in place of graders.
_OLD_CONSTRAINTS = {
    "expect_tools": ("tool-calls", "required"),
    "reject_tools": ("tool-calls", "disallowed"),
    "expect_skills": ("skill-invocation", "required"),
    "reject_skills": ("skill-invocation", "disallowed"),
}
_LONGEST_TAG = 60


def read_stimuli(file: SuiteFile) -> Translation:
    try:
        reader = _Reader(file)
    except CannotRun as reason:
        raise file.findings.fatal(1, f"The suite cannot be read: {reason}.") from None
    rows = reader.rows()
    suite = Suite(
        reader.names[0],
        version="",
        cases=(),
        workspace=True,
        written_for=tuple(reader.names),
        mcp_servers=reader.servers(),
    )
    return translation_of(file, "stimuli", suite, rows, reader.stager.home, reader.skipped)


class _Reader:
    def __init__(self, file: SuiteFile) -> None:
        self._file = file
        self._folder = file.path.absolute().parent
        self._project = Project(file.findings)
        skills = self._project.skills_of(file.tree)
        self._top = Keys(file.tree, "the file")
        self._tags = _tags_of(self._top)
        self.names = [name for skill in skills for name in places.names_of(skill)]
        given_name = self._top.text("name")
        if not skills:
            guesses = [*self._tags.get("skill", ()), given_name, self._folder.name]
            self.names = list(dict.fromkeys(filter(None, guesses)))
        self.stager = Stager(file.findings, skills)
        self.skipped = SkippedCases()
        self._scoring = Scoring(
            self._weights(), self.names, len(skills) > 1, _files_of(skills), file.unused
        )
        self._environment_keys = {
            key: self._top.take(key) for key in ("agent_environment", "environment")
        }
        self._grading_environment = self._top.take("grading_environment")
        # All cases must share their MCP servers. These are those of the first case that can run.
        self._servers: dict[str, Any] | None = None
        if len(skills) > 1 and not subjects_of(file.path):
            message = f"This suite is about {count(len(skills), 'skill')} together."
            fix = "Test them as a pack or a plugin. On one alone, the others' cases show no effect."
            file.findings.warn(None, message, fix, kind="several_skills")

    def _weights(self) -> dict[str, float]:
        scoring = self._top.mapping("scoring")
        weights = scoring.mapping("weights")
        scoring.name_rest(self._file.unused, "`scoring`", None)
        return {kind: weights.number(kind) or 0 for kind in list(weights.rest)}

    def servers(self) -> tuple[McpServer, ...]:
        return read_servers({"mcp_servers": self._servers or {}}, self._file.findings)

    def rows(self) -> list[CaseRow]:
        rows = []
        for index, entry in enumerate(self._top.entries("stimuli")):
            line = line_of(self._file.tree, "stimuli", index) or 1
            try:
                if row := self._row(Keys(entry, "it"), line):
                    rows.append(row)
            except CannotRun as reason:
                self._file.findings.error(line, f"This stimulus cannot be read: {reason}.")
        self._top.take("description")
        losses = self._top.name_rest(self._file.unused, "the file", None)
        for row in rows:
            row.unchecked += losses
        self.skipped.warn(self._file.findings)
        return rows

    def _row(self, keys: Keys, line: int) -> CaseRow | None:
        """Return the case, or None if it cannot be set up as written."""
        row = CaseRow(line)
        row["id"] = keys.required("name")
        first, *later = keys.texts("turns") or [keys.required("prompt")]
        row["input"] = first
        if later:
            row["turns"] = later
        tags = self._tags | _tags_of(keys)
        words = [f"{key}:{value}" for key, values in tags.items() for value in values]
        if short_words := [word for word in words if len(word) <= _LONGEST_TAG]:
            row["tags"] = short_words
        if "expect_activation" in keys:
            mark_loading(row, keys.flag("expect_activation"))
        if obstacle := self._set_up(row, keys):
            self.skipped.add(shorten(row["id"]), obstacle)
            return None
        environments = [self._grading_environment, keys.take("grading_environment")]
        scoring = StimulusScoring(self._scoring, row, GradingFiles(environments, self._folder))
        checks = scoring.read(self._graders(keys, line), keys.sentences("rubric"))
        row.unchecked += keys.name_rest(self._file.unused, "stimuli", line, _STIMULUS_KEYS)
        checks.write_into(row)
        return row

    def _graders(self, keys: Keys, line: int) -> list[Any]:
        graders = list(keys.entries("graders"))
        constraints = keys.mapping("constraints")
        for key, (kind, field) in _OLD_CONSTRAINTS.items():
            if names := constraints.texts(key):
                if key == "reject_tools":
                    names = [f"^({'|'.join(names)})$"]
                graders.append({"type": kind, "config": {field: names}})
        constraints.name_rest(self._file.unused, "`constraints`", line)
        return graders

    def _set_up(self, row: CaseRow, keys: Keys) -> CannotRun | None:
        """Give a case its environment, or return what stands in the way."""
        own = Keys({key: keys.take(key) for key in self._environment_keys}, "it")
        attachments = keys.texts("attachments")
        environment = Environment()
        try:
            if keys.take("simulation"):
                raise CannotRun("its `simulation` replaces Copilot's own tools")
            for owner in (Keys(self._environment_keys, "it"), own):
                environment.add(self._project.environment(owner), self._project)
            environment.files += [(each, Path(each).name) for each in attachments]
            environment.set_up(row, self.stager, self._folder, self.names)
            if self._servers not in (None, environment.servers):
                raise CannotRun("its MCP servers are not those of the other cases")
        except CannotRun as reason:
            return reason
        self._servers = environment.servers
        if attachments:
            row["attach_files"] = True
        return None


def _tags_of(owner: Keys) -> dict[str, list[str]]:
    tags = owner.mapping("tags")
    return {key: tags.texts(key) for key in list(tags.rest)}


def _files_of(skills: list[Path]) -> list[str]:
    """Return the paths of the skills' files, as a command or a call would end with them."""
    names = []
    for skill in skills:
        with suppress(OSError):
            paths = [path.relative_to(skill.parent) for path in skill.parent.rglob("*.*")]
            own = [path for path in paths if path.parts[0] not in ("evals", "tests")]
            names += [f"{skill.parent.name}/{path.as_posix()}" for path in own]
    return names
