"""Lay out what the pages of all commands have in common."""

import json
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from skilleval.analysis.report import Report
from skilleval.analysis.skill_only import in_words
from skilleval.core.errors import Notice, StopKind
from skilleval.core.invocation import plain_command
from skilleval.core.judge_proof import JudgeProof
from skilleval.core.request_options import RequestOptions
from skilleval.core.text import count
from skilleval.render.blocks import Answer, Block, Grid, Note, Step, Title
from skilleval.render.comparison import comparison, plain_pairs
from skilleval.render.conversations import conversations
from skilleval.render.figures import by_other_models, dollars, duration, suite_size
from skilleval.render.junit import TestSuite, suite_of
from skilleval.render.lenient_judge import doubting_the_judge
from skilleval.render.pieces import parts_left_out, seldom_loaded, tool_use, unread_files
from skilleval.render.steps import Steps, present, what_is_kept

# After these, running the same command again can finish the run.
_RESUMABLE: tuple[StopKind, ...] = ("fault", "budget", "interrupted", "unfinished")
_ENDINGS = {
    "settled": "Stopped early, because the main verdicts were settled",
    "hopeless": "Stopped early, because the remaining cases were unlikely to give a verdict",
    "last look": "Ran to the end",
}


class Page(Struct, frozen=True):
    """A command's result, laid out once for every format."""

    blocks: Sequence[Block]
    # These are the tests that the JUnit format lists.
    suites: Sequence[TestSuite] = ()
    # The CSV format writes this in place of the trials, where a run has a table of its own.
    table: str | None = None


def plain_page(report: Report, full: bool) -> Page:
    """Lay out a report that holds only comparisons. `full` adds the tables and statistics."""
    return Page(framed(report, comparisons(report, full), full=full), [suite_of(report)])


def comparisons(report: Report, full: bool) -> Iterator[Block]:
    """Yield the body of a page for a report's comparisons, or say why there are none."""
    if report.complete and not report.pairs:
        yield Answer("Nothing was compared.", "This run only gathered trials, and it finished.")
        yield _trial_counts(report)
    elif not report.headline:
        yield from no_verdict(report)
    elif _studies_one_arm(report):
        yield from comparison(report, full)
    else:
        yield from plain_pairs(report, full)


def _studies_one_arm(report: Report) -> bool:
    first_arm, _ = report.pairs[0]
    return all(arm == first_arm for arm, _ in report.pairs)


def framed(
    report: Report,
    body: Iterable[Block],
    *,
    heading: Title | None = None,
    with_tools: bool = True,
    body_explains_stop: bool = True,
    body_doubts_judge: bool = False,
    full: bool = True,
) -> list[Block]:
    """Put the title above a page's body, and the diagnoses, warnings and costs below it.

    A page that is not `full` keeps every warning, and ends by saying how to get the rest.
    """
    already_said = {str(diagnosis) for diagnosis in report.diagnoses}
    if report.stopped and body_explains_stop:
        already_said.add(report.stopped)
    body = _with_what_is_left_out(report, body)
    if report.has_lenient_judge and report.comparisons and not body_doubts_judge:
        body = doubting_the_judge(report, body)
    blocks = [heading or title(report), *body]
    if with_tools and report.headline:
        blocks += conversations(report, full)
        blocks += tool_use(report) if full else [*seldom_loaded(report), *unread_files(report)]
    for diagnosis in report.diagnoses:
        blocks.append(Note(str(diagnosis), "Diagnosis:"))
    for warning in report.warnings:
        if warning not in already_said:
            blocks.append(Note(warning, "Warning:", steps=_steps_for(warning, report)))
    blocks += [*_looks(report), *footer(report)]
    if report.controls and report.run:
        blocks.append(_where_to_read(report, blocks))
    if not full and report.complete and Steps(report).whole_report() not in _advised(blocks):
        blocks.append(the_rest(report.run))
    return blocks


def _with_what_is_left_out(report: Report, body: Iterable[Block]) -> list[Block]:
    """Say straight after the verdict which part of the suite it does not cover."""
    blocks = list(body)
    places = [place for place, block in enumerate(blocks, 1) if isinstance(block, Answer)]
    if report.left_out and report.complete:
        text = f"{report.left_out.sentence} The warnings name them."
        blocks.insert(min(places, default=0), Answer("Only part of the suite ran.", text, "unsure"))
    if report.skill_only_checks:
        answer = Answer(
            f"Some checks favour the {report.noun}.", in_words(report.skill_only_checks), "unsure"
        )
        blocks.insert(min(places, default=0), answer)
    if report.parts_left_out and report.headline:
        answer = Answer("Only part of the plugin ran.", parts_left_out(report), "unsure")
        blocks.insert(min(places, default=0), answer)
    return blocks


def the_rest(run: str | None) -> Note:
    """Say how to get what a short page leaves out."""
    if run is None:
        return Note("For the tables and statistics, add --full.", local=True)
    command = plain_command("report", run).with_flag("--full")
    return Note(f"Tables and statistics: {command.line()}", local=True)


