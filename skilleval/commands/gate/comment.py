"""Write a gate's result as a pull-request comment: a short head, and then details in folds.

The head names every skill that did not pass. Only details are ever left out for length.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from skilleval.commands.gate.advice import chosen_checks, failed_checks, how_often, next_step
from skilleval.commands.gate.result import FailedCheck, GateReport
from skilleval.commands.gate.skill_page import skill_page
from skilleval.commands.gate.status import (
    caveats,
    changed,
    having,
    headline,
    name_of,
    names_of,
    reports_in,
    shared_warnings,
    status_of,
    tally,
)
from skilleval.core.text import count, listing
from skilleval.render.blocks import Block, Note
from skilleval.render.markdown import LONGEST, MARKER, escape, escape_within, fold, size
from skilleval.render.shared_steps import for_any_checkout

# So many lines may stand before the first fold, blank ones included.
_HEAD_LINES = 25
_SKILLS_EXPLAINED = 3
_CHECKS_QUOTED = 8
# The sizes below are in bytes. Together they keep the head well under GitHub's limit.
_NAME = 200
_QUOTE = 500
_SENTENCES = 1200
_ALL_NAMES = 30_000
_SMALLEST_FOLD = 3000
_LAST_NOTE = 1500
# These warnings tell of something that a skill's pass does not cover.
_CAUTIONS = ("triggering_untested", "new_skill", "settings_edited")
# These tell of a skill that has no row of its own, so they go before other warnings.
_SKILLS_LEFT_OUT = ("deleted_skill", "skills_not_gated", "broken_skill")

Paragraph = list[str]


def comment(result: Mapping[str, Any]) -> str:
    reports = reports_in(result)
    warnings = shared_warnings(result, reports)
    kinds = dict(zip(result["warnings"], result.get("warning_kinds", ()), strict=False))
    warnings.sort(key=lambda warning: kinds.get(warning) not in _SKILLS_LEFT_OUT)
    head = "\n\n".join("\n".join(lines) for lines in _head(reports, warnings))
    details = _details(reports, warnings, LONGEST - size(head) - _LAST_NOTE)
    return "\n\n".join([head, *details]) + "\n"


def _head(reports: Sequence[GateReport], warnings: Sequence[str]) -> list[Paragraph]:
    worst_first = changed(reports)
    explained = worst_first[:_SKILLS_EXPLAINED]
    title = [MARKER, f"### {escape_within(headline(reports), _SENTENCES)}"]
    reasons = [[_reason(report)] for report in explained]
    ending = []
    if explained:
        label = "Next" if len(worst_first) == 1 else f"Next, for {_name(explained[0])}"
        advice = next_step(explained[0])
        ending.append([f"**{label}:** {escape(advice.text)}"])
        if status_of(explained[0]) != "pass" and (commands := for_any_checkout(advice.steps)):
            ending.append(["```sh", *commands, "```"])
    if len(reports) > 1:
        ending.append([escape(tally(reports)), *_other_skills(worst_first[_SKILLS_EXPLAINED:])])
    if warnings:
        label = "Warning" if len(warnings) == 1 else count(len(warnings), "warning")
        ending.append([f"**{label}:** {escape_within(' '.join(warnings), _SENTENCES)}"])

    # A blank line follows each paragraph. The failed checks share the lines that are left.
    room = _HEAD_LINES - sum(len(lines) + 1 for lines in (title, *reasons, *ending))
    waiting = sum(bool(failed_checks(report.gate)) for report in explained)
    for report, lines in zip(explained, reasons, strict=True):
        if failed_checks(report.gate):
            checks, left_out = chosen_checks(report.gate, min(_CHECKS_QUOTED, room // waiting))
            if not all(check.confirmed for check in checks):
                lines[0] += " These checks fell most, though any one alone may be luck:"
            lines.extend(_check_lines(checks, left_out))
            room -= len(checks)
            waiting -= 1
    return [title, *reasons, *ending]


def _name(report: GateReport) -> str:
    return escape_within(name_of(report), _NAME)


def _reason(report: GateReport) -> str:
    gate = report.gate
    status = status_of(report)
    reasons = " ".join(gate.reasons)
    if status == "fail":
        verdict = "fails."
    elif status == "incomplete":
        verdict = "has no verdict, because its run is incomplete."
        reasons = report.stopped or reasons
    elif status == "pass":
        verdict = "passes."
    elif gate.blocks:
        verdict = f"is {status}, which --strict fails."
    else:
        verdict = f"is {status}. That is not a pass, though only --strict would fail it."
    line = f"**{_name(report)} {verdict}** {escape_within(reasons, _SENTENCES)}"
    if caution := _caution(report) or caveats(report):
        line += f" **Caution:** {escape_within(caution, _SENTENCES)}"
    return line


def _caution(report: GateReport) -> str:
    """Say what a reviewer must know before trusting a pass."""
    gate = report.gate
    if status_of(report) != "pass":
        return ""
    sentences = [caveats(report)]
    if gate.accepted:
        sentences.append("With --accept-suite, it was tested on this change's own suite.")
    elif gate.suite_changes:
        sentences.append(f"This change also {listing(gate.suite_changes)}.")
    sentences += [warning for warning in report.warnings if warning.kind in _CAUTIONS]
    return " ".join(sentences).strip()


def _check_lines(checks: Sequence[FailedCheck], left_out: int) -> list[str]:
    lines = [_check_line(check) for check in checks]
    if lines and left_out:
        lines[-1] += f" ({count(left_out, 'more check')} got worse too.)"
    return lines


def _check_line(check: FailedCheck) -> str:
    case = escape_within(check.case_name, _NAME)
    return f'- {case}: "{escape_within(check.text, _QUOTE)}" {how_often(check)}.'


def _other_skills(reports: Sequence[GateReport]) -> list[str]:
    """Name the skills that the head has no room to explain, on one line for each status."""
    groups = {
        "Also failed": having("fail", reports),
        "Incomplete": having("incomplete", reports),
        "Untested": having("untested", reports),
        "Inconclusive": having("inconclusive", reports),
        "Passed with a caution": [report for report in reports if _caution(report)],
    }
    groups = {label: members for label, members in groups.items() if members}
    return [
        f"- **{label}:** {_names_within(members, _ALL_NAMES // len(groups))}."
        for label, members in groups.items()
    ]


def _names_within(reports: Sequence[GateReport], room: int) -> str:
    """List as many names as fit in `room` bytes, and count the rest."""
    names = [escape(name) for name in names_of(reports)]
    fitting = 0
    for name in names:
        room -= size(name) + len(", ")
        if room < 0:
            break
        fitting += 1
    return listing(names, max(1, fitting))


def _details(reports: Sequence[GateReport], warnings: Sequence[str], room: int) -> list[str]:
    """Fold each changed skill's whole page, the worst first, for as long as there is room."""
    pages: list[tuple[str, Sequence[Block]]] = []
    for report in changed(reports):
        name = names_of([report])[0]
        pages.append((f"{name}: {status_of(report)}", skill_page(report, full=True)))
    if warnings:
        notes = [Note(warning, "Warning:") for warning in warnings]
        pages.append((count(len(warnings), "warning"), notes))
    unchanged = names_of(having("unchanged", reports))
    if unchanged and len(reports) > 1:
        names = Note(f"{listing(unchanged, len(unchanged))}.")
        pages.append((count(len(unchanged), "unchanged skill"), [names]))

    parts = []
    for summary, blocks in pages:
        if room < _SMALLEST_FOLD:
            break
        parts.append(fold(summary, blocks, room))
        room -= size(parts[-1]) + len("\n\n")
    if left_out := [summary for summary, _ in pages[len(parts) :]]:
        names_left_out = escape_within(listing(left_out), _SENTENCES)
        parts.append(
            f"To fit GitHub's size limit, these details are left out: {names_left_out}. "
            "The gate's JSON and its run folders hold everything."
        )
    return parts
