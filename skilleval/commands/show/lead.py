"""Write what stands above a case's answers: why it is shown, its input and its failed checks."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from rich.text import Text

from skilleval.commands.ablate.verdicts import WITHOUT
from skilleval.commands.show.checks import Check, Mark, checks_of
from skilleval.commands.show.choice import Choice
from skilleval.commands.show.lines import Wrapper, shortened
from skilleval.commands.show.result import ShownCase
from skilleval.core.attachments import describe_file
from skilleval.core.contents import names_to_show
from skilleval.core.text import count, listing, shorten
from skilleval.core.trials import SKILL_ARM
from skilleval.core.values import as_text
from skilleval.render.figures import percent
from skilleval.render.transcript import history_texts

_INPUT_LINES = 7
_LONGEST_NAME = 40


def heading(shown: ShownCase, wrap: Wrapper) -> list[Text]:
    """Name the case, and give its scores with all that should make a reader doubt them."""
    title = f"Case {shown.case.id} ({shown.case.stratum})"
    if shown.inner_run and shown.skill:
        title = f"Skill {shown.skill}, case {shown.case.id} ({shown.case.stratum})"
    lines = wrap.lines(title, 2, style="bold")
    if shown.inner_run:
        lines += wrap.lines(f"From {shown.inner_run}", 2, style="dim")
    if shown.was_chosen and shown.choice:
        lines += wrap.lines(_why_this_case(shown.choice, bool(shown.inner_run), shown.noun), 2)
    lines += wrap.lines(_scores(shown), 2)
    if doubts := " ".join(_doubts(shown)):
        lines += wrap.lines(f"Warning: {doubts}", 3, style="yellow")
    return lines


def _why_this_case(choice: Choice, is_from_many: bool, noun: str) -> str:
    arm = f"the {noun}" if choice.arm == SKILL_ARM else choice.arm
    if choice.arm_score is None:
        return f"This is the first case, since no trial of {arm} has a score."
    if choice.loss is None:
        return f"This is the case in which {arm} scored lowest."
    if choice.loss > 0:
        scope = (
            "Of all the cases in this run, this is the one" if is_from_many else "This is the case"
        )
        return f"{scope} that {_cause(choice, noun)} hurt most. A fall in one case can be luck."
    if is_from_many:
        lead = "No scored case fell anywhere in this run."
    elif str(choice.baseline).startswith(WITHOUT):
        lead = "No section that was tested hurt any scored case."
    else:
        lead = f"Against {choice.baseline}, {_cause(choice, noun)} hurt no scored case."
    if choice.arm_score < 1:
        return f"{lead} This is the one with the lowest score."
    if choice.loss < 0:
        return f"{lead} This is the one that gained most."
    return f"{lead} All score 100%, and this is the first."


def _cause(choice: Choice, noun: str) -> str:
    """Name what makes the difference between a choice's two arms."""
    baseline = str(choice.baseline)
    if baseline.startswith(WITHOUT):
        return f"the section {baseline.removeprefix(WITHOUT)}"
    if choice.arm != SKILL_ARM:
        return choice.arm
    return "the change" if baseline == "previous" else f"the {noun}"


def _scores(shown: ShownCase) -> str:
    if not shown.trials:
        return "The run ended before this case was tried."
    scores = []
    for arm in shown.arm_names:
        trials = shown.trials_of(arm)
        values = [trial.score for trial in trials if trial.score is not None]
        if trials:
            scores.append(f"{arm} {percent(fmean(values)) if values else 'unscored'}")
    repeats = {trial.repeat + 1 for trial in shown.trials}
    over = f"Over {len(repeats)} repeats" if len(repeats) > 1 else f"In repeat {min(repeats)}"
    return f"{over}: {', '.join(scores)}."


def _doubts(shown: ShownCase) -> Iterator[str]:
    if not shown.is_complete:
        yield "The run did not finish."
    flagged = Counter(flag for trial in shown.trials for flag in trial.flags)
    for flag, trials in flagged.items():
        yield f"{count(trials, 'trial')} marked {flag}."
    if shown.case.unchecked:
        yield f"{count(len(shown.case.unchecked), 'check')} could not be run."
    if unscored := [trial for trial in shown.trials if trial.score is None]:
        arms = listing(list(dict.fromkeys(trial.arm for trial in unscored)), 3)
        yield f"{count(len(unscored), 'trial')} unscored, in {arms}: {unscored[0].error or ''}"


def task(shown: ShownCase, wrap: Wrapper) -> list[Text]:
    """Give the case's input, its files and the answer that it expects."""
    case = shown.case
    lines = []
    if case.input:
        lines = wrap.lines(f"Input: {case.input}")
        lines[0].stylize("bold", 0, len("Input:"))
    if wrap.cuts:
        lines = shortened(lines, _INPUT_LINES)
    if case.history:
        lines = wrap.lines(f"Before: {' '.join(history_texts(case))}", 2) + lines
    if case.user:
        lines += wrap.lines(f"Simulated user: {case.user}", 2)
    if case.files:
        names = names_to_show(case.files)
        files = [describe_file(name, case.files.get(name, "")) for name in names]
        lines += wrap.lines(f"Files: {', '.join(files)}", 2)
    if case.setup:
        lines += wrap.lines(f"Set-up: {'; '.join(each.command for each in case.setup)}", 2)
    if case.expected is not None:
        lines += wrap.lines(f"Expected: {as_text(case.expected)}", 2)
    return lines


def failed_checks(shown: ShownCase, wrap: Wrapper, room: int | None = None) -> list[Text]:
    """List the checks that the main arms failed, each with its evidence, in `room` lines."""
    arms = shown.main_arms
    checks = checks_of(shown)
    if not checks:
        return []
    repeat = shown.worst_repeat()
    entries = []
    for check in checks:
        if failure := check.failure(arms, repeat):
            entries.append(_entry(check, failure, arms, wrap))
    failed = sum(check.failure(arms[:1], repeat) is not None for check in checks)
    title = f"Failed checks: {arms[0]} failed {failed or 'none'} of {len(checks)}"
    if failed and len(shown.trials_of(arms[0])) > 1:
        title += " in one repeat or more"
    lines = [Text(), *wrap.lines(f"{title}.", 1, style="bold")]
    for number, entry in enumerate(entries):
        left = len(entries) - number
        # The line that counts the rest needs room too.
        needed = len(entry) if left == 1 else len(entry) + 1
        if room is not None and len(lines) + needed > room:
            return lines + wrap.lines(f"and {left:,} more", 1, style="dim")
        lines += entry
    return lines


def _entry(check: Check, failure: Mark, arms: list[str], wrap: Wrapper) -> list[Text]:
    tallies = []
    for arm in arms:
        if marks := check.marks_of(arm):
            passed = sum(mark.passed for mark in marks)
            tallies.append(f"{shorten(arm, _LONGEST_NAME)} {passed}/{len(marks)}")
    source = f"{shorten(failure.arm, _LONGEST_NAME)}, repeat {failure.repeat + 1}"
    if failure.value > 0:
        source += f" ({percent(failure.value)})"
    detail = f"Passed: {', '.join(tallies)}."
    if failure.evidence or failure.value > 0:
        detail += f" In {source}: {failure.evidence}".rstrip(": ")
    style = "red" if failure.arm == arms[0] else ""
    return [*wrap.bullet(check.text, 2, style), *wrap.lines(detail, 3, depth=1)]
