"""Read the tests that a configuration keeps in other files, and those of its scenarios."""

import re
from typing import Any

from skilleval.inputs.limits import MAX_CASES
from skilleval.inputs.promptfoo.assertion_types import TYPES
from skilleval.inputs.references import CannotRun, References
from skilleval.inputs.table_file import column_name, read_csv_as_spelt
from skilleval.inputs.templates import as_list
from skilleval.inputs.unused import is_empty

_TYPED = re.compile(
    rf"((?:not-)?(?:{'|'.join(sorted(TYPES, key=len, reverse=True))}))"
    r"(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?",
    re.DOTALL,
)
_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}


def tests_in(reference: str, files: References) -> list[Any]:
    """Return the tests of the files that a path or a pattern stands for."""
    if re.match(r"(?!file)\w+://", reference):
        raise CannotRun(f"{reference} is not a file of the repository")
    tests: list[Any] = []
    for each in files.matching(reference):
        refuse_too_many(tests)
        if each.lower().endswith(".csv"):
            tests += _tests_of_csv(each, files)
            continue
        if not each.lower().endswith((".yaml", ".yml", ".json", ".jsonl")):
            raise CannotRun(f"{each} is not a YAML, JSON or CSV file")
        data = files.data(each)
        for test in data if isinstance(data, list) else [data]:
            if isinstance(test, dict) and isinstance(test.get("vars"), str):
                folder = each.removeprefix("file://").rpartition("/")[0] or "."
                test["vars"] = f"{folder}/{test['vars'].removeprefix('file://')}"
            tests.append(test)
    return tests


def listed(given: Any, files: References) -> list[Any]:
    """Return a list of tests, with the content of each file that it names in that one's place."""
    found = []
    for each in as_list(given):
        found += tests_in(each, files) if isinstance(each, str) else [each]
        refuse_too_many(found)
    return found


def refuse_too_many(tests: list[Any]) -> None:
    if len(tests) > MAX_CASES:
        raise CannotRun(f"they make more cases than the limit of {MAX_CASES:,}")


def mapping_at(owner: dict[str, Any], key: str, files: References) -> dict[str, Any]:
    """Return a mapping that is written out, or that stands in files."""
    value = owner.get(key)
    if is_empty(value):
        return {}
    if isinstance(value, dict):
        return value
    merged: dict[str, Any] = {}
    for reference in as_list(value):
        if not isinstance(reference, str) or not reference.endswith((".yaml", ".yml", ".json")):
            raise CannotRun(f"`{key}` is not written out as a mapping")
        for each in files.matching(reference):
            if not isinstance(data := files.data(each), dict):
                raise CannotRun(f"{each} holds no mapping")
            merged |= data
    return merged


def scenario_tests(scenarios: Any, files: References) -> list[dict[str, Any]]:
    """Return each test of a scenario once for each entry of that scenario's `config`."""
    found = []
    for scenario in listed(scenarios, files):
        if not isinstance(scenario, dict) or is_empty(scenario.get("config")):
            raise CannotRun("a scenario has no `config`")
        tests = listed(scenario.get("tests"), files) or [{}]
        for shared in listed(scenario["config"], files):
            found += [_merged(shared, test, files) for test in tests]
            refuse_too_many(found)
    return found


def _merged(shared: Any, test: Any, files: References) -> dict[str, Any]:
    if not isinstance(shared, dict) or not isinstance(test, dict):
        raise CannotRun("a scenario has a test that is no mapping")
    merged = shared | test
    for key in ("vars", "options"):
        merged[key] = mapping_at(shared, key, files) | mapping_at(test, key, files)
    merged["assert"] = [*as_list(shared.get("assert")), *as_list(test.get("assert"))]
    return merged


def _tests_of_csv(reference: str, files: References) -> list[dict[str, Any]]:
    text = files.text(reference)
    column = re.search(r"(?i)__expected\d*", text) or re.search(r"[^,;\t\n\"]+", text)
    required = [column_name(column[0])] if column else []
    rows = read_csv_as_spelt(files.findings_of(reference), required)
    return [_test_of_row({key: str(cell) for key, cell in row.items()}) for row in rows]


def _test_of_row(row: dict[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}}
    thresholds = {}
    for heading, cell in row.items():
        column = heading.lower()
        if not column.startswith("__"):
            test["vars"][heading] = cell
        elif not cell.strip():
            continue
        elif column.startswith("__expected"):
            test["assert"].append(_assertion_of(cell.strip()))
        elif column in ("__prefix", "__suffix"):
            test["options"][column[2:]] = cell
        elif setting := re.fullmatch(r"__config:__expected(\d{0,9}):threshold", column):
            thresholds[int(setting[1] or 1)] = _with_decimal_point(cell)
        elif column == "__threshold":
            test["threshold"] = _with_decimal_point(cell)
        else:
            test[heading[2:]] = cell
    for number, assertion in enumerate(test["assert"], 1):
        if number in thresholds:
            assertion["threshold"] = thresholds[number]
    return test


def _with_decimal_point(cell: str) -> str:
    """Read 0,5 as a spreadsheet means it in many languages. No thousands start with a 0."""
    return re.sub(r"^\s*0,", "0.", cell)


def _assertion_of(cell: str) -> dict[str, Any]:
    """Read a cell such as `icontains: Paris`. With no type, it is the exact answer."""
    start, colon, rest = cell.partition(":")
    if colon and start in _SHORT_NAMES:
        return {"type": _SHORT_NAMES[start], "value": rest.strip()}
    if re.fullmatch(r"file://.*\.([cm]?[jt]s|py)(:\w+)?", cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    typed = _TYPED.fullmatch(cell)
    if not typed:
        return {"type": "equals", "value": cell}
    assertion = {"type": typed[1], "value": (typed[3] or "").strip() or None}
    return assertion | {"threshold": typed[2]} if typed[2] else assertion
