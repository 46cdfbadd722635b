from typing import Annotated

import typer

from skilleval.cli.options import Confirm, Flags, Json, Sample, SkillPath, SuitePath


def trigger(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    description: Annotated[
        list[str] | None, typer.Option(help="Another description, as an arm. Repeatable.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(help="Another name, as an arm. Repeatable.")
    ] = None,
    top_k: Annotated[
        list[int] | None,
        typer.Option(help="An arm that lists only the K best matches. Repeatable."),
    ] = None,
    sample: Sample = None,
    confirm: Confirm = False,
    as_json: Json = False,
) -> None:
    """Does the model load the skill when it should, and only then?

    Example: skilleval trigger skill.yaml suite.yaml --model local
    """
    from skilleval.cli.running import open_lab, run_study
    from skilleval.studies.subject import load_subject
    from skilleval.studies.trigger import trigger

    settings = flags.settings()
    subject = load_subject(skill, suite, settings, scored=False).sampled(sample, settings.seed)
    lab = open_lab(settings)
    run_study(
        lambda: trigger(
            lab,
            subject,
            descriptions=description or (),
            names=name or (),
            top_k=top_k or (),
            confirm=confirm,
        ),
        as_json,
    )
