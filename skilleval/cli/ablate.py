from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import Confirm, Flags, Json, Sample, SkillPath, SuitePath
from skilleval.core.errors import InputError


def ablate(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    sections: Annotated[
        str | None, typer.Option(help="Only these, by commas. a+b drops two as a group.")
    ] = None,
    depth: Annotated[
        int | None, typer.Option(min=1, max=6, help="For Markdown, the level of heading. Else 2.")
    ] = None,
    files: Annotated[bool, typer.Option("--files", help="Also drop each reference file.")] = False,
    trim: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the skill less what can safely go.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(help="Test each change since this git ref, path or run, alone."),
    ] = None,
    sample: Sample = None,
    confirm: Confirm = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Run a suite that is too small for a conclusion.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Drop each section in turn: which are needed, harmful or removable?

    With --against, it tests each of your changes alone instead.

    Example: skilleval ablate skill.yaml suite.yaml --model local --trim short.yaml
    """
    from skilleval.cli.running import open_lab, run_study
    from skilleval.studies.ablate import ablate
    from skilleval.studies.changes import ablate_changes
    from skilleval.studies.subject import load_subject

    settings = flags.settings()
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    lab, chosen = open_lab(settings), [] if sections is None else sections.split(",")
    if against and (sections or depth or files or trim):
        raise InputError(
            "--against tests every change. Leave out --sections, --depth, --files and --trim."
        )
    if against:
        run_study(lambda: ablate_changes(lab, subject, against, confirm), as_json)
    run_study(
        lambda: ablate(
            lab,
            subject,
            sections=chosen,
            depth=depth,
            files=files,
            trim_to=trim,
            yes=yes,
            confirm=confirm,
        ),
        as_json,
    )
