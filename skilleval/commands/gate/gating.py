"""Gate one skill or many in a call."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from pathlib import Path

from skilleval.commands.gate.added_modules import hiding_added_modules
from skilleval.commands.gate.consent import ask_to_gate
from skilleval.commands.gate.decision import GateRules
from skilleval.commands.gate.file_watch import watching_reads
from skilleval.commands.gate.folder import store
from skilleval.commands.gate.limits import Floor, parse_floors
from skilleval.commands.gate.options import GateOptions
from skilleval.commands.gate.proposed import not_run, with_proposed
from skilleval.commands.gate.result import GateReport, Gates, gates_of
from skilleval.commands.gate.run import (
    gate_change,
    metric_names,
    rules_for,
    without_trials,
)
from skilleval.commands.gate.search import Found, changes_since_path, changes_since_ref
from skilleval.commands.gate.settings import (
    model_not_merged,
    names_a_model_now,
    settings_at_ref,
    trusted_cache,
)
from skilleval.commands.gate.setup import require_critical_cases, set_up_all
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.experiment.change import Change
from skilleval.experiment.entry import open_context
from skilleval.experiment.previous import is_a_ref
from skilleval.experiment.results import as_json
from skilleval.experiment.subject import Subject
from skilleval.experiment.yardstick import runs_code
from skilleval.inputs.discover import found_in, is_pack, kind_of, near_cwd, skill_file
from skilleval.inputs.flags import Flags
from skilleval.inputs.snapshot import Snapshot, checked_out
from skilleval.runs.claims import claim
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder, new_folder_in_reports, slug

_CODE_NOT_RUN = (
    "The change's own suite was not run: its Python could end the gate with any exit code. A "
    "maintainer who has read it can give --accept-suite."
)


def gate_all(
    paths: Sequence[Path],
    options: GateOptions,
    given: Settings | Flags,
) -> GateReport | Gates:
    """Return one report for one named skill; the other shape for several, or for a folder of them.

    `given` is the whole settings, or else the flags to lay over skilleval.toml.
    """
    with ExitStack() as stack:
        snapshot = None
        if is_a_ref(options.against, paths[0]):
            snapshot = stack.enter_context(checked_out(str(options.against), _with_skills(paths)))
        settings, warnings = _settings(given, snapshot, options)
        settings, of_cache = stack.enter_context(trusted_cache(settings))
        warnings += of_cache
        try:
            if snapshot:
                found = changes_since_ref(paths, options, settings, snapshot)
            else:
                found = changes_since_path(paths, options, settings)
            require_critical_cases(found.changes)
            found.warnings[:0] = warnings
            return _Gating(found, options, settings, snapshot).run()
        except InputError as error:
            lacks_a_model = any(problem.kind == "no_model" for problem in error.problems)
            if lacks_a_model and snapshot and names_a_model_now(given):
                raise InputError(model_not_merged(snapshot)) from None
            # A model or a judge may be missing only because the change's settings were not used.
            raise InputError([*error.problems, *map(Problem, warnings)]) from None


def _with_skills(paths: Sequence[Path]) -> list[Path]:
    """Return the paths that hold skills. A suite may lie outside any repository."""
    chosen = [paths[0]]
    for path in paths[1:]:
        files = found_in(path) if is_pack(path) else [skill_file(path)]
        if any(kind_of(file) == "skill" for file in files):
            chosen.append(path)
    return chosen


def _settings(
    given: Settings | Flags, snapshot: Snapshot | None, options: GateOptions
) -> tuple[Settings, list[Notice]]:
    warnings: list[Notice] = []
    if isinstance(given, Settings):
        settings = given
    elif snapshot:
        settings, warnings = settings_at_ref(given.given, snapshot, options.accept_suite)
    else:
        settings = given.settings()
    if snapshot and Path(snapshot.ref).exists():
        text = (
            f"--against {snapshot.ref} was read as a git ref. For the path of that name, write "
            f"./{snapshot.ref}."
        )
        warnings.append(Notice("ref_or_path", text))
    if snapshot and snapshot.is_ahead():
        text = (
            f"{snapshot.ref} has commits that this branch lacks, and their edits count as if this "
            "change undid them. Merge or rebase first."
        )
        warnings.append(Notice("branch_behind", text))
    return settings, warnings


class _Gating:
    """Runs the gates in an order in which the change's own code cannot overturn a result.

    That code runs last, and only while the gate would still exit with 0.
    """

    def __init__(
        self,
        found: Found,
        options: GateOptions,
        settings: Settings,
        snapshot: Snapshot | None,
    ) -> None:
        self._found = found
        self._options = options
        self._settings = settings
        self._snapshot = snapshot
        self._floors = self._read_floors()
        self._folder_names = _folder_names(found.changes)
        # This holds the one run, or a run for each of many skills. With no --out, it is made late.
        self._out = Path(settings.out) if settings.out else None
        self._reports: dict[int, GateReport] = {}
        # What the Python of the old suites has read. They share modules, so they share this.
        self._files_read: set[Path] = set()

    @cached_property
    def _context(self) -> RunContext:
        """It is opened late, since an unchanged skill needs no model and no key."""
        context = open_context(self._settings)
        set_up_all(context, self._found.changes, self._snapshot)
        ask_to_gate(context, self._found.changes, self._options)
        return context

    def run(self) -> GateReport | Gates:
        if self._found.is_many and self._out:
            claim(self._out)
        self._store(None)
        changes = list(enumerate(self._found.changes))
        with self._without_new_code():
            for n, change in changes:
                if not self._has_only_new_code(change):
                    self._reports[n] = self._first_stage(n, change)
            self._second_stages(with_code=False)
        self._second_stages(with_code=True)
        for n, change in changes:
            if n not in self._reports:
                self._reports[n] = self._on_new_code(n, change)
        reports = tuple(self._reports[n] for n, _ in changes)
        if not self._found.is_many:
            return reports[0]
        gates = gates_of(reports, self._found.warnings)
        self._store(gates)
        return gates

    def _without_new_code(self) -> AbstractContextManager[None]:
        if self._snapshot is None or self._options.accept_suite:
            return nullcontext()
        return hiding_added_modules(self._snapshot)

    def _second_stages(self, with_code: bool) -> None:
        for n, change in enumerate(self._found.changes):
            if n in self._reports:
                self._second_stage(n, change, with_code)

    def _store(self, gates: Gates | None) -> None:
        if self._found.is_many and self._out:
            store(self._out, self._folder_names, gates)

    def _run_folder(self, n: int) -> Path | None:
        """Return the folder for a skill's run. Many skills always share one above their own."""
        if not self._found.is_many:
            return self._out
        if self._out is None:
            self._out = new_folder_in_reports("gate")
            self._store(None)
        return self._out / self._folder_names[n]

    def _has_only_new_code(self, change: Change) -> bool:
        if self._snapshot is None or self._options.accept_suite or change.subject is None:
            return False
        return not change.is_held and runs_code(change.subject)

    def _would_exit_with_0(self) -> bool:
        if self._options.strict and any(map(self._has_only_new_code, self._found.changes)):
            return False  # A new suite earns no pass.
        reports = self._reports.values()
        return all(each.complete and not each.gate.blocks for each in reports)

    def _on_new_code(self, n: int, change: Change) -> GateReport:
        """Gate a skill on a new suite with Python in it."""
        if not self._would_exit_with_0():
            change = replace(change, subject=None, untested=(_CODE_NOT_RUN,))
        return self._first_stage(n, change)

    def _first_stage(self, n: int, change: Change) -> GateReport:
        """Gate the change on the suite that decides whether it passes."""
        warnings = [*change.previous.warnings, *change.warnings]
        if not self._found.is_many:
            warnings = [*self._found.warnings, *warnings]
        subject = change.subject
        if subject is None:
            rules = rules_for(change, self._options, self._settings, self._floors)
            # A skill that runs no trial is saved only where --out asks for it.
            out = self._run_folder(n) if self._settings.out else None
            return without_trials(change, rules, self._settings, warnings, out)
        floors = [floor for floor in self._floors if floor.metric in metric_names(subject.suite)]
        rules = rules_for(change, self._options, self._settings, floors)
        subject = replace(subject, warnings=(*subject.warnings, *warnings))
        context = self._context
        out = self._run_folder(n)
        if change.is_held and runs_code(subject):
            with watching_reads(self._files_read):
                report = gate_change(context, subject, change, rules, self._options, out)
            report = self._unless_it_read_the_change(report)
        else:
            report = gate_change(context, subject, change, rules, self._options, out)
        decision = replace(
            report.gate,
            suite_changes=change.suite_changes.described,
            accepted=bool(change.suite_changes.described) and not change.is_held,
        )
        return _saved(replace(report, gate=decision))

    def _unless_it_read_the_change(self, report: GateReport) -> GateReport:
        """Take back a pass if the old suite's code read, in the work tree, a file of the change."""
        assert self._snapshot is not None
        outside = [path for path in self._files_read if self._snapshot.current(path) == path]
        moved = self._edited(outside)
        if not moved or report.gate.status == "fail":
            return report
        reason = (
            f"The suite's Python read {listing(moved)} as this change has it, so that cannot earn "
            "a pass. Have it find its files from `__file__`, or give --accept-suite."
        )
        earlier = () if report.gate.status == "pass" else report.gate.reasons
        return replace(
            report, gate=replace(report.gate, status="inconclusive", reasons=(*earlier, reason))
        )

    def _edited(self, files: Sequence[Path]) -> list[str]:
        assert self._snapshot is not None
        return [str(near_cwd(path)) for path in sorted(files) if self._snapshot.differs(path)]

    def _second_stage(self, n: int, change: Change, with_code: bool) -> None:
        """Run what the change did to the suite, if its having Python or not is as asked."""
        report = self._reports[n]
        current = change.current
        if current is None or runs_code(current) != with_code or not report.complete:
            return
        proposed = change.suite_changes.proposed
        if with_code and (helpers := self._edited_helpers(change)):
            described = (*report.gate.suite_changes, f"edited {listing(helpers)}")
            report = replace(report, gate=replace(report.gate, suite_changes=described))
            proposed = current
        if proposed is None:
            return
        if runs_code(proposed) and not self._would_exit_with_0():
            self._reports[n] = _saved(not_run(report, len(proposed.suite.cases), _CODE_NOT_RUN))
            return
        rules = self._rules_for_proposed(change, proposed)
        report = with_proposed(self._context, report, proposed, change, rules, self._options)
        self._reports[n] = _saved(report)

    def _edited_helpers(self, change: Change) -> list[str]:
        """Name the edited files that the old suite's Python read, and that no suite names."""
        assert self._snapshot is not None
        assert change.subject is not None
        files = {self._snapshot.current(path) for path in self._files_read}
        return self._edited(list(files - change.subject.secret))

    def _rules_for_proposed(self, change: Change, proposed: Subject) -> GateRules:
        """Limits and floors were held on the whole suite, but for those of new metrics."""
        assert change.subject is not None
        new = metric_names(proposed.suite) - metric_names(change.subject.suite)
        floors = [floor for floor in self._floors if floor.metric in new]
        return replace(rules_for(change, self._options, self._settings, floors), limits=())

    def _read_floors(self) -> list[Floor]:
        """A floor holds for the suites that have its metric."""
        changes = self._found.changes
        subjects = [each for change in changes for each in (change.subject, change.current) if each]
        known = {name for each in subjects for name in metric_names(each.suite)}
        every_suite_was_read = all(change.subject for change in changes)
        floors: list[Floor] = []
        for text in self._options.floors:
            name = text.partition("=")[0].strip()
            if name in known or every_suite_was_read:
                floors += parse_floors([text], sorted(known))
                continue
            # It may be a typo, or belong to a suite that was not read.
            floors += parse_floors([text], [name])
            if subjects:
                warning = f"No changed skill's suite has the metric of --floor {text}."
                self._found.warnings.append(Notice("unused_floor", warning))
        return floors


def _folder_names(changes: Sequence[Change]) -> list[str]:
    """Name a folder for each skill, so that no two clash where case is ignored."""
    names = []
    taken = set()
    for n, change in enumerate(changes, 1):
        name = slug(change.skill.name)
        if name.lower() in taken:
            name += f"-{n}"
        taken.add(name.lower())
        names.append(name)
    return names


def _saved(report: GateReport) -> GateReport:
    RunFolder(Path(str(report.run))).write_report(as_json(report))
    return report
