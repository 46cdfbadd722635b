"""Hand a gate's result to the terminal, to files, and to GitHub Actions."""

import os
import secrets
from pathlib import Path

from skilleval.analysis.report import Report
from skilleval.cli.options import FAILED, INCOMPLETE
from skilleval.cli.output import console, print_json, say, warn
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.render.blocks import Block, Grid, Note, Title
from skilleval.render.junit import junit
from skilleval.render.markdown import MARKER, markdown
from skilleval.render.page import page
from skilleval.render.terminal import draw
from skilleval.studies.gates import Gates


def clear_outputs(*files: Path | None) -> None:
    """An earlier result must not pass for this run's, should this one end in an error."""
    for file in files:
        if file and file.is_file() and (head := file.read_bytes()[:200]):
            if MARKER.encode() in head or b'<testsuites name="skilleval"' in head:
                file.unlink()
            elif file.suffix.lower() in (".yaml", ".yml", ".json") or file.name == "SKILL.md":
                fix = "--junit and --markdown each take the name of a file to write."
                raise InputError(Problem("This would be overwritten.", fix, str(file)))


def publish_gate(
    result: Report | Gates, as_json: bool, junit_file: Path | None, markdown_file: Path | None
) -> int:
    """Returns the exit code."""
    reports = result.skills if isinstance(result, Gates) else (result,)
    blocks = _summary(result) if isinstance(result, Gates) else page(result)
    on_github = os.environ.get("GITHUB_ACTIONS") == "true"
    if as_json:
        for each in (result, *reports):
            for warning in each.warnings:
                warn(warning)
        print_json(result)
    elif on_github:
        # A line of a suite or a model that starts with :: would else be a workflow command.
        print(f"::stop-commands::{(token := secrets.token_hex())}")
        draw(blocks, console())
        print(f"::{token}::", flush=True)
    else:
        draw(blocks, console())
    if junit_file:
        write_whole(junit_file, junit(reports).encode())
    if markdown_file:
        write_whole(markdown_file, markdown(blocks).encode())
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(f"\n{markdown(blocks)}")
    for report in reports:
        _annotate(report, on_github)
    if any(report.complete and report.gate and report.gate.blocks for report in reports):
        return FAILED
    return 0 if result.complete else INCOMPLETE


def _status(report: Report) -> str:
    if not report.complete or report.gate is None:
        return "incomplete"
    if report.gate.untested:
        return "untested"
    return "unchanged" if report.gate.unchanged else report.gate.status


def _name(report: Report) -> str:
    return (report.skill or report.suite).name


def _summary(gates: Gates) -> list[Block]:
    table = Grid(["skill", "gate"], [[_name(report), _status(report)] for report in gates.skills])
    order = ["fail", "incomplete", "untested", "inconclusive", "pass"]
    changed = [report for report in gates.skills if _status(report) in order]
    changed.sort(key=lambda report: order.index(_status(report)))
    pages = [block for report in changed for block in page(report)]
    warnings = list(gates.warnings)
    for report in gates.skills:
        if report not in changed:
            warnings += report.warnings
    return [
        Title(f"All skills: {gates.gate.status}"),
        table,
        *(Note(text, "Warning:") for text in warnings),
        *pages,
    ]


def _annotate(report: Report, on_github: bool) -> None:
    if report.gate is None or report.gate.status == "pass":
        return
    level = "error" if report.gate.blocks or not report.complete else "warning"
    text = f"Gate of {_name(report)}: {_status(report)}. {' '.join(report.gate.reasons)}"
    if on_github:
        say(f"::{level} title=skilleval::" + " ".join(text.replace("%", "%25").split()))
    elif level == "warning":
        warning = f"the gate of {_name(report)} is inconclusive, which exits 0 without --strict."
        if report.gate.untested:
            warning += f" {' '.join(report.gate.reasons)}"
        say(f"Warning: {warning}")
