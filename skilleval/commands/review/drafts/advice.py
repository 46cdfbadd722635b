"""Say what a review means for later verdicts, and what to do next."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skilleval.commands.review.drafts.page import BIAS
from skilleval.commands.review.drafts.result import Draft
from skilleval.commands.review.drafts.session import Session
from skilleval.core.errors import Notice
from skilleval.core.invocation import Invocation, current_invocation
from skilleval.core.text import count, listing
from skilleval.stats.sizes import fewest_for_significance

_USUAL_ALPHA = 0.05


def warnings_of(session: Session, drafts: Sequence[Draft]) -> Iterator[Notice]:
    suite = session.suite
    for stop in dict.fromkeys(session.stops):
        yield Notice("incomplete", stop)
    if drafts or session.accepted or session.dropped:
        yield BIAS
    if passed := [draft.id for draft in session.dropped if draft.bare and draft.bare.always_passes]:
        text = (
            f"You dropped {count(len(passed), 'case')} that the bare model passes "
            f"({listing(passed)}). If users do ask such things, a verdict on the rest overstates "
            "the skill's gain, and cannot show that the skill breaks them."
        )
        yield Notice("dropped_passing_cases", text)
    fewest = fewest_for_significance(_USUAL_ALPHA)
    if session.dropped and suite.units < fewest:
        text = f"A verdict in general takes at least {fewest} cases, and the suite now has fewer."
        yield Notice("too_few_cases", text)
    if suite.skipped:
        text = (
            f"The suite has {count(suite.skipped, 'more case')} that cannot be run, and any draft "
            "among them is not shown. `skilleval check` says why."
        )
        yield Notice("skipped_cases", text)


def next_steps(session: Session, drafts: Sequence[Draft], was_asked: bool) -> Iterator[str]:
    review = _command("review", session.named, "--drafts")
    if drafts and not was_asked:
        yield f"Run `{review}` at a terminal, or name cases with --accept and --drop."
    elif drafts:
        yield f"`{review}` goes on with the drafts that are left."
    yield from how_to_get_evidence(session, drafts)
    if session.accepted or session.edited or session.dropped:
        yield from _after_changes(session, is_finished=not drafts)
    if (typed := current_invocation()) and typed.withheld:
        yield typed.reminder()


def how_to_get_evidence(session: Session, drafts: Sequence[Draft]) -> Iterator[str]:
    """Give a command only where the models that it needs are known."""
    settings = session.settings
    scored = [draft for draft in drafts if draft.checks]
    if any(draft.proof is None for draft in scored):
        if settings.judge_model:
            prove = _command("check", [session.path], "--prove")
            yield f"To find checks that pass on anything, run `{prove}`."
        else:
            yield "To find checks that pass on anything, name your judge with --judge-model."
    if any(draft.bare is None for draft in scored):
        if settings.model:
            review = _invocation("review", session.named).with_flag("--drafts")
            with_model = review.with_flag("--model", settings.model).line()
            yield f"To see which cases pass without the skill, run `{with_model}`."
        else:
            yield "To see which cases pass without the skill, name your model with --model."


def _after_changes(session: Session, is_finished: bool) -> Iterator[str]:
    if session.editor.has_version:
        yield (
            "The suite has changed, so if you have run it before, raise its `version` (now "
            f"{session.suite.version})."
        )
    if session.edited or session.dropped:
        yield (
            "A gate keeps to the suite at its git ref, so commit these changes apart from any "
            "change to the skill."
        )
    if is_finished and session.skill and session.suite.cases:
        yield _how_to_measure(session)


def _how_to_measure(session: Session) -> str:
    flag = "--confirm" if any(draft.bare for draft in session.dropped) else None
    if session.settings.model or session.settings.agent:
        advice = f"Measure the skill with `{_command('compare', session.named, flag)}`."
    else:
        command = f"compare {flag}" if flag else "compare"
        advice = f"You can now measure the skill with `{command}`, and your --model."
    if flag:
        advice += (
            " That asks for new answers, since you chose the cases knowing the bare model's "
            "cached ones."
        )
    return advice


def _invocation(name: str, paths: Sequence[Path]) -> Invocation:
    """Make a command with the model and the judge that this review was given."""
    typed = current_invocation() or Invocation(name)
    return typed.for_command(name, *paths)


def _command(name: str, paths: Sequence[Path], flag: str | None = None) -> str:
    command = _invocation(name, paths)
    return (command.with_flag(flag) if flag else command).line()
