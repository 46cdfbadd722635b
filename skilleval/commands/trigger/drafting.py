"""Make the command that drafts more queries for a skill."""

from itertools import count
from pathlib import Path

from skilleval.core.invocation import Invocation
from skilleval.inputs.discover import published_evals_of, skill_file

_NEAR_MISSES = 8
_QUERIES = 20


def names_one_skill(typed: Invocation) -> bool:
    return bool(typed.arguments) and skill_file(typed.path(typed.arguments[0])).is_file()


def drafting_command(typed: Invocation, only_near_misses: bool = False) -> Invocation | None:
    """Add to the evals.json that `trigger` was run on, or else draft into a new file.

    It is None unless the command was run on one skill.
    """
    if not names_one_skill(typed):
        return None
    skill, *named_suite = typed.arguments
    command = typed.for_command("init").with_flag("--draft", skill)
    evals = published_evals_of(typed.path(skill))
    if evals and all(typed.path(suite).resolve() == evals.resolve() for suite in named_suite):
        command = command.with_flag("--extend")
    else:
        names = (Path(f"more-queries-{number}.yaml") for number in count(1))
        unused = next(name for name in names if not typed.path(name).exists())
        command = command.with_flag("--out", unused)
    if only_near_misses:
        return command.with_flag("--near-misses").with_flag("--cases", _NEAR_MISSES)
    return command.with_flag("--cases", _QUERIES)
