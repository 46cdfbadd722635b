from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import FAILED, Flags, Json
from skilleval.cli.output import out, print_json
from skilleval.core.text import count


def check(
    flags: Flags,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Skills, suites, or folders of them.")
    ],
    as_json: Json = False,
) -> None:
    """Validate skills and suites, with no model.

    With --judge-model, it also quotes instructions that conflict with a suite's system prompt.

    Example: skilleval check skill.yaml suite.yaml
    """
    from skilleval.studies.check import check

    finder = None
    # Only as a flag: a judge in skilleval.toml must not make every check a paid one.
    if judge := flags.given.get("judge_model"):
        from skilleval.cli.running import open_lab
        from skilleval.learning.conflicts import conflicts

        finder = partial(
            conflicts,
            open_lab(replace(flags.settings(), model=judge, agent=None, agent_command=None)),
        )
    files = check(paths, finder)
    if as_json:
        print_json({"files": files})
    for file in () if as_json else files:
        facts = [file.kind, *([count(file.cases, "case")] if file.cases else [])]
        state = count(len(file.errors), "error") if file.errors else "ok"
        out(f"{file.path}: {state} ({', '.join(facts)})")
        for label, messages in (("error", file.errors), ("warning", file.warnings)):
            for message in messages:
                out(f"  {label}: {message}")
    if any(file.errors for file in files):
        raise typer.Exit(FAILED)
