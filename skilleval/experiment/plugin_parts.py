"""Present a plugin's parts to an agent that has no plugins, and so takes each for a skill."""

import posixpath
import re

from skilleval.agents.profile import profile_of
from skilleval.core.errors import Notice
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing, shorten
from skilleval.core.trials import Loadable

_FROM_THE_ROOT = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?/([\w./-]*\w)")
_LONGEST_SUMMARY = 200


def takes_plugins(settings: Settings) -> bool:
    profile = profile_of(settings.agent)
    return profile is not None and profile.takes_plugins


def as_a_skill(part: Loadable) -> Loadable:
    """Say in words what Claude Code would do for this part. This wording is in cache keys."""
    assert part.plugin is not None
    body = _with_paths_of_files(part.body, posixpath.dirname(part.plugin.path))
    if part.kind == "skill":
        return replace(part, body=body)
    if part.kind == "command":
        usage = f"Follow it when the user writes /{part.plugin.name}:{part.plugin.own_name}."
        if "$ARGUMENTS" in part.instructions:
            usage += " $ARGUMENTS stands for the rest of that message."
    else:
        usage = "Take this role only for a task of its kind."
    first_line = part.instructions.partition("\n")[0].lstrip("# ")
    summary = part.description or shorten(first_line, _LONGEST_SUMMARY)
    title, _, rest = body.partition("\n\n")
    return replace(
        part,
        description=f"{summary} ({usage})",
        body=f"{title}\n\n{usage}\n\n{rest}",
        instructions=f"{usage}\n\n{part.instructions}",
    )


def _with_paths_of_files(text: str, home: str) -> str:
    """Write each path from the plugin's folder as the part's list of files has it."""
    return _FROM_THE_ROOT.sub(lambda found: posixpath.relpath(f"/{found[1]}", f"/{home}"), text)


def stand_in_warning(plugin: Skill, settings: Settings) -> list[Notice]:
    kinds = [member.kind for member in plugin.members]
    parts = [count(kinds.count(kind), kind) for kind in ("command", "subagent") if kind in kinds]
    if not parts or takes_plugins(settings):
        return []
    text = (
        f"The model gets the plugin's {listing(parts)} in the same way as skills, within its one "
        "conversation. Give --agent claude-code to run the plugin as Claude Code does."
    )
    return [Notice("parts_as_skills", text)]
