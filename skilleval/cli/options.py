"""The arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated

import typer

SkillPath = Annotated[
    Path,
    typer.Argument(
        metavar="SKILL",
        help="A SKILL.md folder, a YAML file, an AGENTS.md, a plugin, or a folder of skills.",
    ),
]
SuitePath = Annotated[
    Path | None,
    typer.Argument(
        metavar="[SUITE]",
        help="A suite, or a table of cases. The default is the skill's own evals.",
    ),
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, or `latest`.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
Full = Annotated[
    bool, typer.Option("--full", help="Print everything, and not only the short version.")
]
StopEarly = Annotated[
    bool, typer.Option(help="Run in a few batches, and spend no more once a result is clear.")
]
Arms = Annotated[
    str,
    typer.Option(
        help="The setups to compare, separated by commas: bare (no skill), generic (a generic "
        "prompt), skill, placebo, decoy, inline, strict or repair. a, b and c stand for the first "
        "three."
    ),
]
Sample = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Run only N cases, drawn so that each kind of case keeps its share."
    ),
]
# Each command adds what it does with the old version.
AGAINST = "The old version: a git ref, its path, or a run folder."
MAX_TRIALS = "The most trials for one skill."
PlanOnly = Annotated[bool, typer.Option("--plan", help="Show the plan and its cost, and stop.")]
Confirm = Annotated[
    bool, typer.Option("--confirm", help="Ask for new answers in every arm, to check a result.")
]

Rubric = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Guide the extractor by the text in this file, in place of ours."
    ),
]
NoRubric = Annotated[bool, typer.Option("--no-rubric", help="Give the extractor no guidance.")]
SuccessRatio = Annotated[
    float | None,
    typer.Option(
        help="The share of successes among the trials to learn from. By default they are "
        "taken as they come."
    ),
]
SuccessAt = Annotated[float, typer.Option(help="The least score that counts as a success.")]
PoolSize = Annotated[int, typer.Option(help="The most trials to learn from.")]
HeldOut = Annotated[float, typer.Option(help="The share of cases kept for the test.")]
MaxChars = Annotated[int, typer.Option(help="The longest skill, in characters.")]