def _steps_for(warning: Notice, report: Report) -> list[Step]:
    """Give a warning that names a command the whole of that command."""
    if warning.kind == "too_few_cases":
        return present(Steps(report).on_the_subject("To plan", "plan", keep=["--arms"]))
    if warning.kind == "packed_skills" and (typed := Steps(report).typed):
        return [Step("To audit", typed.for_command("audit", *typed.arguments[:1]))]
    return []


def _looks(report: Report) -> Iterator[Note]:
    looks = report.looks
    if not (looks and looks.ended):
        return
    progress = f"{report.units} of {looks.planned[-1]} cases"
    if looks.repeats:
        progress = f"{looks.repeats[looks.taken - 1]} of {count(looks.repeats[-1], 'repeat')}"
    text = (
        f"{_ENDINGS[looks.ended]}: {progress}, at check {looks.taken} of {len(looks.planned)}. "
        "The verdicts allow for the results having been checked along the way."
    )
    if looks.repeats and len({arm.trials for arm in report.arms.values()}) > 1:
        text += " Only the arms whose comparison was still open were repeated."
    yield Note(text)


def title(report: Report) -> Title:
    if report.skill and not report.cases:
        return Title(report.skill.name)
    subject = report.suite.name
    if report.suite.version:
        subject += f" v{report.suite.version}"
    if report.skill and report.skill.hash:
        subject = f"{report.skill.name} on {subject}"
    parts = [subject]
    if report.controls:
        parts.append(report.controls.model)
    parts.append(f"{suite_size(report.cases, report.units)} x {count(report.repeats, 'repeat')}")
    return Title(", ".join(parts))


def no_verdict(report: Report) -> Iterator[Block]:
    """Say why a run that should have given a verdict has none."""
    text = report.stopped or "No case was scored in both arms."
    steps = []
    if report.controls and report.stop_kind in _RESUMABLE:
        text += f" {what_is_kept(report)}"
        steps = present(Steps(report).go_on())
    yield Answer("No verdict.", text, "bad", steps)
    # Where a later stage stopped, these counts would look as if nothing were wrong.
    if report.arms and report.stopped_in is None:
        yield _trial_counts(report)


def _trial_counts(report: Report) -> Grid:
    rows = [[name, str(arm.trials), str(arm.unscored)] for name, arm in report.arms.items()]
    return Grid(["arm", "trials done", "unscored"], rows)


def footer(report: Report) -> Iterator[Note]:
    """Say what the run cost. Imported trials have no such facts."""
    if report.controls is None:
        return
    for options in report.controls.request_options:
        yield _request_options(options)
    # A judge that is too lenient stands among the warnings.
    if report.judge_proof and not report.judge_proof.is_too_lenient:
        yield Note(report.judge_proof.citation, steps=_proving(report, report.judge_proof))
    yield from _seeds(report)
    yield _spending(report)
    yield from _prompt_cache(report)


def _proving(report: Report, proof: JudgeProof) -> list[Step]:
    step = Steps(report).on_the_subject("To test the judge", "check")
    if step is None or proof.verdict != "unproved":
        return []
    return [Step(step.purpose, step.command.without("--repeats", "--margin").with_flag("--prove"))]


def _request_options(options: RequestOptions) -> Note:
    parts = []
    if options.reasoning_effort:
        parts.append(f"the reasoning effort {options.reasoning_effort}")
    if options.extra_body:
        parts.append(f"the extra body {json.dumps(options.extra_body, ensure_ascii=False)}")
    return Note(f"The {options.role} ({options.model}) ran with {' and '.join(parts)}.")


def _seeds(report: Report) -> Iterator[Note]:
    if report.confirmation > 1:
        yield Note(f"Every arm gave new answers (confirmation number {report.confirmation}).")
    elif report.confirmation:
        yield Note("Every arm gave new answers, so no earlier luck carries over.")
    elif report.versions_tried > 1 and report.complete:
        yield Note(
            f"{report.versions_tried} versions were tried on this suite, so one may look good by "
            "luck. --confirm checks it with new answers in every arm."
        )


def _spending(report: Report) -> Note:
    calls = report.calls
    made = f"{count(calls.made, 'call')} made"
    made += by_other_models(calls.judge, report.user_calls)
    parts = [made, f"{calls.cached:,} cached"]
    if calls.retries:
        parts.append(count(calls.retries, "retry", "retries"))
    parts.append("spend unknown" if report.spent is None else f"{dollars(report.spent)} spent")
    parts.append(duration(report.seconds))
    return Note(f"This run: {', '.join(parts)}.")


def _prompt_cache(report: Report) -> Iterator[Note]:
    cache = report.prompt_cache
    if cache is None or not cache.tokens:
        return
    text = f"The provider's prompt cache held {cache.tokens:,} input tokens"
    if cache.saved > 0:
        text += f", which saved {dollars(cache.saved)}"
    yield Note(f"{text}.")


def _advised(blocks: Sequence[Block]) -> list[Step]:
    return [step for block in blocks if isinstance(block, Answer) for step in block.steps]


def _where_to_read(report: Report, above: Sequence[Block]) -> Note:
    """Say how to read a case, unless no case moved or the advice above has said it."""
    step = Steps(report).read_a_case() if report.moved else None
    if step is None or step in _advised(above):
        return Note(f"Saved in {report.run}", local=True)
    return Note(f"{step.purpose}: {step.command.line()}", local=True)
