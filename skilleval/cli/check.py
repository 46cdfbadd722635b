from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.check_output import print_checked
from skilleval.cli.options import FAILED, Flags, Json
from skilleval.cli.output import print_json
from skilleval.core.errors import InputError


def check(
    flags: Flags,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Skills, suites, or folders of them.")
    ],
    rubric: Annotated[
        bool,
        typer.Option("--rubric", help="Have --judge-model rate each skill. It is only a hint."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Validate skills and suites, with no model.

    With --judge-model, it also quotes instructions that conflict with a suite's system prompt.

    Example: skilleval check skill.yaml suite.yaml
    """
    from skilleval.studies.check import check

    finder = rater = None
    # Only by a flag: a judge in skilleval.toml must not make every check a paid one.
    if rubric or flags.given.get("judge_model"):
        from skilleval.cli.running import open_lab
        from skilleval.learning.author import Author
        from skilleval.learning.conflicts import conflicts
        from skilleval.learning.rubric import rate

        settings = flags.settings()
        if not (judge := settings.judge_model or settings.model):
            raise InputError(
                "--rubric takes a model to read the skill. Name it with --judge-model."
            )
        lab = open_lab(replace(settings, model=judge, agent=None, agent_command=None))
        finder = partial(conflicts, lab) if flags.given.get("judge_model") else None
        if rubric:
            author = Author(
                lab, judge, settings.judge_api_base, "judge", settings.judge_api_key_env
            )
            rater = partial(rate, author)
    files = check(paths, finder, rater)
    if as_json:
        print_json({"files": files})
    else:
        print_checked(files)
    if any(file.errors for file in files):
        raise typer.Exit(FAILED)
