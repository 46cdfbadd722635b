"""Load a suite in any format, and make sure that it can be run."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, Suite
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.core.values import as_text, digest
from skilleval.inputs.cases import CaseReader, CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats import FORMATS
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.limits import ENOUGH_ERRORS, MAX_CASES
from skilleval.inputs.lint import CaseOnLine, warn_of_gaps, warn_of_idle_max_turns, warn_of_repeats
from skilleval.inputs.metrics import MetricReader, MetricRules
from skilleval.inputs.mock_lint import check_names
from skilleval.inputs.tree import line_of
from skilleval.inputs.validate import is_blank

# The cases that each metric skips, by its name and by whether its type is built in.
_Skipped = dict[tuple[str, bool], list[CaseOnLine]]


def load_suite(
    findings: Findings, rules: MetricRules, may_be_empty: bool = False, scored: bool = True
) -> Suite:
    """Read the suite at `findings.path`, or raise InputError with all that is wrong in it.

    With `may_be_empty`, a published file with no cases passes with a warning. Without `scored`,
    the cases need no metric, since `trigger` brings its own.
    """
    file = SuiteFile(findings, MetricReader(rules))
    suite_format = next(each for each in FORMATS if each.claims(file))
    translation = suite_format.translate(file)
    if not translation.rows and may_be_empty and translation.may_be_empty:
        return _empty_suite(translation, file)
    _check_size(translation, findings)

    source = translation.source
    cases = _read_cases(translation, file)
    file.unused.warn(source)
    suite = replace(
        translation.suite, cases=tuple(case for case, _ in cases), skipped=translation.skipped
    )
    scored_cases = cases if scored else []
    _check_scoring(suite, scored_cases, rules, source, translation.requires_metrics)
    check_names(suite, cases, source)
    warn_of_repeats(cases, source)
    warn_of_gaps(suite, source)
    warn_of_idle_max_turns(suite, source)
    findings.raise_errors()
    return replace(suite, path=str(file.path), hash=_hash_of(suite))


def _empty_suite(translation: Translation, file: SuiteFile) -> Suite:
    file.findings.raise_errors()
    if not translation.why_skipped:
        message = "It has no cases, so it cannot be run."
        file.findings.warn(None, message, "`skilleval init` can draft some.", kind="no_cases")
    file.unused.warn(file.findings)
    return replace(translation.suite, skipped=translation.skipped)


def _check_size(translation: Translation, findings: Findings) -> None:
    size = len(translation.rows)
    if size == 0 and translation.why_skipped:
        raise findings.fatal(None, f"No case can be run: {translation.why_skipped}.")
    if size == 0 and not findings.errors:
        findings.error(translation.line, "The suite is empty: it has no cases.", "Add some.")
    if size > MAX_CASES:
        message = f"The suite has {size:,} cases, over the limit of {MAX_CASES:,}."
        raise translation.source.fatal(None, message, "Split it.")


def _hash_of(suite: Suite) -> str:
    # The cases are sorted, since the order of the rows changes no result.
    by_id = sorted(suite.cases, key=lambda case: case.id)
    content = digest(suite.system, suite.generic, suite.metrics, by_id)
    if suite.tools:
        content = digest(content, suite.tools)
    if suite.mcp_servers:
        content = digest(content, suite.mcp_servers)
    if not (suite.workspace or suite.environment or suite.max_steps):
        return content
    environment = None
    if suite.environment:
        environment = replace(suite.environment, path="", line=None)
    return digest(content, suite.workspace, environment, suite.max_steps)


def _read_cases(translation: Translation, file: SuiteFile) -> list[CaseOnLine]:
    rows = translation.rows
    findings = translation.source
    lines = [line_of(rows, index) or line_of(row) for index, row in enumerate(rows)]
    _check_ids_differ(rows, lines, findings)
    readers: dict[Path, CaseReader] = {}
    cases = []
    for row, line in zip(rows, lines, strict=True):
        if len(findings.errors) > ENOUGH_ERRORS:
            break
        source = _source_of(row, findings)
        if source.path not in readers:
            readers[source.path] = CaseReader(
                file.metrics,
                source,
                translation.suite,
                translation.home,
                file.unused,
                translation.input_key,
            )
        if case := readers[source.path].read(row, line):
            cases.append((case, line))
    return cases


def _source_of(row: Any, findings: Findings) -> Findings:
    """Return the findings of the file in which a case stands."""
    if isinstance(row, CaseRow) and row.source:
        return row.source
    return findings


def _check_ids_differ(rows: list[Any], lines: list[int | None], findings: Findings) -> None:
    first_lines: dict[str, int | None] = {}
    for row, line in zip(rows, lines, strict=True):
        if not isinstance(row, dict) or is_blank(row.get("id")):
            continue
        name = as_text(row["id"]).strip()
        if name in first_lines:
            message = f"Duplicate case id '{name}' (first on line {first_lines[name]})."
            _source_of(row, findings).error(line, message, "Give each case its own id.")
        else:
            first_lines[name] = line


def _check_scoring(
    suite: Suite,
    cases: list[CaseOnLine],
    rules: MetricRules,
    findings: Findings,
    requires_metrics: bool,
) -> None:
    """Make sure that every case can be scored, before anything is spent on it."""
    cases = [(case, line) for case, line in cases if not _is_only_for_trigger(case, suite)]
    has_metrics = bool(suite.metrics) or any(
        case.metrics is not None or case.unchecked for case, _ in cases
    )
    if requires_metrics and cases and not has_metrics:
        fix = "Add some, such as `metrics: {right: {type: exact}}`."
        findings.error(None, "The suite has no `metrics`.", fix)
        return
    skipped = _check_each_case(suite, cases, rules, findings, requires_metrics)
    if not findings.errors:
        _check_each_metric(suite, rules, findings)
    if not findings.errors:
        _warn_of_skipped(skipped, findings)


def _is_only_for_trigger(case: Case, suite: Suite) -> bool:
    """Tell whether a case says only whether the skill should be loaded."""
    return case.should_trigger is not None and not suite.metrics_of(case)


def _check_each_case(
    suite: Suite,
    cases: list[CaseOnLine],
    rules: MetricRules,
    findings: Findings,
    requires_metrics: bool,
) -> _Skipped:
    """Report the cases that cannot be scored, and return those that each metric skips."""
    skipped: _Skipped = defaultdict(list)
    for case, line in cases:
        weight = 0.0
        has_error = False
        for spec in suite.metrics_of(case):
            try:
                if rules.applies(spec, case):
                    weight += spec.weight
                else:
                    skipped[spec.name, rules.is_built_in(spec)].append((case, line))
            except InputError as error:
                findings.error(line, f"Case '{case.id}', metric '{spec.name}': {error}")
                has_error = True
        # After an error above, this one would only repeat it.
        if requires_metrics and not weight and not case.unchecked and not has_error:
            fix = "Give it an `expected`, or `metrics` of its own with a weight above 0."
            findings.error(line, f"No metric can score case '{case.id}'.", fix)
    return skipped


def _check_each_metric(suite: Suite, rules: MetricRules, findings: Findings) -> None:
    for spec in suite.metrics:
        try:
            rules.check_against(spec, suite.cases)
        except InputError as error:
            findings.error(None, f"Metric '{spec.name}': {error}")


def _warn_of_skipped(skipped: _Skipped, findings: Findings) -> None:
    for (name, is_built_in), cases in skipped.items():
        _, first_line = cases[0]
        ids = listing([case.id for case, _ in cases], 4)
        how_many = count(len(cases), "case")
        if is_built_in:
            message = f"Metric '{name}' skips {how_many} with no `expected`: {ids}."
            fix = "Add it, or limit the metric with `strata`."
            findings.warn(first_line, message, fix, kind="no_expected")
        else:
            message = f"Metric '{name}' does not apply to {how_many}: {ids}."
            findings.warn(first_line, message, kind="metric_does_not_apply")
