"""Reports as JUnit XML."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skilleval.analysis.report import Report
from skilleval.core.text import points, visible
from skilleval.render.figures import span

# A test's name; None, "failure", "error" or "skipped"; and why.
Test = tuple[str, str | None, str]

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_BY_VERDICT = {
    "worse": "failure",
    "harmful": "failure",
    "inconclusive": "skipped",
    "undecided": "skipped",
    "untested": "skipped",
}


def _tests(report: Report) -> Iterator[Test]:
    if not report.complete:
        yield "gate" if report.gate else "run", "error", report.stopped or ""
    elif gate := report.gate:
        state = "failure" if gate.blocks else "skipped" if gate.status == "inconclusive" else None
        yield "gate", state, f"{gate.status}: {' '.join(gate.reasons)}"
        for each in gate.suspects:
            if each.confirmed:
                why = "passed {}/{} before, and {}/{} now".format(*each.before, *each.after)
                yield f"{each.case} {each.metric}", "failure", why
    else:
        # In an ablation, "worse without it" is good news.
        sections = {section.arm: section.verdict for section in report.sections}
        for row in report.headline:
            verdict = sections.get(row.arm, row.verdict)
            why = f"{verdict}: {points(row.delta)} points ({span(row)})"
            yield f"{row.arm} against {row.baseline}", _BY_VERDICT.get(verdict), why


def junit(reports: Sequence[Report]) -> str:
    root = Element("testsuites", name="skilleval")
    for report in reports:
        name = visible((report.skill or report.suite).name)
        suite = SubElement(root, "testsuite", name=name, time=f"{report.seconds:.3f}")
        for test, state, why in _tests(report):
            case = SubElement(suite, "testcase", classname=name, name=visible(test))
            if state:
                SubElement(case, state, message=visible(why))
            SubElement(case, "system-out").text = visible("\n".join([why, *report.warnings]))
    for parent in (root, *root):
        for count, tag in {"tests": "testcase", **_COUNTS}.items():
            parent.set(count, str(len(parent.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
