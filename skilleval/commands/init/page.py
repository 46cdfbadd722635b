"""Say what `init` wrote, and what to do next."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from skilleval.core.extras import has_local_extra
from skilleval.core.invocation import plain_command
from skilleval.core.text import count, listing
from skilleval.inputs.discover import as_named
from skilleval.inputs.nearby import skill_meant_by

_STRATA = {
    "typical": "typical",
    "edge": "unusual",
    "adversarial": "misleading",
    "irrelevant": "that the skill should leave alone",
}
_HOW_TO_FILL_IN = """\
Give each a `prompt`, as a user would type it, and a few `assertions`, which are
statements that a good answer makes true. Cases that you leave blank are skipped.
  typical      an everyday request for this skill
  edge         an unusual, terse or messy one
  adversarial  one with a false premise, or a push toward a mistake
  irrelevant   one that looks related, and that the skill should leave alone"""


def lines(result: Mapping[str, Any]) -> Iterator[str]:
    if "cases" in result:
        yield from _of_draft(result)
    elif "skill" in result:
        yield from _of_set_up(result)
    else:
        yield from _of_starter(result)


def _of_starter(result: Mapping[str, Any]) -> Iterator[str]:
    files = shlex.join(result["files"])
    yield f"Wrote {files}. Run them as they are, then make them your own:"
    compare = plain_command("compare", *result["files"])
    if has_local_extra():
        yield f"  {compare.with_flag('--model', 'local').line()}"
    else:
        yield f"  {compare.line()}"
        yield "That needs a model. Name one with --model, or in skilleval.toml."
    if meant := skill_meant_by(Path(result["files"][0]).parent):
        yield f"If you meant the skill {meant}, delete those two files, and run:"
        yield f"  {plain_command('init', meant).line()}"
    if skills := result["skills"]:
        yield f"This folder also has {count(len(skills), 'skill')}. To set up evals for one:"
        yield f"  {plain_command('init', skills[0]).line()}"


def _of_set_up(result: Mapping[str, Any]) -> Iterator[str]:
    if result["existing"]:
        yield f"The skill already has {count(result['existing'], 'case')}, in {result['suite']}."
        yield "Nothing was written. To have a model draft more, add --extend and --model."
    else:
        if result["files"]:
            yield f"Wrote blank cases to {result['suite']}."
        else:
            yield f"No case in {result['suite']} can be run yet. Nothing was written."
        yield from _HOW_TO_FILL_IN.splitlines()
        yield "To have a model draft ten instead, run this again with --cases 10 and --model."
    yield f"Next: {plain_command('check', as_named(Path(result['skill']))).line()}"


def _of_draft(result: Mapping[str, Any]) -> Iterator[str]:
    written = result["cases"]
    if not written:
        yield "There is nothing to draft, so nothing was written."
        return
    file = result["files"][0]
    if written < result["wanted"]:
        yield f"The model repeated itself, so it gave only {written} of the {result['wanted']}."
    strata = result["strata"]
    kinds = [f"{strata[name]} {words}" for name, words in _STRATA.items() if name in strata]
    yield f"Wrote {count(written, 'model-written case')} to {file}: {listing(kinds)}."
    tag = next(iter(result["tags"]), "")
    if tag.startswith("log:"):
        yield f"A tag such as {tag} tells what happened in the conversation behind a case."
    elif tag:
        yield f"A tag such as {tag} tells which part of the skill a case was written for."
    if hidden := result["hidden_suite"]:
        yield f"Commands now run that file, and run {hidden} only if you name it."
    if set(strata) != {"irrelevant"}:
        yield "Their assertions ask for what the skill teaches, so they favour it."
    review = plain_command("review", file).with_flag("--drafts")
    yield f"Next: Accept, edit or drop each: {review.line()}"
