"""Lay out a saved run with the page of the command that made it."""

from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.commands.gate.comment import comment
from skilleval.commands.report.gates import export_gates, is_of_many_skills
from skilleval.commands.report.mocks import mocks_of
from skilleval.commands.report.stages import stage_folder
from skilleval.core.records import replace
from skilleval.experiment.results import as_json, from_json
from skilleval.render.benchmark import benchmark
from skilleval.render.blocks import Fold
from skilleval.render.html.document import html_page
from skilleval.render.html.shown_run import ShownRun
from skilleval.render.junit import junit
from skilleval.render.markdown import markdown
from skilleval.render.mocks_file import mocks_file
from skilleval.render.page import Page, plain_page
from skilleval.render.trials_csv import trials_csv
from skilleval.runs.folder import RunFolder

# Format 1 stores these questions under names that are not those of their commands.
_ASKED_BY = {"aa": "compare", "company": "compare", "changes": "ablate"}


def page(result: Mapping[str, Any], full: bool) -> Page:
    """Return the command's own page. A stage, such as a gate's recheck, gets a plain one."""
    module = _module_of(result, "page")
    if module is None:
        return plain_page(from_json(result, Report), full)
    found: Page = module.page(result, full)
    return found


def saved_result(folder: RunFolder) -> dict[str, Any]:
    manifest = folder.manifest()
    path = str(folder.path)
    stored = folder.report(dict[str, Any])
    if stored is None:
        # It was killed, perhaps between stages, so whatever its trials show is not its result.
        return dict(as_json(analyse(replace(manifest, outcome=None), list(folder.trials()), path)))
    stored["run"] = path
    # Through its record, so that a damaged one is refused, and an old one gets the newer keys.
    result = {**stored, **as_json(from_json(stored, record_of(stored)))}
    if "skills" in stored:
        # A row has keys that its record has no field for, such as the kinds of its warnings.
        rows = zip(stored["skills"], result["skills"], strict=True)
        result["skills"] = [stored_row | row for stored_row, row in rows]
    return result


def record_of(result: Mapping[str, Any]) -> type[Report]:
    """Return the record that the result's command makes."""
    if not result.get("complete") and result.get(str(result.get("command"))) is None:
        return Report  # It stopped before its command had anything to add.
    module = _module_of(result, "result")
    kind: type[Report] = module.SHAPES[0] if module else Report
    return kind if issubclass(kind, Report) else Report


def _module_of(result: Mapping[str, Any], part: str) -> ModuleType | None:
    """Return the `page` or `result` module of the command that made a result, if it has one.

    The command's name comes from a file, so only our own commands are imported.
    """
    asked = str(result.get("command"))
    name = _ASKED_BY.get(asked, asked)
    folder = Path(__file__).parent.parent / name
    if name == "report" or not name.isidentifier() or not (folder / f"{part}.py").is_file():
        return None
    return import_module(f"skilleval.commands.{name}.{part}")


def export(folder: RunFolder, result: Mapping[str, Any], form: str) -> Iterable[str]:
    """Return the run in one of the formats for files, in pieces."""
    if is_of_many_skills(result):
        return export_gates(result, form, lambda run: shown_run(run, saved_result(run)))
    if form == "mocks":
        return [mocks_file(mocks_of(folder))]
    if form == "html":
        return html_page(shown_run(folder, result), partial(shown_stage, folder))
    if form == "markdown" and result.get("gate"):
        return [comment(result)]
    laid_out = page(result, full=False)
    if form == "markdown":
        # A file keeps the tables that a screen leaves out, but not what only HTML unfolds.
        blocks = page(result, full=not result.get("gate")).blocks
        return [markdown([block for block in blocks if not isinstance(block, Fold)])]
    if form == "junit":
        return [junit(laid_out.suites)]
    if form == "csv" and laid_out.table is not None:
        return [laid_out.table]
    manifest = folder.manifest()
    trials = list(folder.trials())
    if form == "csv":
        return trials_csv(manifest.suite, trials, folder.evidence)
    return [benchmark(from_json(result, Report), manifest, trials, folder.evidence)]


def shown_run(folder: RunFolder, result: Mapping[str, Any]) -> ShownRun:
    return ShownRun(
        blocks=page(result, full=True).blocks,
        report=from_json(result, Report),
        manifest=folder.manifest(),
        trials=list(folder.trials()),
        read=folder.evidence,
    )


def shown_stage(folder: RunFolder, name: str) -> ShownRun:
    stage = stage_folder(folder, name)
    return replace(shown_run(stage, saved_result(stage)), is_stage=True)


def exported(result: Mapping[str, Any], form: str) -> Iterable[str]:
    """Return the run that a result names, in one of the formats for files."""
    return export(RunFolder(Path(result["run"])), result, form)
