"""The report of a saved run."""

from dataclasses import replace

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.runs.folder import RunFolder


def saved_report(folder: RunFolder) -> Report:
    manifest = folder.manifest()
    if stored := folder.report(Report):
        return replace(stored, run=str(folder.path))
    # It was killed, perhaps between stages, so whatever its trials show is not its result.
    return analyse(replace(manifest, outcome=None), list(folder.trials()), str(folder.path))
