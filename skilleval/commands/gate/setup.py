"""Get every suite in a gate ready, so that none is refused after another was paid for."""

from collections.abc import Sequence

from skilleval.core.errors import InputError, Problem
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.experiment.change import Change
from skilleval.experiment.subject import Subject
from skilleval.inputs.snapshot import Snapshot
from skilleval.runs.context import RunContext
from skilleval.tools.setup import SetupFailed

_MENDED = " If this change mends it, a maintainer can give --accept-suite."


def require_critical_cases(changes: Sequence[Change]) -> None:
    """Refuse a gate whose suite, now or at the ref, was loaded without a critical case."""
    fix = "Mend the case, or remove its `critical`."
    for change in changes:
        if change.current:
            _require_critical(change.current, "", fix)
        if change.subject and change.is_held:
            _require_critical(change.subject, " of the old suite", fix + _MENDED)
        elif change.subject:
            _require_critical(change.subject, "", fix)


def _require_critical(subject: Subject, whose: str, fix: str) -> None:
    if subject.skipped_critical:
        message = f"A gate skips no critical case{whose}: {listing(subject.skipped_critical)}."
        raise InputError(Problem(message, fix, subject.suite.path))


def set_up_all(context: RunContext, changes: Sequence[Change], snapshot: Snapshot | None) -> None:
    for change in changes:
        for subject in (change.subject, change.suite_changes.proposed):
            if subject is None:
                continue
            cases = (*subject.suite.cases, *subject.queries)
            try:
                context.set_up(replace(subject.suite, cases=cases))
            except SetupFailed as error:
                raise SetupFailed(
                    [_at_the_ref(each, snapshot) for each in error.problems]
                ) from None


def _at_the_ref(problem: Problem, snapshot: Snapshot | None) -> Problem:
    """Name the old suite as git does, since its copy is gone after the gate."""
    path = snapshot.named(problem.path) if snapshot else problem.path
    if path == problem.path:
        return problem
    return replace(problem, path=path, fix=problem.fix + _MENDED)
