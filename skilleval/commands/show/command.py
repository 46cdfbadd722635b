"""Find one case of a saved run, with its trials."""

from pathlib import Path

from skilleval.commands.show.choice import Choice, choices_in, most_telling
from skilleval.commands.show.inner_runs import has_manifest, inner_runs, open_run
from skilleval.commands.show.result import ShownCase
from skilleval.core.errors import InputError
from skilleval.core.inputs import noun_for
from skilleval.core.options import check_range
from skilleval.core.text import count, listing, suggest
from skilleval.experiment.entry import entry
from skilleval.runs.folder import RunFolder

_FOLDERS_NAMED = 4


@entry
def show(run: str | Path, case: str = "", *, repeat: int | None = None) -> ShownCase:
    """Return one case of a saved run, with its trials: all, or those of one repeat, from 1.

    With no `case`, it is the one that the skill hurt most.
    """
    check_range("--repeat", repeat, 1)
    named = open_run(Path(run))
    was_chosen = not case
    if case:
        folder = _folder_with(case, named)
        choices = [each for each in choices_in(folder, repeat) if each.case == case]
    else:
        choices = _all_choices(named, repeat)
    choice = most_telling(choices)
    if choice:
        folder = choice.folder
        case = choice.case
    elif was_chosen:
        which = f"repeat {repeat}" if repeat else "trials"
        raise InputError(f"This run has no {which}, so there is no case to show.")
    manifest = folder.manifest()
    trials = [t for t in folder.trials() if t.case == case and repeat in (None, t.repeat + 1)]
    if repeat and not trials:
        raise InputError(f"Case '{case}' has no repeat {repeat}. Leave --repeat out to see all.")
    cases = {each.id: each for each in manifest.suite.cases}
    return ShownCase(
        case=cases[case],
        arms=manifest.arms,
        trials=trials,
        read=folder.evidence,
        choice=choice,
        was_chosen=was_chosen,
        skill=manifest.skill.name if manifest.skill else None,
        inner_run=None if folder.path == named.path else str(folder.path),
        noun=noun_for(manifest.skill.kind) if manifest.skill else "skill",
        is_complete=manifest.outcome is not None and not manifest.outcome.stopped,
    )


def _case_ids(folder: RunFolder) -> list[str]:
    """Return the cases that a run was to try. One that only holds other runs has none."""
    if not has_manifest(folder):
        return []
    manifest = folder.manifest()
    return [case.id for case in manifest.suite.cases] if manifest.arms else []


def _all_choices(named: RunFolder, repeat: int | None) -> list[Choice]:
    if _case_ids(named) and (own := choices_in(named, repeat)):
        return own
    return [choice for folder in inner_runs(named) for choice in choices_in(folder, repeat)]


def _folder_with(case: str, named: RunFolder) -> RunFolder:
    """Return the named run if it has the case, or else the one run inside it that does."""
    known = _case_ids(named)
    if case in known:
        return named
    found = []
    for folder in inner_runs(named):
        ids = _case_ids(folder)
        known += ids
        if case in ids and any(trial.case == case for trial in folder.trials()):
            found.append(folder)
    if not found and case in known:
        raise InputError(f"This run has no trial of the case '{case}'.")
    if not found:
        raise InputError(f"This run has no case '{case}'. {suggest(case, dict.fromkeys(known))}")
    if len(found) > 1:
        paths = listing([str(folder.path) for folder in found], _FOLDERS_NAMED, last="or")
        raise InputError(
            f"{count(len(found), 'run')} inside this one have a case '{case}'. Name one of their "
            f"folders in its place: {paths}."
        )
    return found[0]
