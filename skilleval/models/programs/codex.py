"""Run Codex without its interface, and read its stream of events."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skilleval.cache.store import default_folder
from skilleval.core.calls import Action, Usage
from skilleval.core.model_spec import ModelSpec
from skilleval.core.settings import Settings
from skilleval.models.programs.base import (
    Launch,
    Place,
    Program,
    Reading,
    events,
    fits_an_argument,
    joined,
    tools_needed,
)
from skilleval.models.programs.process import Ended

_HEADLESS = (
    *("exec", "--json", "--skip-git-repo-check", "--ephemeral"),
    *("--ignore-user-config", "--ignore-rules"),
)
# Plugins and apps come with the account, so an empty home folder does not keep them out.
_ALWAYS_OFF = ("plugins", "apps", "hooks", "memories", "unbounded_connection_retries")
_TOOLS = ("shell_tool", "view_image", "goals", "sleep_tool", "image_generation", "multi_agent")
_NO_ACTIONS = ("agent_message", "reasoning", "todo_list", "error")


class Codex(Program):
    KEYS = ("CODEX_", "OPENAI_")
    KEY_VARIABLES = ("CODEX_API_KEY", "OPENAI_API_KEY")
    EXECUTABLE = "codex"
    MENTION = r"(?<!\w)\$"
    INSTALL = "Install it: npm install -g @openai/codex"
    LOG_IN = "Run `codex login`, keeping the login in auth.json, or set CODEX_API_KEY"

    def __init__(self, model: str | None, spec: ModelSpec, settings: Settings) -> None:
        super().__init__(model and model.removeprefix("openai/"), spec, settings)
        self.address = spec.api_base or os.environ.get("OPENAI_BASE_URL")

    def keys_sent(self) -> list[str]:
        """Codex is given only the first key that is set."""
        return super().keys_sent()[:1]

    @contextmanager
    def launch(self, system: str, prompt: str, place: Place) -> Iterator[Launch]:
        words = [self.locate(), *_HEADLESS]
        environment = self.with_chosen_key(self.environment())
        if self.model:
            words += ["--model", self.model]
        config: dict[str, Any] = {f"features.{name}": False for name in _ALWAYS_OFF}
        if not fits_an_argument(system):
            prompt = joined(system, prompt)
            system = ""
        if system:
            config["developer_instructions"] = system
        if self.address:
            config["model_providers.own"] = self._own_provider(environment)
            config["model_provider"] = "own"
        if not place.has_tools:
            config |= {f"features.{name}": False for name in _TOOLS}
            config |= {"agents.enabled": False, "skills.include_instructions": False}
        with _empty_home() as home:
            if place.has_tools and self.settings.agent_bypass:
                words += ["--dangerously-bypass-approvals-and-sandbox"]
            else:
                config |= _sandbox_config(place, home, words[0])
            for name, value in config.items():
                words += ["-c", f"{name}={_toml(value)}"]
            environment |= {"HOME": str(home), "USERPROFILE": str(home)}
            environment |= {"CODEX_HOME": str(home / ".codex"), "TMPDIR": str(place.scratch)}
            yield Launch(words, environment, prompt)

    def _own_provider(self, environment: dict[str, str]) -> dict[str, Any]:
        provider = {"name": "own", "base_url": self.address, "wire_api": "responses"}
        variables = [name for name in self.KEY_VARIABLES if name in environment]
        if variables:
            provider["env_key"] = variables[0]
        return provider

    def read(self, ended: Ended) -> Reading:
        reading = Reading()
        is_done = False
        last_error = None
        for event in events(ended.out):
            kind = event.get("type")
            item = event.get("item") or {}
            if kind == "item.completed" and item.get("type") == "agent_message":
                reading.answer = item.get("text") or ""
            elif kind == "item.completed" and item.get("type") not in _NO_ACTIONS:
                reading.actions.append(_action(item))
                if item.get("status") == "declined":
                    reading.denied += 1
                if item.get("type") == "mcp_tool_call":
                    reading.foreign.append(f"the MCP server {item.get('server')}")
            elif kind == "turn.completed":
                # Its input tokens hold the cached ones already. It tells no cost.
                usage = event.get("usage") or {}
                is_done = True
                reading.usage = Usage(usage.get("input_tokens"), usage.get("output_tokens"))
            elif kind in ("error", "turn.failed"):
                last_error = (event.get("error") or event).get("message")
        if not is_done:
            reading.error = last_error or ended.err or f"exit code {ended.code}, and no result"
        return reading


def _action(item: dict[str, Any]) -> Action:
    kind = str(item.get("type"))
    failed = item.get("status") in ("failed", "declined")
    if kind == "command_execution":
        arguments = json.dumps({"command": item.get("command")}, ensure_ascii=False)
        return Action("shell", arguments, item.get("aggregated_output") or "", failed)
    rest = {key: value for key, value in item.items() if key not in ("id", "type", "status")}
    return Action(kind, json.dumps(rest, ensure_ascii=False), "", failed)


def _sandbox_config(place: Place, home: Path, executable: str) -> dict[str, Any]:
    """Configure its usual workspace-write sandbox, less what a trial must not read."""
    needed = [*tools_needed(executable), home]
    temporary = Path(tempfile.gettempdir()).resolve()
    hidden = [temporary]
    for folder in place.hidden:
        if folder != temporary:
            hidden += _around(folder, needed)
    files = {"/": "read"} | {str(path): "none" for path in hidden}
    files |= {str(path): "write" for path in (place.work, place.scratch)}
    return {
        "approval_policy": "never",
        "web_search": "disabled",
        "default_permissions": "trial",
        "permissions.trial.filesystem": files,
        "shell_environment_policy.ignore_default_excludes": False,
    }


def _around(hidden: Path, needed: list[Path]) -> list[Path]:
    """Return the paths that hide all of a folder but the needed paths in it.

    Codex cannot make a path readable within a hidden folder, so the path's siblings are hidden.
    """
    if hidden in needed or hidden.is_symlink():
        return []
    if not any(hidden in path.parents for path in needed):
        return [hidden]
    return [path for child in sorted(hidden.iterdir()) for path in _around(child, needed)]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


@contextmanager
def _empty_home() -> Iterator[Path]:
    """Make a home folder with the login alone, since Codex reads skills from the real one."""
    login = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "auth.json").absolute()
    # Codex refuses to put its helper programs in the system's temporary folder.
    parent = default_folder().resolve() / "homes"
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as name:
        link = Path(name, ".codex/auth.json")
        for folder in ("skills", "tmp"):
            (link.parent / folder).mkdir(parents=True)
        # It is a link, because a token that Codex renews makes the old one worthless.
        linked = login.is_file()
        if linked:
            try:
                link.symlink_to(login)
            except OSError:
                link.hardlink_to(login)
        try:
            yield Path(name)
        finally:
            if linked and link.is_file() and login.is_file() and not link.samefile(login):
                shutil.copyfile(link, login)
