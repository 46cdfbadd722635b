from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import Arms, Flags, Json, Sample, SkillPath, SuitePath
from skilleval.cli.output import console, print_json, stdout_guarded


def plan(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    arms: Arms = "bare,generic,skill",
    sample: Sample = None,
    effect: Annotated[float, typer.Option(help="The gain to size the suite for.")] = 0.1,
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="RUN", help="Take the variance from this run. Else the last."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """What would `compare` cost, and what could it detect? No call, no key.

    Example: skilleval plan skill.yaml suite.yaml --model anthropic/claude-haiku-4-5
    """
    from skilleval.cli.running import open_lab
    from skilleval.render.plan_page import plan_page
    from skilleval.render.terminal import draw
    from skilleval.studies.plan import plan, planning
    from skilleval.studies.subject import load_subject

    settings = flags.settings()
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    with stdout_guarded():
        lab = open_lab(planning(settings))
        result = plan(lab, subject, arms, effect, earlier)
    if as_json:
        print_json(result)
    else:
        draw(list(plan_page(result)), console())
