"""One case in a terminal, with the arms side by side."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from skilleval.commands.show.result import ShownCase
from skilleval.core.trials import Evidence, Trial
from skilleval.core.values import as_text
from skilleval.render.figures import percent
from skilleval.render.terminal import plain
from skilleval.render.transcript import score_lines, steps_text

_NARROWEST = 24


def draw(shown: ShownCase, console: Console) -> None:
    case = shown.case
    arms = shown.arms
    trials = shown.trials
    read = shown.read
    console.print(plain(f"Case {case.id} ({case.stratum})", "bold"))
    expected = "" if case.expected is None else as_text(case.expected)
    facts = {"Input": case.input, "Files": ", ".join(case.files), "Expected": expected}
    for label, text in facts.items():
        if text:
            console.print(Text.assemble((f"{label}: ", "bold"), plain(text)))
    by_place = {(trial.arm, trial.repeat): trial for trial in trials}
    across = max(1, console.width // _NARROWEST)
    for start in range(0, len(arms), across):
        some = arms[start : start + across]
        table = Table(box=box.SQUARE, show_lines=True, expand=True)
        for arm in some:
            table.add_column(plain(arm.name), ratio=1, overflow="fold")
        table.add_row(*(_headed("system prompt", arm.prompt or "(none)") for arm in some))
        for repeat in sorted({trial.repeat for trial in trials}):
            row = [by_place.get((arm.name, repeat)) for arm in some]
            table.add_row(*(_trial(each, read(each)) if each else "not run" for each in row))
        console.print(table)


def _headed(heading: str, text: str) -> Text:
    return Text.assemble(plain(f"{heading}\n", "bold"), plain(text))


def _trial(trial: Trial, evidence: Evidence | None) -> Text:
    score = "unscored" if trial.score is None else percent(trial.score)
    heading = ", ".join([f"repeat {trial.repeat + 1}: {score}", *trial.flags])
    if evidence is None:
        return _headed(heading, trial.error or "")
    cell = _headed(heading, "")
    for step in evidence.transcript.steps:
        if step.reply.reasoning:
            cell += plain(f"(reasoning) {step.reply.reasoning}\n", "dim")
    cell += plain(steps_text(evidence.transcript) + "\n")
    for name, value, why in score_lines(evidence.scores):
        shown = "unscored" if value is None else percent(value)
        cell += plain(f"\n{name} {shown}{why and f': {why}'}", "green" if value == 1 else "red")
    return cell
