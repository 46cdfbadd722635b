"""Lay out a saved run with the page of the command that made it."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from skilleval.analysis.report import Report
from skilleval.experiment.results import from_json
from skilleval.render.benchmark import benchmark
from skilleval.render.html.document import html_page
from skilleval.render.junit import junit
from skilleval.render.markdown import markdown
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
    laid_out = page(result, full=form == "html")
    if form == "markdown":
        return [markdown(laid_out.blocks)]
    if form == "junit":
        return [junit(laid_out.suites)]
    if form == "csv" and laid_out.table is not None:
        return [laid_out.table]
    manifest = folder.manifest()
    trials = list(folder.trials())
    if form == "csv":
        return trials_csv(manifest.suite, trials, folder.evidence)
    report = from_json(result, Report)
    if form == "html":
        return [html_page(laid_out.blocks, report, manifest, trials, folder.evidence)]
    return [benchmark(report, manifest, trials, folder.evidence)]


def exported(result: Mapping[str, Any], form: str) -> Iterable[str]:
    """Return the run that a result names, for standard output."""
    return export(RunFolder.open(Path(result["run"])), result, form)
