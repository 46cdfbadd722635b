"""Set the skill beside another candidate, from a path, a saved run or a git ref."""

from collections.abc import Sequence
from pathlib import Path

from skilleval.analysis.analyse import scores_of
from skilleval.analysis.flips import flips
from skilleval.analysis.measurement import differing_parts
from skilleval.analysis.report import Report, extended
from skilleval.commands.compare.result import CompareReport, Versus
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Trial
from skilleval.experiment.arms import build_arms, skill_arm
from skilleval.experiment.change import is_unchanged
from skilleval.experiment.design import design
from skilleval.experiment.measuring import measured_case, parts_of
from skilleval.experiment.previous import (
    as_it_is_read_now,
    is_a_ref,
    is_a_run,
    latest_before_the_edit,
    skill_at_ref,
)
from skilleval.experiment.subject import Subject
from skilleval.inputs.discover import is_pack
from skilleval.inputs.findings import Findings
from skilleval.inputs.lint import warn_of_leaks
from skilleval.inputs.pack import load_pack
from skilleval.inputs.skill import load_skill
from skilleval.inputs.skill_files import withholding
from skilleval.inputs.snapshot import checked_out
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder, means_latest

OTHER_ARM = "other"


class Rival:
    """The candidate that --versus names."""

    def __init__(self, given: str | Path, subject: Subject) -> None:
        if not given:
            raise InputError("--versus is empty. Give a skill's path, a run folder or a git ref.")
        self._source = str(given)
        self._subject = subject
        self._warnings: list[Notice] = []
        # Only a candidate that lies on disk needs to be hidden from an agent.
        self._on_disk: Skill | None = None
        if is_a_ref(given, Path(subject.skill.path)):
            skill = self._at_ref(str(given))
        else:
            path = Path(given)
            if means_latest(path):
                path = latest_before_the_edit(path, subject.skill)
            self._source = str(path)
            skill = self._in_run(path) if is_a_run(path) else self._at_path(path)
        self._skill = _without_the_suite(skill, subject)
        of_suite = Findings(Path(subject.suite.path))
        for each in self._skill.each:
            warn_of_leaks(each, subject.suite, of_suite)
        self._add_warnings(of_suite)

    def _at_ref(self, ref: str) -> Skill:
        skill = self._subject.skill
        with checked_out(ref, [Path(skill.path)], flag="--versus") as snapshot:
            try:
                old = skill_at_ref(snapshot, skill)
            except InputError as error:
                raise InputError(f"--versus: {snapshot.named(str(error))}") from None
        if old is None:
            raise InputError(f"--versus: {ref} has no version of {skill.path}. Name another ref.")
        return old

    def _in_run(self, path: Path) -> Skill:
        skill = RunFolder.open(path).manifest().skill
        if skill is None or not skill.hash:
            raise InputError(Problem("This run holds no skill.", "Name another.", str(path)))
        if skill.name != self._subject.skill.name:
            text = f"The run {path} holds another skill, {skill.name}."
            self._warnings.append(Notice("another_skill", text))
        return as_it_is_read_now(skill, self._subject.skill)

    def _at_path(self, path: Path) -> Skill:
        findings = Findings(path)
        if is_pack(path):
            self._on_disk = load_pack(findings)
        else:
            self._on_disk = load_skill(findings, beside=self._subject.skill)
        self._add_warnings(findings)
        return self._on_disk

    def _add_warnings(self, findings: Findings) -> None:
        for problem in findings.warnings:
            self._warnings.append(Notice(problem.kind, f"The other candidate: {problem}"))

    def design(self, context: RunContext, baselines: Sequence[str], confirm: bool) -> Manifest:
        """Design the run that compares the skill with this candidate, and with any baselines."""
        subject = self._subject.without_copies_of(self._skill)
        settings = context.settings
        if self._on_disk:
            context.hide((), self._on_disk)
        other = skill_arm(OTHER_ARM, self._skill, subject.suite, settings)
        arms = (other, *build_arms([*baselines, SKILL_ARM], subject.skill, subject.suite, settings))
        pairs = [(SKILL_ARM, name) for name in (OTHER_ARM, *baselines)]
        manifest = design(context, subject, "compare", arms, pairs, confirm)
        return replace(manifest, warnings=(*manifest.warnings, *self._warnings))

    def conclude(
        self,
        context: RunContext,
        subject: Subject,
        manifest: Manifest,
        trials: Sequence[Trial],
        report: Report,
    ) -> CompareReport:
        """Add to the report how the two candidates differ, and in which checks."""
        versus = Versus(
            name=self._skill.name,
            source=self._source,
            is_the_same=is_unchanged(subject.skill, self._skill),
            skill_changes=differing_parts(parts_of(self._skill), parts_of(subject.skill)),
        )
        if report.headline and report.headline[0].baseline == OTHER_ARM:
            cases = [measured_case(case, manifest.suite) for case in manifest.suite.cases]
            scores = scores_of(manifest, trials)
            found = flips(scores, report.headline[0], cases, manifest.question.level)
            versus = replace(versus, checks=found)
        return extended(report, CompareReport, versus=versus)


def _without_the_suite(other: Skill, subject: Subject) -> Skill:
    """Take out the suite's files, also where the candidate is a copy with a copy of the suite."""
    other = withholding(other, subject.secret)
    places = {each.name: each.path for each in subject.skill.members}
    members = tuple(replace(each, path=places.get(each.name, each.path)) for each in other.members)
    return withholding(replace(other, path=subject.skill.path, members=members), subject.secret)
