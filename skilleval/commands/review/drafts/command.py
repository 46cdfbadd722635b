"""Go through a suite's drafted cases, to accept, edit or drop each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skilleval.commands.review.drafts.advice import next_steps, warnings_of
from skilleval.commands.review.drafts.dialogue import Dialogue, Terminal
from skilleval.commands.review.drafts.result import DRAFTS_FORMAT, DraftReview
from skilleval.commands.review.drafts.session import Session
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.inputs import Case
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.inputs.discover import files_in, kind_of, skill_file, suite_in
from skilleval.inputs.flags import Flags
from skilleval.inputs.suite_finder import SuiteFinder


def review_drafts(
    paths: Sequence[Path],
    accept: str | Sequence[str],
    drop: str | Sequence[str],
    settings: Settings | Flags,
    terminal: Terminal | None,
) -> DraftReview:
    """`paths` holds a skill, a suite, or a skill and its suite."""
    skill, (suite, *other_suites) = _skill_and_suites(paths)
    session = Session(paths, skill, suite, settings)
    accepted = _drafts_named(session, "--accept", accept)
    dropped = _drafts_named(session, "--drop", drop)
    if both := [name for name in accepted if name in dropped]:
        raise InputError(f"--accept and --drop both name {listing(both)}. Nothing was changed.")
    decided = accepted | dropped
    # This may fail or be declined, and must then leave the file as it is.
    session.measure([case for case in session.drafted() if case.id not in decided])
    was_asked = False
    if decided:
        session.decide(list(accepted.values()), list(dropped.values()))
    elif terminal and session.drafted():
        was_asked = True
        Dialogue(session, terminal).hold()
    drafts = tuple(session.draft_of(case) for case in session.drafted())
    warnings = list(warnings_of(session, drafts))
    if other_suites:
        others = listing([str(path) for path in other_suites])
        text = f"The skill also has {others}. To review another suite, name it after the skill."
        warnings.append(Notice("other_suites", text))
    return DraftReview(
        format=DRAFTS_FORMAT,
        suite=str(suite),
        file=str(session.editor.file),
        cases=len(session.suite.cases),
        drafts=drafts,
        accepted=tuple(session.accepted),
        edited=tuple(session.edited),
        dropped=tuple(draft.id for draft in session.dropped),
        was_asked=was_asked,
        complete=not session.stops,
        warnings=tuple(warnings),
        next=tuple(next_steps(session, drafts, was_asked)),
    )


def _skill_and_suites(paths: Sequence[Path]) -> tuple[Path | None, list[Path]]:
    first = paths[0]
    found = files_in(first)
    if len(paths) > 1:
        return first, [suite_in(paths[1])]
    is_one_skill = skill_file(first).is_file() and kind_of(skill_file(first)) == "skill"
    if is_one_skill:
        if suites := SuiteFinder().suites_of(first):
            return first, suites
        fix = "Name its suite after it, or draft one with `skilleval init --draft`."
        raise InputError(Problem("This skill has no evals of its own.", fix, str(first)))
    if skills := [str(file) for file in found if kind_of(file) == "skill"]:
        message = f"Drafts are reviewed one suite at a time, and this holds {listing(skills)}."
        raise InputError(Problem(message, "Name one skill, or its suite.", str(first)))
    return None, [suite_in(first)]


def _drafts_named(session: Session, flag: str, given: str | Sequence[str]) -> dict[str, Case]:
    drafts = {case.id: case for case in session.drafted()}
    names = list(_ids_in(given, drafts))
    if given and not names:
        raise InputError(f"{flag} names no case. Give ids, separated by commas.")
    if unknown := [f"'{name}'" for name in names if name not in drafts]:
        message = f"{flag} names {listing(unknown)}, and no drafted case has such an id."
        left = f"The drafts are {listing(list(drafts), 30)}." if drafts else "No draft is left."
        raise InputError(Problem(message, f"{left} Nothing was changed.", str(session.path)))
    return {name: drafts[name] for name in names}


def _ids_in(given: str | Sequence[str], drafts: dict[str, Case]) -> Iterator[str]:
    for text in [given] if isinstance(given, str) else map(str, given):
        if text in drafts:
            yield text  # It may hold a comma.
        else:
            yield from filter(None, map(str.strip, text.split(",")))
