from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import Arms, Confirm, Flags, Json, Sample, SkillPath, SuitePath


def compare(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    arms: Arms = "bare,generic,skill",
    sample: Sample = None,
    stop_early: Annotated[
        bool,
        typer.Option("--stop-early", help="Stop at a planned look, once the headline is settled."),
    ] = False,
    confirm: Confirm = False,
    aa: Annotated[
        bool, typer.Option("--aa", help="Run the baseline against itself, to show the noise floor.")
    ] = False,
    others: Annotated[
        Path | None,
        typer.Option(
            "--with",
            metavar="PATH",
            help="Test it beside another skill, or among a folder of them.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Does the skill help, where, and is it worth its cost?

    Example: skilleval compare skill.yaml suite.yaml --model local
    """
    from skilleval.cli.running import open_lab, run_study
    from skilleval.studies.compare import compare
    from skilleval.studies.subject import load_subject

    settings = flags.settings()
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    lab = open_lab(settings)
    run_study(
        lambda: compare(
            lab, subject, arms, confirm=confirm, stop_early=stop_early, aa=aa, others=others
        ),
        as_json,
    )
