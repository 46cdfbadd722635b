from typing import Annotated

import typer

from skilleval.cli.options import Flags, Json, SkillPath, SuitePath


def compare(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath,
    arms: Annotated[
        str, typer.Option(help="Any of bare (a), generic (b), skill (c) and placebo.")
    ] = "bare,generic,skill",
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Rerun every arm on fresh seeds.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Does the skill help, where, and is it worth its cost?

    Example: skilleval compare skill.yaml suite.yaml --model local
    """
    from skilleval.cli.running import open_lab, run_study
    from skilleval.studies.compare import compare
    from skilleval.studies.subject import load_subject

    subject = load_subject(skill, suite)
    run_study(lambda: compare(open_lab(flags.settings()), subject, arms, confirm), as_json)
