"""Make a matrix from a table of changes in score, with no model."""

import time
from pathlib import Path

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.commands.matrix.cells import tabulate
from skilleval.commands.matrix.result import Cell
from skilleval.core.errors import Notice
from skilleval.core.inputs import Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.version import VERSION
from skilleval.experiment.results import as_json
from skilleval.inputs.deltas_table import read_deltas
from skilleval.inputs.findings import Findings
from skilleval.runs.folder import RunFolder


def from_table(path: Path, settings: Settings) -> Report:
    """Sum up a table. A run folder is written only if --out names one."""
    findings = Findings(path)
    cells: dict[str, list[Cell]] = {}
    extractors = set()
    for (domain, target, extractor), (delta, in_te) in read_deltas(findings).items():
        cells.setdefault(domain, []).append(Cell(target, extractor, delta, in_te=in_te))
        if in_te:
            extractors.add(extractor)

    question = Question("matrix", (), settings.margin, settings.seed)
    suite = Suite(path.stem, "", ())
    manifest = Manifest(RUN_FORMAT, VERSION, time.time(), question, None, suite, (), None)
    warnings = tuple(Notice.of(problem) for problem in findings.warnings)
    manifest = replace(manifest, warnings=warnings, outcome=Outcome())
    run = str(settings.out) if settings.out else None
    report = tabulate(analyse(manifest, [], run), cells, sorted(extractors))
    if settings.out:
        folder = RunFolder.create(settings.out, path.stem)
        folder.write_manifest(manifest)
        folder.write_report(as_json(report))
    return report
