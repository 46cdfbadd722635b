"""Run Codex without its interface, and read its stream of events."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.cache.store import default_folder
from skilleval.core.calls import Action, Usage
from skilleval.core.capabilities import WITH_SESSIONS
from skilleval.core.errors import InputError, Problem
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
)
from skilleval.models.programs.codex_config import config_words
from skilleval.models.programs.codex_dialogue import codex_dialogue
from skilleval.models.programs.codex_sandbox import file_permissions
from skilleval.models.programs.dialogue import TOOL_PREFIX, TOOL_SERVER, Dialogue, Opening
from skilleval.models.programs.installation import needed_paths
from skilleval.models.programs.process import Ended
from skilleval.tools.sandbox_records import GIT_SETTINGS

_HEADLESS = (
    *("exec", "--json", "--skip-git-repo-check", "--ephemeral"),
    *("--ignore-user-config", "--ignore-rules"),
)
# Plugins and apps come with the account, so an empty home folder does not keep them out.
_ALWAYS_OFF = ("plugins", "apps", "hooks", "memories", "unbounded_connection_retries")
_TOOLS = ("shell_tool", "view_image", "goals", "sleep_tool", "image_generation", "multi_agent")
_NO_ACTIONS = ("agent_message", "reasoning", "todo_list", "error")
# These tools are its own, though it reports them as calls to an MCP server.
_ABOUT_MCP_RESOURCES = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")


class _Installation(Struct, frozen=True):
    version: str
    # This is what we start. It is often a script, which starts the program.
    launcher: Path
    program: Path


class Codex(Program):
    CAPABILITIES = WITH_SESSIONS
    INSTRUCTIONS = "AGENTS.md"
    INSTRUCTIONS_LIMIT = 32 * 1024
    KEYS = ("CODEX_", "OPENAI_")
    KEY_VARIABLES = ("CODEX_API_KEY", "OPENAI_API_KEY")
    EXECUTABLE = "codex"
    MENTION = r"(?<!\w)\$"
    OWN_TOOLS = ("shell", "file_change")
    INSTALL = "Install it: npm install -g @openai/codex"
    LOG_IN = "Run `codex login`, keeping the login in auth.json, or set CODEX_API_KEY"

    def __init__(self, model: str | None, spec: ModelSpec, settings: Settings) -> None:
        super().__init__(model and model.removeprefix("openai/"), spec, settings)
        self.address = spec.api_base or os.environ.get("OPENAI_BASE_URL")

    def check_request_options(self) -> None:
        spec = self.spec
        if spec.extra_body:
            message = f"Codex has no way to add the fields of {spec.body_option} to its requests."
            raise InputError(Problem(message, "Leave it out."))
        if spec.headers and not self.address:
            message = f"Codex can send {spec.header_option} only to a server that you name."
            raise InputError(Problem(message, f"Give {spec.address_option} too."))
        if "authorization" in map(str.lower, spec.headers) and self.keys_sent():
            message = f"Codex would replace the Authorization of {spec.header_option} with its key."
            raise InputError(Problem(message, f"Name the token's variable with {spec.key_option}."))

    def version(self) -> str:
        return self._installation.version

    @cached_property
    def _installation(self) -> _Installation:
        """Find the real program, whatever link, script or version manager stands before it."""
        launcher = Path(self.locate())
        with _empty_home() as home:
            version = self.ask_version(self.environment() | _own_folders(home, home / "tmp"))
            program = _program_that_ran(home) or launcher.resolve()
        is_usual = launcher.resolve() == program or launcher.resolve().name == "codex.js"
        if not is_usual and not self._starts_in_a_trial(program):
            launcher = program
        return _Installation(version, launcher, program)

    def _starts_in_a_trial(self, program: Path) -> bool:
        """A version manager's launcher may need the user's home folder, or the current one."""
        with _empty_home() as home, suppress(InputError):
            folders = _own_folders(home, home / "tmp") | _home_variables(home)
            self.ask_version(self.environment() | folders, home)
            return _program_that_ran(home) == program
        return False

    def keys_sent(self) -> list[str]:
        """Codex is given only the first key that is set."""
        return super().keys_sent()[:1]

    @contextmanager
    def launch(self, system: str, prompt: str, place: Place) -> Iterator[Launch]:
        words = [str(self._installation.launcher), *_HEADLESS]
        environment = self.with_chosen_key(self.environment())
        if self.model:
            words += ["--model", self.model]
        config: dict[str, Any] = {f"features.{name}": False for name in _ALWAYS_OFF}
        if not fits_an_argument(system):
            prompt = joined(system, prompt)
            system = ""
        if system:
            config["developer_instructions"] = system
        if self.spec.reasoning_effort:
            config["model_reasoning_effort"] = self.spec.reasoning_effort
        if self.spec.headers:
            # Its snapshot of the shell would write the headers' variables to a file.
            config["features.shell_snapshot"] = False
        for name, variable in self._header_variables().items():
            environment[variable] = self.spec.headers[name]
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
                config |= _sandbox_config(place, home, self._installation.program)
            words += config_words(config)
            environment |= _own_folders(home, place.scratch) | _home_variables(home)
            yield Launch(words, environment, prompt)

    def dialogue(self, opening: Opening) -> AbstractAsyncContextManager[Dialogue]:
        return codex_dialogue(opening)

    def _own_provider(self, environment: dict[str, str]) -> dict[str, Any]:
        provider: dict[str, Any] = {"name": "own", "base_url": self.address}
        provider["wire_api"] = "responses"
        variables = [name for name in self.KEY_VARIABLES if name in environment]
        if variables:
            provider["env_key"] = variables[0]
        if self.spec.headers:
            provider["env_http_headers"] = self._header_variables()
        return provider

    def _header_variables(self) -> dict[str, str]:
        """Name a variable for each header. With SECRET in its name, commands do not get it."""
        return {name: f"SKILLEVAL_SECRET_{n}" for n, name in enumerate(self.spec.headers)}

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
                if _mcp_server_of(item) not in (None, TOOL_SERVER):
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


def _mcp_server_of(item: dict[str, Any]) -> str | None:
    """Return the server whose tool an item calls, if it is such a call."""
    if item.get("type") != "mcp_tool_call" or item.get("tool") in _ABOUT_MCP_RESOURCES:
        return None
    return str(item.get("server"))


def _action(item: dict[str, Any]) -> Action:
    kind = str(item.get("type"))
    failed = item.get("status") in ("failed", "declined")
    if kind == "command_execution":
        arguments = json.dumps({"command": item.get("command")}, ensure_ascii=False)
        return Action("shell", arguments, item.get("aggregated_output") or "", failed)
    if _mcp_server_of(item) == TOOL_SERVER:
        arguments = json.dumps(item.get("arguments") or {}, ensure_ascii=False)
        error = (item.get("error") or {}).get("message") or ""
        return Action(TOOL_PREFIX + item["tool"], arguments, error, failed)
    rest = {key: value for key, value in item.items() if key not in ("id", "type", "status")}
    return Action(kind, json.dumps(rest, ensure_ascii=False), "", failed)


def _sandbox_config(place: Place, home: Path, program: Path) -> dict[str, Any]:
    """Configure its usual workspace-write sandbox, less what a trial must not read."""
    files = file_permissions(place, [*needed_paths(program), home, GIT_SETTINGS])
    return {
        "approval_policy": "never",
        "web_search": "disabled",
        "default_permissions": "trial",
        "permissions.trial.filesystem": files,
        "shell_environment_policy.ignore_default_excludes": False,
    }


def _own_folders(home: Path, scratch: Path) -> dict[str, str]:
    return {"CODEX_HOME": str(home / ".codex"), "TMPDIR": str(scratch)}


def _home_variables(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "USERPROFILE": str(home)}


def _program_that_ran(home: Path) -> Path | None:
    """Follow the link to its own program that Codex leaves in its folder at each start."""
    for link in home.glob(".codex/tmp/*/*/apply_patch"):
        if link.is_symlink():
            return link.resolve()
    return None


@contextmanager
def _empty_home() -> Iterator[Path]:
    """Make a home folder with the login alone, since Codex reads skills from the real one."""
    login = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "auth.json").absolute()
    # Codex refuses to put its helper programs in the system's temporary folder.
    parent = default_folder().resolve() / "homes"
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as name:
        link = Path(name, ".codex/auth.json")
        for folder in (".codex/skills", ".codex/tmp", "tmp"):
            Path(name, folder).mkdir(parents=True)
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
