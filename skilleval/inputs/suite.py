"""Read a suite: a YAML file, or a table of cases alone."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.text import count, listing
from skilleval.core.values import as_text, digest
from skilleval.inputs.cases import CaseReader, read_case_table
from skilleval.inputs.environment import read_environment
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.limits import ENOUGH_ERRORS, MAX_CASES
from skilleval.inputs.lint import warn_of_gaps, warn_of_repeats
from skilleval.inputs.metrics import MetricReader, MetricRules
from skilleval.inputs.published import PublishedReader, entries_of, home_of
from skilleval.inputs.schemas import suite_schema
from skilleval.inputs.table_file import TABLE_SUFFIXES
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map, line_of
from skilleval.inputs.unused import UnusedKeys
from skilleval.inputs.validate import Checker, is_blank
from skilleval.inputs.yaml_file import parse_yaml

_SCHEMA = suite_schema({"type": "object"}, {})


def load_suite(
    findings: Findings, rules: MetricRules, may_be_empty: bool = False, scored: bool = True
) -> Suite:
    """`may_be_empty` lets a published file with no cases pass with a warning.

    Without `scored`, its cases need no metric: `trigger` brings its own.
    """
    path, reader, home = findings.path, MetricReader(rules), None
    tree, text = (None, "") if path.suffix.lower() in TABLE_SUFFIXES else _read_tree(findings)
    rows: list[Any]
    unused = UnusedKeys()
    if tree is None:
        suite = Suite(path.stem, "1", (), (MetricSpec("exact", "exact"),))
        sound, source, rows, line = True, findings, read_case_table(findings), None
    elif (entries := entries_of(tree)) is not None:
        # It has no version to raise, and a case that nothing can score is skipped, not refused.
        published = PublishedReader(tree, entries, findings, unused)
        names = published.names
        suite = Suite(names[0], "", (), written_for=tuple(names))
        home = home_of(path)
        sound, source, rows, line = False, findings, published.rows(text), None
        if not rows and may_be_empty:
            findings.raise_errors()
            if not published.skipped:
                fix = "`init --draft` writes some."
                findings.warn(None, "It has no cases, so it cannot be run.", fix, kind="no_cases")
            unused.warn(findings)
            return suite
        if not rows and published.skipped:
            raise findings.fatal(None, f"No case can be run: {published.why_skipped()}.")
    else:
        data = Checker(_SCHEMA).read(tree, "the suite", findings, line=1)
        metrics = reader.read(tree["metrics"], findings, 1) if "metrics" in data else ()
        world = None
        if "environment" in data:
            world = read_environment(tree["environment"], findings, line_of(tree, "environment"))
            metrics = metrics if "metrics" in data else (MetricSpec("reward", "reward"),)
        suite = Suite(
            name=data.get("name", "").strip(),
            version=data.get("version", "1").strip(),
            cases=(),
            metrics=metrics,
            system=data.get("system", "").strip(),
            generic=data.get("generic"),
            workspace=data.get("workspace", False),
            environment=world,
            max_steps=data.get("max_steps"),
        )
        sound, line = not findings.errors, line_of(tree, "cases")
        source, rows = _case_rows(data.get("cases"), tree, findings)
    if not rows and not findings.errors:
        findings.error(line, "The suite is empty: it has no cases.", "Add some.")
    if len(rows) > MAX_CASES:
        message = f"The suite has {len(rows):,} cases, over the limit of {MAX_CASES:,}."
        raise source.fatal(None, message, "Split it.")

    case_reader = CaseReader(reader, source, suite, home or source.path.parent, unused)
    cases = _read_cases(rows, case_reader, source)
    unused.warn(source)
    if home:
        # In the words of the published formats.
        source.errors[:] = [
            replace(e, message=e.message.replace("`input`", "`prompt`")) for e in source.errors
        ]
    suite = replace(suite, cases=tuple(case for case, _ in cases))
    _check_scoring(suite, cases if scored else [], rules, source, sound)
    warn_of_repeats(cases, source)
    warn_of_gaps(suite, source)
    findings.raise_errors()
    # In order of id, since the order of the rows changes no result.
    by_id = sorted(suite.cases, key=lambda case: case.id)
    content = digest(suite.system, suite.generic, suite.metrics, by_id)
    if suite.workspace or suite.environment or suite.max_steps:
        setting = suite.environment and replace(suite.environment, path="", line=None)
        content = digest(content, suite.workspace, setting, suite.max_steps)
    return replace(suite, path=str(path), hash=content)


def _read_tree(findings: Findings) -> tuple[Any, str]:
    text = read_text(findings)
    if findings.path.suffix.lower() == ".json":
        tree = (parse_json(text, findings) if text.strip() else None) or []
    else:
        tree = parse_yaml(text, findings)
    if tree is None:
        raise findings.fatal(1, "The suite is empty.", "`skilleval init` writes a starter.")
    if isinstance(tree, Map) and "cases" not in tree and {"sections", "instructions"} & set(tree):
        fix = "The suite comes second: skilleval compare SKILL SUITE."
        raise findings.fatal(1, "This is a skill, not a suite.", fix)
    return tree, text


def _case_rows(cases: Any, tree: Any, findings: Findings) -> tuple[Findings, list[Any]]:
    """The file in which the cases stand, and their trees."""
    if not isinstance(cases, str):
        return findings, tree["cases"] if cases else []
    source = findings.about(findings.path.parent / cases.strip().replace("\\", "/"))
    if source.path.suffix.lower() not in (*TABLE_SUFFIXES, ".json", ".txt"):
        fix = "Give a list of cases, or the path of a .jsonl, .csv or .tsv file."
        raise findings.fatal(line_of(tree, "cases"), f"`cases` cannot be '{cases}'.", fix)
    return source, read_case_table(source)


def _read_cases(
    rows: list[Any], reader: CaseReader, findings: Findings
) -> list[tuple[Case, int | None]]:
    lines = [line_of(rows, n) or line_of(row) for n, row in enumerate(rows)]
    first: dict[str, int | None] = {}
    for row, line in zip(rows, lines, strict=True):
        if isinstance(row, dict) and not is_blank(row.get("id")):
            name = as_text(row["id"]).strip()
            if name in first:
                message = f"Duplicate case id '{name}' (first on line {first[name]})."
                findings.error(line, message, "Give each case its own id.")
            first.setdefault(name, line)
    cases = []
    for row, line in zip(rows, lines, strict=True):
        if len(findings.errors) > ENOUGH_ERRORS:
            break
        if case := reader.read(row, line):
            cases.append((case, line))
    return cases


def _check_scoring(
    suite: Suite,
    cases: list[tuple[Case, int | None]],
    rules: MetricRules,
    findings: Findings,
    sound: bool,
) -> None:
    """Every case must be scorable before anything is spent on it."""
    # A case that says only whether the skill should fire is for `trigger`.
    cases = [(c, line) for c, line in cases if suite.metrics_of(c) or c.should_trigger is None]
    if sound and cases and not suite.metrics and all(case.metrics is None for case, _ in cases):
        fix = "Add some, such as `metrics: {right: {type: exact}}`."
        findings.error(None, "The suite has no `metrics`.", fix)
        return
    skipped: dict[str, list[tuple[str, int | None]]] = defaultdict(list)
    for case, line in cases:
        weight, errors = 0.0, len(findings.errors)
        for spec in suite.metrics_of(case):
            try:
                if rules.applies(spec, case):
                    weight += spec.weight
                else:
                    skipped[spec.name].append((case.id, line))
            except InputError as error:
                findings.error(line, f"Case '{case.id}', metric '{spec.name}': {error}")
        # With a broken metric above, this would only repeat that error for each case.
        if sound and not weight and not case.unchecked and len(findings.errors) == errors:
            fix = "Give it an `expected`, or `metrics` of its own with a weight above 0."
            findings.error(line, f"No metric can score case '{case.id}'.", fix)
    for spec in suite.metrics if not findings.errors else ():
        try:
            rules.check_against(spec, suite.cases)
        except InputError as error:
            findings.error(None, f"Metric '{spec.name}': {error}")
    for name, places in skipped.items() if not findings.errors else ():
        ids = listing([case for case, _ in places], 4)
        message = f"Metric '{name}' skips {count(len(places), 'case')} with no `expected`: {ids}."
        findings.warn(
            places[0][1], message, "Add it, or limit the metric with `strata`.", kind="no_expected"
        )
