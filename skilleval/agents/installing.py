"""Lay out an arm's skills, plugins and instructions in an agent's folder."""

import json
import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import yaml
from msgspec import Struct

from skilleval.core.calls import Installed
from skilleval.core.contents import Files
from skilleval.core.trials import Loadable
from skilleval.inputs.plugin_manifest import ACTIVE_PLACES

# With these a skill would grant itself more than the trial's permissions.
_GRANTS = ("allowed-tools", "hooks")
# With these a subagent would do the same, or keep notes from one trial to the next.
_SUBAGENT_GRANTS = ("mcpServers", "permissionMode", "memory", "isolation")
_PLUGIN_ROOT = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\b\}?")


class AgentProfile(Struct, frozen=True):
    """This is all that a trial needs to know of its agent. It can be sent to a Ray worker."""

    skills_folder: str
    # This pattern, before a skill's name in a prompt, loads the skill without a tool call.
    mention: str
    reports_tool_calls: bool
    # `Program` describes these four.
    instructions_file: str = ""
    follows_imports: bool = False
    instructions_limit: int | None = None
    takes_plugins: bool = False
    # `Capabilities` describes this.
    lists_skills: bool = True

    @property
    def plugins_folder(self) -> str:
        return posixpath.join(posixpath.dirname(self.skills_folder), "plugins")


def folder_name(skill: Loadable) -> str:
    return re.sub(r"[^\w.-]+", "-", skill.name).strip(".-") or "skill"


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in patterns)


class Installer:
    def __init__(self, profile: AgentProfile, bypass: bool) -> None:
        self._profile = profile
        self._bypass = bypass

    def install(
        self, given: Files, skills: Sequence[Loadable], has_subagents: bool
    ) -> tuple[dict[str, str], Installed]:
        """Return a case's files with the arm's own among them, and what the agent must be told."""
        roots = tuple(dict.fromkeys(self._root(skill) for skill in skills if skill.plugin))
        # A case's files must not add a hook or a server to the plugin.
        inside = tuple(f"{root}/".casefold() for root in roots)
        files = {
            name: text for name, text in given.items() if not name.casefold().startswith(inside)
        }
        # These come first, so that a raw copy of a part cannot replace the part as it is installed.
        for skill in skills:
            files |= self._shared_files(skill)
        instructions: dict[str, str] = {}
        for skill in skills:
            if skill.kind == "instructions":
                instructions |= self._instructions(skill, given)
            elif skill.plugin and self._profile.takes_plugins:
                files |= self._part_of_plugin(skill)
            else:
                files |= self._skill(skill)
        if not self._profile.takes_plugins:
            return files | instructions, Installed(instructions=tuple(instructions))
        has_subagents = has_subagents or any(skill.kind == "subagent" for skill in skills)
        return files | instructions, Installed(roots, has_subagents, tuple(instructions))

    def _root(self, skill: Loadable) -> str:
        assert skill.plugin is not None
        return f"{self._profile.plugins_folder}/{skill.plugin.name}"

    def _place_in_plugin(self, skill: Loadable, name: str) -> str:
        assert skill.plugin is not None
        home = posixpath.dirname(skill.plugin.path)
        return posixpath.normpath(posixpath.join(self._root(skill), home, name))

    def _shared_files(self, skill: Loadable) -> dict[str, str]:
        if skill.plugin is None:
            return {}
        files = {**skill.assets, **skill.files}
        placed = {self._place_in_plugin(skill, name): text for name, text in files.items()}
        # An agent would start or apply what lies in these places, with whatever it grants itself.
        active = list(ACTIVE_PLACES)
        if "commands" not in skill.plugin.places:
            active.append("commands/*.md")
        patterns = [f"{self._root(skill)}/{place}{end}" for place in active for end in ("", "/*")]
        return {name: text for name, text in placed.items() if not _matches(name, patterns)}

    def _instructions(self, skill: Loadable, given: Files) -> dict[str, str]:
        """An imported file never replaces a case's own, or the arms would differ in their task."""
        imports = {
            name: text
            for name, text in skill.files.items()
            if name not in given and not name.startswith("../")
        }
        return imports | {self._profile.instructions_file: f"{skill.instructions}\n"}

    def _skill(self, skill: Loadable) -> dict[str, str]:
        text = skill.instructions or skill.body
        own = {**skill.files, **skill.assets}
        if skill.plugin:
            text = _PLUGIN_ROOT.sub(self._root(skill), text)
            shared = [name for name in own if name.startswith("../")]
            for name in shared:
                text = text.replace(name, self._place_in_plugin(skill, name))
                del own[name]
        head = {"name": skill.name, "description": skill.description}
        own = {"SKILL.md": self._with_front_matter(skill, head, text), **own}
        folder = f"{self._profile.skills_folder}/{folder_name(skill)}"
        return {f"{folder}/{name}": text for name, text in own.items()}

    def _part_of_plugin(self, skill: Loadable) -> dict[str, str]:
        """Write the part where its author had it, and a manifest that names nothing to run."""
        assert skill.plugin is not None
        head = {}
        if skill.kind != "command":
            head["name"] = skill.plugin.own_name
        if skill.description:
            head["description"] = skill.description
        root = self._root(skill)
        manifest = {"name": skill.plugin.name, **skill.plugin.places}
        return {
            f"{root}/.claude-plugin/plugin.json": json.dumps(manifest),
            f"{root}/{skill.plugin.path}": self._with_front_matter(skill, head, skill.instructions),
        }

    def _with_front_matter(self, skill: Loadable, head: dict[str, str], text: str) -> str:
        refused = _GRANTS + _SUBAGENT_GRANTS if skill.kind == "subagent" else _GRANTS
        keys: dict[str, object] = dict(head)
        for key, value in skill.settings.items():
            if self._bypass or key not in refused:
                keys[key] = value
        if not keys:
            return f"{text}\n"
        plain = json.loads(json.dumps(keys))
        matter = yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=10**6)
        return f"---\n{matter}---\n\n{text}\n"
