"""Add the change since the last run to the page of `compare`."""

from collections.abc import Iterator, Sequence

from skilleval.analysis.doubts import doubt_of
from skilleval.analysis.report import Comparison
from skilleval.commands.compare.result import CompareReport, SinceLastRun
from skilleval.core.invocation import plain_command
from skilleval.core.records import replace
from skilleval.core.text import points
from skilleval.render.answers import arm_in_words, arms_with_broken_answers
from skilleval.render.blocks import Answer, Block, Forest, Note, estimate
from skilleval.render.difference import flipped_checks, parts_in_words, what_happened, when
from skilleval.render.figures import percent
from skilleval.render.history import history_grid
from skilleval.render.steps import NEXT, Steps, adding

_WHERE = "Where?"
# A fall of this size deserves a second look, even where it may be luck.
_WORRYING_FALL = 0.1


def with_last_run(blocks: Sequence[Block], report: CompareReport, full: bool) -> list[Block]:
    """Put the change before the page's advice, and let that advice answer a fall."""
    since = report.since_last_run
    if since is None:
        return list(blocks)
    changed: list[Block] = []
    for block in blocks:
        if isinstance(block, Answer) and block.question == NEXT:
            changed += _change(since, report, full)
            changed.append(_next_step(since, report, block))
            if since.overall and since.skill_changed:
                changed += flipped_checks(since.checks, since.overall, full)
            changed += _history(report, full)
        elif isinstance(block, Answer) and block.question == _WHERE and report.moved:
            # Otherwise its rises and falls would be read as those since the last run.
            baseline = arm_in_words(report.headline[0].baseline)
            changed.append(replace(block, text=f"This is against {baseline}. {block.text}"))
        else:
            changed.append(block)
    return changed


def _history(report: CompareReport, full: bool) -> Iterator[Block]:
    if full and len(report.history) > 1:
        text = (
            f"These are the runs of this {report.noun}, suite and model. Scores also vary by luck."
        )
        yield Answer("History:", text)
        yield history_grid(report.history)


def _change(since: SinceLastRun, report: CompareReport, full: bool) -> Iterator[Block]:
    run = "an earlier run" if since.passed_over else "the last run"
    question = f"Since {run} ({when(since.started)}):"
    row = since.overall
    if row is None:
        text = f"That run scored {percent(since.score)}, but the two runs are not comparable."
        yield Answer(question, " ".join([text, *since.reasons]), "unsure")
        return
    yield Answer(question, *what_happened(since, report.margin, report.noun))
    if full:
        yield Forest("against", [estimate("that run", row)])
    if edits := parts_in_words(since.skill_changes):
        yield Note(f"In the {report.noun}, you {edits}.")
    if since.passed_over:
        yield Note(since.passed_over)
    for caveat in since.caveats:
        yield Note(caveat, "Note:")
    earlier = Steps(report).from_here(since.run) if since.run else None
    if earlier and report.run:
        command = plain_command("diff", earlier, report.run)
        yield Note(f"What changed: {command.line()}", local=True)


def _next_step(since: SinceLastRun, report: CompareReport, usual: Answer) -> Answer:
    row = since.overall
    if row is None or not since.skill_changed or report.has_lenient_judge:
        return usual
    advice = _after_a_fall(since, row, report)
    if advice is None:
        return usual
    # The usual advice then mends the run itself, or warns against the skill as a whole.
    is_in_doubt = arms_with_broken_answers(report) or doubt_of(report)
    if not (is_in_doubt or report.headline[0].firmest == "worse"):
        return advice
    if row.firmest == "worse":
        return replace(usual, text=f"{advice.text} {usual.text}")
    return usual


def _after_a_fall(since: SinceLastRun, row: Comparison, report: CompareReport) -> Answer | None:
    steps = Steps(report)
    drop = points(row.delta, sign=False)
    if row.firmest == "worse":
        text = f"Undo or rework your edit: it lowered the score by {drop} points."
        if any(flip.status == "broken" for flip in since.checks):
            text += " Start with the checks below."
        return steps.advise(text, steps.again())
    if row.delta > -_WORRYING_FALL:
        return None
    text = f"Before you keep your edit, find out whether the drop of {drop} points is real."
    if since.run is None or steps.typed is None or not steps.typed.path(since.run).is_dir():
        return steps.advise(f"{text} Give --versus the old version's git ref or path.")
    versus = adding(steps.on_the_subject("To find out", "compare"), "--versus", since.run)
    text += " Compare the two versions with --versus, and more --repeats."
    return steps.advise(text, adding(versus, "--repeats", 2 * report.repeats))
