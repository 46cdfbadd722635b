"""Put the arms' prompts and outputs for one case side by side."""

from pathlib import Path

from skilleval.commands.show.result import ShownCase
from skilleval.core.errors import InputError
from skilleval.core.options import check_range
from skilleval.core.text import listing, suggest
from skilleval.experiment.entry import entry
from skilleval.runs.folder import RunFolder


@entry
def show(run: str | Path, case: str = "", *, repeat: int | None = None) -> ShownCase:
    """Return one case of a saved run, with its trials: all, or those of one repeat, from 1."""
    check_range("--repeat", repeat, 1)
    folder = RunFolder.open(Path(run))
    manifest = folder.manifest()
    # A run that only holds stages has a suite, and no trials of it.
    cases = {each.id: each for each in manifest.suite.cases} if manifest.arms else {}
    if cases and not case:
        raise InputError(f"Name a case: {listing(list(cases), 8, 'or')}.")
    if case not in cases:
        if stages := sorted(folder.path.glob("stages/*/trials.jsonl")):
            where = f"Its stages are runs too, such as {stages[0].parent}."
            raise InputError(f"This run has no trial of a case '{case}'. {where}")
        raise InputError(f"This run has no case '{case}'. {suggest(case, cases)}")
    trials = [t for t in folder.trials() if t.case == case and repeat in (None, t.repeat + 1)]
    if repeat and not trials:
        raise InputError(f"Case '{case}' has no repeat {repeat}. Leave --repeat out to see all.")
    return ShownCase(cases[case], manifest.arms, trials, folder.evidence)
