"""Hold a gate to the suite that stood before the change, and say what the change did to it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.core.inputs import Case, Suite
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.core.values import digest
from skilleval.environments.catalog import is_named_by_path, load_class
from skilleval.experiment.subject import Subject
from skilleval.inputs.snapshot import Snapshot
from skilleval.scoring.catalog import runs_user_code


class SuiteChanges(Struct, frozen=True):
    # Each ends the sentence "This change ...".
    described: tuple[str, ...] = ()
    # The new suite with only what was added or edited. None where there is nothing to run.
    proposed: Subject | None = None


def suite_changes(old: Subject, new: Subject, snapshot: Snapshot) -> SuiteChanges:
    """Compare a suite at the ref with the same suite in the work tree."""
    before = {case.id: definition_of(case, old.suite) for case in (*old.suite.cases, *old.queries)}
    after = {case.id: definition_of(case, new.suite) for case in (*new.suite.cases, *new.queries)}
    added = [name for name in after if name not in before]
    removed = [name for name in before if name not in after]
    edited = [name for name in after if name in before and after[name] != before[name]]
    described = [
        f"{verb} {count(len(names), 'case')} ({listing(names)})"
        for verb, names in (("added", added), ("removed", removed), ("edited", edited))
        if names
    ]
    shared = _shared_parts_edited(old, new, snapshot)
    if shared:
        return SuiteChanges((*described, f"edited {listing(shared)}"), new)
    return SuiteChanges(tuple(described), _with_only(new, [*added, *edited]))


def definition_of(case: Case, suite: Suite) -> str:
    """Return a hash of all that decides a case's trials and scores, but for the suite's metrics."""
    own = () if case.metrics is None else suite.metrics_of(case)
    return digest(replace(case, metrics=None, extra={}, drafted=False), case.metrics is None, own)


def _shared_parts_edited(old: Subject, new: Subject, snapshot: Snapshot) -> list[str]:
    """Name the edited parts of a suite that may bear on any of its cases."""
    edited = []
    before = {spec.name: digest(spec) for spec in old.suite.metrics}
    after = {spec.name: digest(spec) for spec in new.suite.metrics}
    if names := [name for name in {**before, **after} if before.get(name) != after.get(name)]:
        edited.append(f"the suite's metrics ({listing(names)})")
    for key in ("system", "mcp_servers", "workspace", "tools", "max_steps", "setup"):
        if getattr(old.suite, key) != getattr(new.suite, key):
            edited.append(f"the suite's `{key}`")
    if _environment(old.suite) != _environment(new.suite):
        edited.append("the suite's `environment`")
    files = [Path(name) for name in new.scorer.file_hashes()]
    return edited + [str(path) for path in files if snapshot.differs(path)]


def _environment(suite: Suite) -> object:
    spec = suite.environment
    return spec and (spec.name, spec.options, spec.source)


def _with_only(subject: Subject, names: Sequence[str]) -> Subject | None:
    wanted = set(names)
    cases = tuple(case for case in subject.suite.cases if case.id in wanted)
    queries = tuple(case for case in subject.queries if case.id in wanted)
    if not cases and not queries:
        return None
    # Queries of triggering are tested only beside cases that are scored.
    suite = replace(subject.suite, cases=cases or subject.suite.cases)
    return replace(subject, suite=suite, queries=queries)


def runs_code(subject: Subject) -> bool:
    """Tell whether the suite has Python of its own, which runs in our process."""
    suite = subject.suite
    if suite.environment and ":" in suite.environment.name:
        return True
    specs = (spec for case in suite.cases for spec in suite.metrics_of(case))
    return any(runs_user_code(spec) for spec in specs)


def files_of_user_classes(subject: Subject, settings: Settings) -> set[Path]:
    """Return the source files of the suite's metrics and environment that are installed or passed.

    Python has imported these already, so a gate cannot use them as they were at the ref.
    """
    classes = subject.scorer.user_classes()
    spec = subject.suite.environment
    passed = settings.environments
    if spec and not is_named_by_path(spec, passed):
        classes.append(load_class(spec, passed))
    packages = {_package_of(base.__module__) for each in classes for base in each.__mro__}
    packages.discard("skilleval")
    files = set()
    for name, module in list(sys.modules.items()):
        if _package_of(name) in packages and (file := getattr(module, "__file__", None)):
            files.add(Path(file))
    return files


def _package_of(module: str) -> str:
    return module.partition(".")[0]
