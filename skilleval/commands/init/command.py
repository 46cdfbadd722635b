"""Set up a skill's evals, draft cases for it, or write a starter skill and suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.commands.init.order import Order
from skilleval.commands.init.starter import write_starter
from skilleval.core.errors import InputError, Problem
from skilleval.core.invocation import current_invocation
from skilleval.core.model_spec import tested_spec
from skilleval.core.observer import current_observer
from skilleval.core.options import by_commas, check_range
from skilleval.core.settings import Settings
from skilleval.experiment.entry import entry, optional_path
from skilleval.inputs.discover import skill_file
from skilleval.inputs.nearby import skill_meant_by, skills_within

_USUAL_CASES = 40


@entry
def init(
    folder: str | Path = ".",
    settings: Settings | None = None,
    *,
    draft: str | Path | None = None,
    cases: int = _USUAL_CASES,
    extend: bool = False,
    sections: str | Sequence[str] | None = (),
    uncovered: bool = False,
    near_misses: bool = False,
    from_transcripts: str | Path | None = None,
) -> dict[str, Any]:
    """Return the `files` that were written, and for a draft, the number of `cases` in it."""
    check_range("--cases", cases, 1, 1000)
    if from_transcripts == "":
        # An unset variable in a script must not stand for the current folder.
        raise InputError("--from-transcripts is empty. Give it a log, or a folder of logs.")
    logs = optional_path(from_transcripts)
    order = Order(cases, tuple(by_commas(sections)), uncovered, near_misses, logs)
    settings = settings or Settings()
    if draft is None and not _names_a_skill(folder):
        _object_to_flags_for_drafts(Path(folder), order, extend)
        files = write_starter(Path(folder))
        return {"files": list(map(str, files)), "skills": skills_within(Path(folder))}

    from skilleval.commands.init.blank import set_up_without_a_model
    from skilleval.commands.init.draft import draft_suite
    from skilleval.commands.init.target import Target
    from skilleval.commands.init.transcripts import draft_from_logs

    if draft is not None:
        target = Target.of(Path(draft), settings, Path(folder), extend)
    else:
        target = Target.beside(Path(folder), settings, extend)
    if order.transcripts:
        return draft_from_logs(settings, target, order.transcripts, cases)
    is_a_draft = draft is not None or extend or order.flag or settings.out
    if is_a_draft or target.skill.layout != "markdown":
        return draft_suite(settings, target, order)
    has_no_cases = not target.existing and not target.hides
    if has_no_cases and tested_spec(settings).name:
        return draft_suite(settings, target, order)
    return set_up_without_a_model(target)


def _names_a_skill(path: str | Path) -> bool:
    """Tell whether `init` was given a skill, and not a folder for the starter."""
    return skill_file(Path(path)).is_file()


def _object_to_flags_for_drafts(folder: Path, order: Order, extend: bool) -> None:
    """Refuse them where a skill was plainly meant. Otherwise the starter only does without them."""
    flag = _flag_for_a_draft(order, extend)
    if flag is None:
        return
    if order.flag or skill_meant_by(folder) or skills_within(folder):
        raise InputError(_no_skill(folder, flag))
    current_observer().warn(f"{flag} has no effect, since {folder} has no SKILL.md to draft for.")


def _flag_for_a_draft(order: Order, extend: bool) -> str | None:
    """Return a flag that shows that the user wanted cases for a skill, and not the starter."""
    if order.flag:
        return order.flag
    if extend:
        return "--extend"
    typed = current_invocation()
    if order.cases != _USUAL_CASES or (typed and typed.has("--cases")):
        return "--cases"
    return None


def _no_skill(folder: Path, flag: str) -> Problem:
    fix = "Name its folder after `init`."
    if meant := skill_meant_by(folder):
        fix = f"Did you mean '{meant}'?"
    elif skills := skills_within(folder):
        fix = f"Name one of its skills, such as '{skills[0]}'."
    message = f"{flag} drafts cases for a skill, and there is no SKILL.md here."
    return Problem(message, fix, str(folder))
