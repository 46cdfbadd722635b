from typing import Annotated

import typer

from skilleval.cli.options import Flags, Json, PlanOnly, Sample, SkillPath, SuitePath


def evolve(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    editor_model: Annotated[
        str | None, typer.Option(help="Writes the edits. A model, or claude-code or codex.")
    ] = None,
    editor_api_base: Annotated[
        str | None, typer.Option(help="The editor's server. Else --api-base.")
    ] = None,
    editor_api_key_env: Annotated[
        str | None, typer.Option(help="The variable with the editor's key.")
    ] = None,
    epochs: Annotated[int, typer.Option(help="The most rounds of edits.")] = 4,
    max_chars: Annotated[
        int | None, typer.Option(min=1, help="The longest skill, in characters. Else 2,000 more.")
    ] = None,
    no_replay: Annotated[
        bool, typer.Option("--no-replay", help="Send every edit straight to validation.")
    ] = False,
    no_carry_over: Annotated[
        bool, typer.Option("--no-carry-over", help="Keep no card or unconfirmed edit for later.")
    ] = False,
    plan: PlanOnly = False,
    sample: Sample = None,
    as_json: Json = False,
) -> None:
    """Improve a copy of a skill, only by edits that prove themselves.

    Example: skilleval evolve skill.yaml suite.yaml --model local --editor-model claude-code
    """
    from skilleval.cli.running import open_lab, print_plan, run_study
    from skilleval.learning.evolve.run import EvolveOptions, Evolving
    from skilleval.studies.subject import load_subject

    settings = flags.settings()
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    options = EvolveOptions(
        editor_model=editor_model,
        editor_api_base=editor_api_base,
        editor_api_key_env=editor_api_key_env,
        epochs=epochs,
        max_chars=max_chars,
        replay=not no_replay,
        carry_over=not no_carry_over,
    )
    evolving = Evolving(open_lab(settings), subject, options)
    if plan:
        print_plan(evolving.plan, as_json)
    else:
        run_study(evolving.run, as_json)
