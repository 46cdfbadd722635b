"""Keep a run to the cases whose images and PDFs its models can read."""

from skilleval.core.errors import InputError, Problem
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.subject import NothingToScore, Subject
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async
from skilleval.runs.readers import Reading, cases_with_files, readings, require_readers


def readable_by(
    context: RunContext, subject: Subject, *, only_plans: bool = False, keeps_critical: bool = False
) -> Subject:
    """Refuse the cases that a model cannot read, or with --skip-missing, skip and name them.

    Skipping may take a few calls, to test a server. A command that `only_plans` makes none. With
    `keeps_critical`, a critical case is refused and never skipped.
    """
    suite = subject.suite
    if not context.settings.skip_missing:
        require_readers(context, suite, subject.scorer)
        return subject
    may_call = not (only_plans or context.settings.offline)
    with_queries = replace(suite, cases=(*suite.cases, *subject.queries))
    unread: dict[str, list[Reading]] = {}
    for reading in readings(context, with_queries, subject.scorer):
        if fault := _fault(reading, may_call):
            unread.setdefault(fault, []).append(reading)
    if not unread:
        return subject
    skipped: set[str] = set()
    for fault, found in unread.items():
        critical = [reading for reading in found if reading.case.critical]
        if keeps_critical and critical:
            message = f"{fault} A gate skips no critical case: {cases_with_files(critical, 5)}."
            raise InputError(Problem(message, "Name a model that can.", suite.path))
        ids = {reading.case.id for reading in found}
        text = f"Skipped {count(len(ids), 'case')}: {cases_with_files(found, 50)}. {fault}"
        subject = subject.with_warning("skipped_cases", text)
        skipped |= ids
    cases = tuple(case for case in suite.cases if case.id not in skipped)
    if not cases:
        message = f"No case is left that can be run. {' '.join(unread)}"
        raise NothingToScore(Problem(message, "Name a model that can.", suite.path))
    queries = tuple(case for case in subject.queries if case.id not in skipped)
    return replace(subject, suite=suite.keeping(cases), queries=queries)


def _fault(reading: Reading, may_call: bool) -> str | None:
    """Ask a model that failed before again, since its server may have been mended."""
    kind = reading.file.kind
    if may_call and not reading.reader.has_passed_before(kind):
        return run_async(reading.reader.fault(kind))
    return reading.reader.earlier_fault(kind)
