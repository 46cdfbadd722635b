"""Draft cases for a skill from logs of real use."""

from collections import Counter
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any

from skilleval.commands.init import transcripts_preview as preview
from skilleval.commands.init.draft import drafted_or_stopped, result_of
from skilleval.commands.init.drafter import BATCH, Drafter
from skilleval.commands.init.target import Target
from skilleval.commands.init.transcripts_cases import DROPPED, CaseWriter
from skilleval.commands.init.transcripts_choice import Choice, choose
from skilleval.commands.init.transcripts_excerpts import excerpts_of
from skilleval.commands.init.transcripts_secrets import Secrets
from skilleval.core.errors import InputError, Problem, RunStopped
from skilleval.core.inputs import STRATA, Skill
from skilleval.core.observer import current_observer
from skilleval.core.settings import Settings
from skilleval.core.text import count
from skilleval.experiment.consent import announce
from skilleval.experiment.costs import spend_on_writing
from skilleval.experiment.entry import open_context
from skilleval.inputs.transcripts.logs import read_logs


def draft_from_logs(settings: Settings, target: Target, path: Path, cases: int) -> dict[str, Any]:
    """Draft at most so many cases and write them. Return the result of `init`."""
    target.check()
    context = open_context(settings)
    secrets = Secrets(settings.api_key_env)
    choice = _choose_from(path, target.skill)
    excerpts = excerpts_of(choice.moments, cases, target.existing, secrets)
    _say(preview.lines_about_excerpts(excerpts))
    if not excerpts.moments:
        return {"files": [], "skill": target.skill.path, "cases": 0}

    context.model.get_ready()
    preview.show(context, excerpts)
    spend = spend_on_writing(_calls(len(excerpts.moments)), context.model.prices())
    announce(context, spend, at_most=True)
    preview.ask_to_send(context)

    writer = CaseWriter(Drafter(context, target.skill, target.existing), secrets)
    drafts = drafted_or_stopped(writer.draft(excerpts.moments))
    _say(_lines_about_dropped(writer.dropped))
    if not drafts:
        raise RunStopped("No conversation gave a case. Nothing was written.", "unusable_replies")
    target.write(drafts, context.model.name)
    return result_of(target, drafts, wanted=len(drafts))


def _choose_from(path: Path, skill: Skill) -> Choice:
    logs = read_logs(path)
    for warning in logs.warnings:
        # The usual warning quotes a line of the file, which could hold a secret.
        current_observer().warn(f"{warning.path} is not UTF-8, so its encoding was guessed.")
    _say(preview.lines_about_logs(logs))
    if not logs.conversations:
        message = "No conversation could be read from it."
        fix = (
            "Name a log of Claude Code or Codex, JSON Lines of chat messages, or a folder of them."
        )
        raise InputError(Problem(message, fix, str(path)))
    choice = choose(logs.conversations, skill)
    _say(preview.lines_about_choice(choice))
    if not choice.moments:
        message = f"No conversation in it used '{skill.name}', or resembles its description."
        fix = "Name other logs, or leave out --from-transcripts to have cases made up."
        raise InputError(Problem(message, fix, str(path)))
    return choice


def _calls(excerpts: int) -> int:
    """Count a call for each excerpt, and at most those for the assertions of each stratum."""
    for_assertions = ceil(excerpts / BATCH) + len(STRATA) - 1
    return excerpts + min(excerpts, for_assertions)


def _lines_about_dropped(dropped: Counter[str]) -> Iterable[str]:
    for kind, cause in DROPPED.items():
        if dropped[kind]:
            yield f"Dropped {count(dropped[kind], 'conversation')}, because {cause}."


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        current_observer().say(line)
