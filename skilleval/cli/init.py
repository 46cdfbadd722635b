import shlex
from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import Flags
from skilleval.cli.output import out
from skilleval.core.text import count


def init(
    flags: Flags,
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path(),
    draft: Annotated[
        Path | None,
        typer.Option(metavar="SKILL", help="Have --model draft a suite for this skill."),
    ] = None,
    cases: Annotated[int, typer.Option(min=1, max=1000, help="How many cases to draft.")] = 40,
    extend: Annotated[
        bool, typer.Option("--extend", help="Add the drafts to the skill's evals/evals.json.")
    ] = False,
) -> None:
    """Write a starter skill and suite, or draft a suite for your skill.

    A draft goes to --out, or else to NAME-suite.yaml.

    Example: skilleval init my-skill
    """
    if draft is None:
        from skilleval.studies.starter import write_starter

        files = shlex.join(map(str, write_starter(folder)))
        out(f"Wrote {files}. Run them as they are, then make them your own:")
        out(f"  skilleval compare {files} --model local")
        return
    from skilleval.cli.running import open_lab
    from skilleval.learning.draft import draft_suite

    path, written = draft_suite(open_lab(flags.settings()), draft, cases, folder, extend)
    if written < cases:
        out(f"The model repeated itself, so there are {written} cases and not {cases}.")
    out(f"Wrote {count(written, 'model-written case')} to {path}.")
    out("Review each: mend or delete it, and remove its `drafted` mark.")
