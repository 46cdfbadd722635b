from typing import Annotated

import typer

from skilleval.cli.options import RunPath
from skilleval.cli.output import console
from skilleval.core.errors import InputError
from skilleval.core.text import listing, suggest


def show(
    run: RunPath,
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's id.")] = "",
    repeat: Annotated[int | None, typer.Option(min=1, help="Only this repeat, from 1.")] = None,
) -> None:
    """Put the arms' prompts and raw outputs for one case side by side.

    Example: skilleval show reports/first t1
    """
    from skilleval.render.case import draw_case
    from skilleval.runs.folder import RunFolder

    folder = RunFolder.open(run)
    manifest = folder.manifest()
    cases = {each.id: each for each in manifest.suite.cases if manifest.arms}
    if cases and not case:
        raise InputError(f"Name a case: {listing(list(cases), 8, 'or')}.")
    if case not in cases and (stages := sorted(folder.path.glob("stages/*/trials.jsonl"))):
        where = f"Its stages are runs too, such as {stages[0].parent}."
        raise InputError(f"This run has no trial of a case '{case}'. {where}")
    if case not in cases:
        raise InputError(f"This run has no case '{case}'. {suggest(case, cases)}")
    trials = [t for t in folder.trials() if t.case == case and repeat in (None, t.repeat + 1)]
    if repeat and not trials:
        raise InputError(f"Case '{case}' has no repeat {repeat}. Leave --repeat out to see all.")
    draw_case(cases[case], manifest.arms, trials, folder.evidence, console())
