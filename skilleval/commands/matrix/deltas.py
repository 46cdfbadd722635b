"""A matrix from a table of deltas, with no model."""

import time
from dataclasses import replace
from pathlib import Path

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.commands.matrix.cells import tabulated
from skilleval.commands.matrix.result import Cell
from skilleval.core.errors import Notice
from skilleval.core.inputs import Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.settings import Settings
from skilleval.core.version import VERSION
from skilleval.experiment.results import as_json
from skilleval.inputs.findings import Findings
from skilleval.inputs.matrix import read_deltas
from skilleval.runs.folder import RunFolder


def from_table(path: Path, settings: Settings) -> Report:
    cells = dict[str, list[Cell]]()
    for (domain, *names), delta in read_deltas(findings := Findings(path)).items():
        cells.setdefault(domain, []).append(Cell(names[0], names[1], delta))
    question, suite = (
        Question("matrix", (), settings.margin, settings.seed),
        Suite(path.stem, "", ()),
    )
    manifest = Manifest(RUN_FORMAT, VERSION, time.time(), question, None, suite, (), None)
    manifest = replace(
        manifest, warnings=tuple(map(Notice.of, findings.warnings)), outcome=Outcome()
    )
    report = tabulated(
        analyse(manifest, [], str(settings.out) if settings.out else None),
        cells,
        sorted({cell.extractor for some in cells.values() for cell in some}),
    )
    if settings.out:
        folder = RunFolder.create(settings.out, path.stem)
        folder.write_manifest(manifest)
        folder.write_report(as_json(report))
    return report
