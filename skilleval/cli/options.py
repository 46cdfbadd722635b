"""The arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated

import typer

SkillPath = Annotated[
    Path,
    typer.Argument(metavar="SKILL", help="A YAML file, a SKILL.md folder, or a folder of skills."),
]
SuitePath = Annotated[
    Path | None,
    typer.Argument(
        metavar="[SUITE]", help="A suite or a table. Else the skill's evals/evals.json."
    ),
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
Arms = Annotated[
    str,
    typer.Option(
        help="Any of bare (a), generic (b), skill (c), placebo, decoy, inline, strict and repair."
    ),
]
Sample = Annotated[int | None, typer.Option(metavar="N", help="Only N cases, drawn by stratum.")]
PlanOnly = Annotated[bool, typer.Option("--plan", help="Show the plan and its cost, and stop.")]
Confirm = Annotated[bool, typer.Option("--confirm", help="Rerun every arm on fresh seeds.")]

Rubric = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Guide the extractor by this text, not ours.")
]
NoRubric = Annotated[bool, typer.Option("--no-rubric", help="Give the extractor no guidance.")]
SuccessRatio = Annotated[
    float | None, typer.Option(help="The pool's share of successes. Else as they come.")
]
SuccessAt = Annotated[float, typer.Option(help="The least score that counts as a success.")]
PoolSize = Annotated[int, typer.Option(help="The most trajectories to learn from.")]
HeldOut = Annotated[float, typer.Option(help="The share of cases kept for the test.")]
MaxChars = Annotated[int, typer.Option(help="The longest skill, in characters.")]
