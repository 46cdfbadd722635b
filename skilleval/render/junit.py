"""Write reports as JUnit XML."""

from collections.abc import Mapping, Sequence
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec import Struct

from skilleval.analysis.report import Comparison, Report
from skilleval.core.text import points, visible
from skilleval.render.figures import span

# A test that passed has the state None.
State = Literal["failure", "error", "skipped"] | None

# Each of these attributes counts the elements of one tag.
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_STATES: Mapping[str, State] = {"worse": "failure", "inconclusive": "skipped"}


class TestCase(Struct, frozen=True):
    name: str
    state: State
    reason: str


class TestSuite(Struct, frozen=True):
    report: Report
    tests: Sequence[TestCase]


def suite_of(report: Report) -> TestSuite:
    """Make one test of each headline comparison. An incomplete run is one error."""
    if not report.complete:
        return TestSuite(report, [TestCase("run", "error", report.stopped or "")])
    return TestSuite(report, [case_of(row) for row in report.headline])


def case_of(row: Comparison, verdict: str = "", states: Mapping[str, State] = _STATES) -> TestCase:
    """Make a test of a comparison. A command may give it a verdict and states of its own."""
    verdict = verdict or row.verdict
    reason = f"{verdict}: {points(row.delta)} points ({span(row)})"
    return TestCase(f"{row.arm} against {row.baseline}", states.get(verdict), reason)


def junit(suites: Sequence[TestSuite]) -> str:
    root = Element("testsuites", name="skilleval")
    for suite in suites:
        report = suite.report
        name = visible((report.skill or report.suite).name)
        element = SubElement(root, "testsuite", name=name, time=f"{report.seconds:.3f}")
        for test in suite.tests:
            case = SubElement(element, "testcase", classname=name, name=visible(test.name))
            if test.state:
                SubElement(case, test.state, message=visible(test.reason))
            output = "\n".join([test.reason, *report.warnings])
            SubElement(case, "system-out").text = visible(output)
    for parent in (root, *root):
        for attribute, tag in _COUNTS.items():
            parent.set(attribute, str(len(parent.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
