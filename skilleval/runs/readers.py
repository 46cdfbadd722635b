"""Say which models must read a case's images and PDFs, and refuse those that cannot."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from skilleval.core.attachments import Attachment, attachments_in
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Case, Suite
from skilleval.core.text import listing
from skilleval.models.sight import Sight, advice
from skilleval.runs.case_files import obstacles, refusal_of
from skilleval.scoring.scorer import Scorer

if TYPE_CHECKING:
    from skilleval.runs.context import RunContext


class Reading(Struct, frozen=True):
    """One model has to read one file of a case."""

    case: Case
    file: Attachment
    reader: Sight


def attaches_files(suite: Suite, has_own_workspace: bool) -> bool:
    """Tell whether images and PDFs go into the prompt with no case asking for that."""
    return not (suite.workspace or suite.environment or has_own_workspace)


def _cases_as_sent(context: "RunContext", suite: Suite) -> list[Case]:
    """Return the cases whose files go into the prompt. A set-up must have run to tell which."""
    cases = suite.cases
    if not attaches_files(suite, context.capabilities.has_own_workspace):
        cases = tuple(case for case in cases if case.attach_files)
    prepared = (context.setups.prepared(case) for case in cases)
    return [case for case in prepared if case]


def readings(context: "RunContext", suite: Suite, scorer: Scorer) -> Iterator[Reading]:
    """Yield what the tested model must read, and the judge too where it grades the case."""
    for case in _cases_as_sent(context, suite):
        for file in attachments_in(case.files):
            if not context.capabilities.has_own_workspace:
                yield Reading(case, file, context.model.sight)
            metrics = [scorer.metric(spec) for spec in suite.metrics_of(case)]
            is_judged = any(each.needs_judge and each.applies(case) for each in metrics)
            if is_judged and context.judge_stack:
                yield Reading(case, file, context.judge_stack.sight)


def require_readers(context: "RunContext", suite: Suite, scorer: Scorer) -> None:
    """Refuse a model that is known not to read its files, and have the others tested first."""
    for case in _cases_as_sent(context, suite):
        # The files of the other cases were checked when the suite was read.
        if case.setup and (obstacle := next(obstacles(case, suite), None)):
            raise InputError(refusal_of(case, suite, *obstacle))
    refused: dict[str, list[Reading]] = {}
    needed = list(readings(context, suite, scorer))
    for reading in needed:
        if fault := reading.reader.known_fault(reading.file.kind):
            refused.setdefault(fault, []).append(reading)
    if refused:
        raise InputError(_problem(fault, each, suite) for fault, each in refused.items())
    for reading in needed:
        context.sight_tests.require(reading.reader, reading.file.kind)


def cases_with_files(found: list[Reading], most: int) -> str:
    """List cases as in "a (chart.png) and b (scan.pdf)"."""
    names: dict[str, list[str]] = {}
    for reading in found:
        names.setdefault(reading.case.id, []).append(reading.file.name)
    return listing([f"{case} ({', '.join(files)})" for case, files in names.items()], most)


def _problem(fault: str, found: list[Reading], suite: Suite) -> Problem:
    message = f"{fault} The suite has such files in {cases_with_files(found, 5)}."
    return Problem(message, advice(found[0].reader), suite.path)
