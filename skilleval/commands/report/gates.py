"""Write a gate over many skills in the formats for files."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from skilleval.analysis.analyse import analyse
from skilleval.commands.gate.comment import comment
from skilleval.commands.gate.page import overview, page
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Question
from skilleval.core.records import replace
from skilleval.core.version import VERSION
from skilleval.render.html.document import html_page
from skilleval.render.html.shown_run import ShownRun
from skilleval.render.junit import junit
from skilleval.runs.folder import RunFolder


def is_of_many_skills(result: Mapping[str, Any]) -> bool:
    return result.get("command") == "gate" and "skills" in result


def export_gates(
    result: Mapping[str, Any], form: str, show: Callable[[RunFolder], ShownRun]
) -> Iterable[str]:
    """Return the gate in pieces. `show` lays out one skill's run for HTML."""
    if form == "markdown":
        return [comment(result)]
    if form == "junit":
        return [junit(page(result, full=False).suites)]
    if form != "html":
        message = f"This is a gate over many skills, and the format {form} holds one run."
        fix = "Name one skill's folder inside it."
        raise InputError(Problem(message, fix, result["run"]))

    def open_skill(name: str) -> ShownRun:
        folder = RunFolder(Path(result["run"], name))
        if not folder.path.is_dir():
            raise InputError(Problem("Its folder is missing.", kind="no_stage"))
        return replace(show(folder), is_stage=True)

    return html_page(_shown_overview(result), open_skill)


def _shown_overview(result: Mapping[str, Any]) -> ShownRun:
    """Return the first page as a run with no trials. Those belong to the skills' own runs."""
    manifest = Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=0,
        question=Question("gate", (), margin=0, seed=0),
        skill=None,
        suite=Suite("", "", ()),
        arms=(),
        parameters=None,
    )
    report = analyse(manifest, [], None)
    return ShownRun(overview(result), report, manifest, trials=[], read=lambda trial: None)
