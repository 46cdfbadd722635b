"""Draw one case in a terminal, with the arms side by side."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from skilleval.commands.show.result import ShownCase
from skilleval.core.trials import Arm, Evidence, Trial
from skilleval.core.values import as_text
from skilleval.render.figures import percent
from skilleval.render.terminal import plain
from skilleval.render.transcript import score_lines, steps_text

_NARROWEST_COLUMN = 24


def draw(shown: ShownCase, console: Console) -> None:
    case = shown.case
    console.print(plain(f"Case {case.id} ({case.stratum})", "bold"))
    expected = "" if case.expected is None else as_text(case.expected)
    facts = {"Input": case.input, "Files": ", ".join(case.files), "Expected": expected}
    for label, text in facts.items():
        if text:
            console.print(Text.assemble((f"{label}: ", "bold"), plain(text)))
    arms_per_table = max(1, console.width // _NARROWEST_COLUMN)
    for start in range(0, len(shown.arms), arms_per_table):
        console.print(_table(shown, shown.arms[start : start + arms_per_table]))


def _table(shown: ShownCase, arms: Sequence[Arm]) -> Table:
    """Make a table with a column for each of these arms, and a row for each repeat."""
    table = Table(box=box.SQUARE, show_lines=True, expand=True)
    for arm in arms:
        table.add_column(plain(arm.name), ratio=1, overflow="fold")
    table.add_row(*(_headed("system prompt", arm.prompt or "(none)") for arm in arms))
    trials = {(trial.arm, trial.repeat): trial for trial in shown.trials}
    for repeat in sorted({trial.repeat for trial in shown.trials}):
        cells = []
        for arm in arms:
            trial = trials.get((arm.name, repeat))
            cells.append(_trial(trial, shown.read(trial)) if trial else plain("not run"))
        table.add_row(*cells)
    return table


def _headed(heading: str, text: str) -> Text:
    return Text.assemble(plain(f"{heading}\n", "bold"), plain(text))


def _score(value: float | None) -> str:
    return "unscored" if value is None else percent(value)


def _trial(trial: Trial, evidence: Evidence | None) -> Text:
    heading = ", ".join([f"repeat {trial.repeat + 1}: {_score(trial.score)}", *trial.flags])
    if evidence is None:
        return _headed(heading, trial.error or "")
    cell = _headed(heading, "")
    for step in evidence.transcript.steps:
        if step.reply.reasoning:
            cell += plain(f"(reasoning) {step.reply.reasoning}\n", "dim")
    cell += plain(steps_text(evidence.transcript) + "\n")
    for name, value, why in score_lines(evidence.scores):
        line = f"\n{name} {_score(value)}"
        if why:
            line += f": {why}"
        cell += plain(line, "green" if value == 1 else "red")
    return cell
