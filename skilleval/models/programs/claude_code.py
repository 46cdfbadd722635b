"""Run Claude Code without its interface, and read its stream of events."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from pathlib import Path
from typing import Any

from skilleval.core.calls import Action, Usage
from skilleval.core.capabilities import WITH_SESSIONS
from skilleval.core.errors import RunStopped
from skilleval.core.model_spec import ModelSpec
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import shorten
from skilleval.models.programs import claude_login
from skilleval.models.programs.base import (
    Launch,
    Place,
    Program,
    Reading,
    events,
    fits_an_argument,
    joined,
)
from skilleval.models.programs.claude_dialogue import claude_dialogue
from skilleval.models.programs.claude_effort import check_effort, check_effort_was_sent
from skilleval.models.programs.claude_requests import request_variables
from skilleval.models.programs.claude_subagents import can_start_subagents, with_subagents
from skilleval.models.programs.dialogue import TOOL_SERVER, Dialogue, Opening
from skilleval.models.programs.installation import needed_paths
from skilleval.models.programs.process import Ended
from skilleval.tools.sandbox_records import GIT_SETTINGS

_HEADLESS = (
    *("-p", "--output-format", "stream-json", "--verbose"),
    # The user's own settings, skills, hooks and servers stay out. We carry their login over.
    *("--setting-sources", "project", "--strict-mcp-config", "--no-session-persistence"),
)
_TOOLS = "Bash,Read,Edit,Write,Glob,Grep,Skill"
# These variables change its answers, so they are in the cache key.
_STEERING = re.compile(
    r"ANTHROPIC_\w*MODEL|CLAUDE_CODE_(EFFORT|USE_|MAX_OUTPUT)\w*|MAX_THINKING\w*"
)
_DEBUG_LINE = re.compile(r"^\d{4}-\S+Z \[[A-Z]+\] .*\n?", re.MULTILINE)
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeCode(Program):
    CAPABILITIES = WITH_SESSIONS
    SKILLS = ".claude/skills"
    INSTRUCTIONS = "CLAUDE.md"
    FOLLOWS_IMPORTS = True
    TAKES_PLUGINS = True
    KEYS = ("ANTHROPIC_", "CLAUDE_", "AWS_", "GOOGLE_", "AZURE_", "MAX_")
    KEY_VARIABLES = claude_login.KEY_VARIABLES
    EXECUTABLE = "claude"
    MENTION = "^/"
    INHERITS = (
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/skills",
        ".claude/rules",
    )
    PLACEHOLDERS = (
        *(".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".ripgreprc"),
        *(".gitconfig", ".gitmodules", ".idea", ".vscode", ".mcp.json"),
    )
    OWN_TOOLS = tuple(_TOOLS.split(","))
    INSTALL = "Install it: npm install -g @anthropic-ai/claude-code"
    LOG_IN = "Run `claude` and /login, or set CLAUDE_CODE_OAUTH_TOKEN or ANTHROPIC_API_KEY"

    def __init__(self, model: str | None, spec: ModelSpec, settings: Settings) -> None:
        super().__init__(model and model.removeprefix("anthropic/"), spec, settings)
        self._login = claude_login.login_for(spec)
        self.address = spec.api_base or self._login.address()
        self._request_variables = request_variables(spec, self._login)

    def check_request_options(self) -> None:
        model = self.model or os.environ.get("ANTHROPIC_MODEL", "")
        # A variable may say which model a name such as `sonnet` stands for.
        check_effort(self.spec, os.environ.get(f"ANTHROPIC_DEFAULT_{model.upper()}_MODEL") or model)

    def options(self) -> list[object]:
        variables = sorted({**os.environ, **self._login.variables}.items())
        options: list[object] = [item for item in variables if _STEERING.fullmatch(item[0])]
        if resource := self._login.variables.get("ANTHROPIC_FOUNDRY_RESOURCE"):
            # It stands for an address.
            options.append(resource)
        return options

    def keys_sent(self) -> list[str]:
        return super().keys_sent() if self.spec.api_key_env else self._login.key_names()

    def secrets(self) -> list[str]:
        return self._login.secrets()

    def environment(self) -> dict[str, str]:
        environment = super().environment() | self._login.environment()
        # These are set where skilleval itself is run from Claude Code.
        for name in ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"):
            environment.pop(name, None)
        if self.spec.api_base:
            environment["ANTHROPIC_BASE_URL"] = claude_login.base_address(self.spec.api_base)
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_DISABLE_AUTO_MEMORY")
        return environment | dict.fromkeys(off, "1")

    @contextmanager
    def launch(self, system: str, prompt: str, place: Place) -> Iterator[Launch]:
        words = [self.locate(), *_HEADLESS]
        environment = self.with_chosen_key(self.environment()) | self._request_variables
        settings: dict[str, Any] = self._login.settings()
        if self.model:
            words += ["--model", self.model]
        if self.spec.reasoning_effort:
            # Only its debug log tells whether it left the effort out.
            words += ["--debug-to-stderr"]
        # Else all trials' commands would share one temporary folder.
        environment |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(place.scratch))
        if not place.has_tools:
            words += ["--tools", "", "--disable-slash-commands"]
            # Else an @path in an answer under judgement would attach that file.
            environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
        elif self.settings.agent_bypass:
            words += ["--dangerously-skip-permissions"]
        else:
            settings |= _sandbox_settings(place, words[0], self._withheld_variables())
            tools = f"{_TOOLS},Agent" if place.installed.has_subagents else _TOOLS
            words += ["--tools", tools, "--permission-mode", "acceptEdits"]
        for plugin in place.installed.plugins:
            words += ["--plugin-dir", str(place.work / plugin)]
        if place.installed.has_subagents:
            # Else the agent could answer before its subagent has.
            environment["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
        if settings:
            file = place.scratch.parent / "settings.json"
            file.write_text(json.dumps(settings), "utf-8")
            words += ["--settings", str(file)]
        if place.has_tools and self.settings.max_steps:
            words += ["--max-turns", str(self.settings.max_steps)]
        if not fits_an_argument(system):
            prompt = joined(system, prompt)
            system = ""
        if system:
            words += ["--append-system-prompt" if place.has_tools else "--system-prompt", system]
        yield Launch(words, environment, prompt)

    def dialogue(self, opening: Opening) -> AbstractAsyncContextManager[Dialogue]:
        return claude_dialogue(opening)

    def _withheld_variables(self) -> list[str]:
        """Name the variables that we add for Claude Code, and that its commands must not get."""
        names = [*self._login.environment(), *self._request_variables]
        # The sandbox replaces the proxy's variables with its own.
        return [name for name in dict.fromkeys(names) if not name.upper().endswith("_PROXY")]

    def read(self, ended: Ended) -> Reading:
        check_effort_was_sent(self.spec, ended.err)
        reading = Reading()
        uses: dict[str, Action] = {}
        result = None
        for event in events(ended.out):
            kind = event.get("type")
            subtype = str(event.get("subtype"))
            if subtype == "init":
                reading.model = event.get("model")
                reading.foreign += _foreign(event)
                reading.offered = event.get("tools")
                _check_plugins(event)
                # Only now is it known which model its default, or a short name, stands for.
                check_effort(self.spec, reading.model or "")
            elif subtype.startswith("hook_"):
                reading.foreign.append(f"the hook {event.get('hook_name', '')}".strip())
            elif kind == "result":
                result = event
            elif kind in ("assistant", "user"):
                _note_uses(event["message"].get("content"), uses)
        reading.actions = list(uses.values())
        if result is None:
            said = _DEBUG_LINE.sub("", ended.err)
            reading.error = said or f"exit code {ended.code}, and no result"
        else:
            _read_result(result, reading)
            if can_start_subagents(ended.out):
                reading.usage = with_subagents(reading.usage, ended.out)
        return reading


def _read_result(result: dict[str, Any], reading: Reading) -> None:
    """Add what the last event tells: the usage, and the answer or the error."""
    usage = result.get("usage") or {}
    # Its input tokens leave out those that were read from the provider's cache.
    input_tokens = sum(usage.get(key) or 0 for key in _INPUT_COUNTS) or None
    reading.usage = Usage(input_tokens, usage.get("output_tokens"), result.get("total_cost_usd"))
    reading.denied = len(result.get("permission_denials") or ())
    reading.step_limit = result.get("subtype") == "error_max_turns"
    if not result.get("is_error") and result.get("subtype", "success") == "success":
        reading.answer = result.get("result") or ""
    elif not reading.step_limit:
        said = result.get("result") or result.get("errors") or result.get("subtype")
        status = result.get("api_error_status")
        reading.error = f"{said} (HTTP {status})" if status else str(said)


def _check_plugins(init: dict[str, Any]) -> None:
    """Stop if it could not load the plugin under test, since its arm would measure nothing."""
    for error in init.get("plugin_errors") or ():
        if "inline" in str(error.get("plugin")):
            said = shorten(str(error.get("message")), 300)
            raise RunStopped(f"Claude Code could not load all of the plugin: {said}")


def _sandbox_settings(place: Place, executable: str, withheld: list[str]) -> dict[str, Any]:
    """Have commands run in its sandbox, with no network. Without one, it refuses them."""
    needed = needed_paths(Path(executable))
    hidden = [*place.hidden, *place.private_within(needed)]
    readable = [place.work, place.scratch, GIT_SETTINGS, *needed]
    files = {"denyRead": list(map(str, hidden)), "allowRead": list(map(str, readable))}
    sandbox: dict[str, Any] = {
        "enabled": True,
        "autoAllowBashIfSandboxed": True,
        "allowUnsandboxedCommands": False,
        "filesystem": files,
    }
    if withheld:
        sandbox["credentials"] = {"envVars": [{"name": name, "mode": "deny"} for name in withheld]}
    return {"disableAllHooks": True, "sandbox": sandbox}


def _foreign(init: dict[str, Any]) -> Iterator[str]:
    """Name what the agent had from outside the trial."""

    def name(entry: Any) -> str:
        return str(entry.get("name") if isinstance(entry, dict) else entry)

    # The list does not tell its own skills from the user's.
    home = claude_login.config_folder()
    own = Path(init.get("cwd") or "?", ClaudeCode.SKILLS)
    for skill in map(name, init.get("skills") or ()):
        if (home / "skills" / skill).exists() and not (own / skill).exists():
            yield f"your installed skill {skill}"
    for plugin in init.get("plugins") or ():
        path = str(plugin.get("path")) if isinstance(plugin, dict) else ""
        if path != "builtin" and Path(path).parent != own.with_name("plugins"):
            yield f"the plugin {name(plugin)}"
    for server in map(name, init.get("mcp_servers") or ()):
        if server != TOOL_SERVER:
            yield f"the MCP server {server}"


def _note_uses(content: Any, uses: dict[str, Action]) -> None:
    """Add a message's tool calls to `uses`, and its results to the calls that they answer."""
    if not isinstance(content, list):
        return
    for block in content:
        if block.get("type") == "tool_use":
            arguments = json.dumps(block.get("input", {}), ensure_ascii=False)
            call_id = block.get("id") or str(len(uses))
            uses[call_id] = Action(block["name"], arguments)
        elif block.get("type") == "tool_result" and block.get("tool_use_id") in uses:
            call_id = block["tool_use_id"]
            result = block.get("content") or ""
            if not isinstance(result, str):
                result = "\n".join(part.get("text", "") for part in result)
            failed = bool(block.get("is_error"))
            uses[call_id] = replace(uses[call_id], result=result, failed=failed)
