"""Take the login, and nothing else, from the user's Claude Code settings."""

import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from skilleval.core.errors import InputError, Problem
from skilleval.core.model_spec import ModelSpec
from skilleval.models.keys import is_secret

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
HEADERS_VARIABLE = "ANTHROPIC_CUSTOM_HEADERS"
_ADDRESS_VARIABLE = "ANTHROPIC_BASE_URL"
# These log in to Anthropic itself, or to a gateway.
_ANTHROPIC_VARIABLE = re.compile(
    r"ANTHROPIC_(API_KEY|AUTH_TOKEN|BASE_URL|CUSTOM_HEADERS|PROFILE|IDENTITY_TOKEN\w*)"
    r"|ANTHROPIC_(ORGANIZATION|WORKSPACE|FEDERATION_RULE|SERVICE_ACCOUNT)_ID"
    r"|CLAUDE_CODE_(OAUTH_\w+|API_KEY_HELPER_TTL_MS)"
)
# These get a request through a company's network, to any server.
_NETWORK_VARIABLE = re.compile(
    r"CLAUDE_CODE_(CLIENT_CERT|CLIENT_KEY\w*|CERT_STORE)|NODE_EXTRA_CA_CERTS|(?i:(HTTPS?|NO)_PROXY)"
)
_KEY_HELPER = "apiKeyHelper"


class _Cloud(Struct, frozen=True):
    """This describes a cloud provider by the names of Claude Code's variables and settings."""

    # This variable turns it on, and the next holds its address.
    switch: str
    address: str
    # This pattern matches all the variables of its login.
    variables: str
    # The keys in these variables are sent to its address.
    keys: tuple[str, ...]
    # Each of these settings is a shell command that fetches or renews its login.
    commands: tuple[str, ...] = ()


_AWS_VARIABLES = r"AWS_\w+|ANTHROPIC_(AWS|BEDROCK)_\w+|CLAUDE_CODE_SKIP_\w+_AUTH"
_AWS_KEYS = ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AUTH_TOKEN")
_AWS_COMMANDS = ("awsAuthRefresh", "awsCredentialExport")
_CLOUDS = (
    _Cloud(
        switch="CLAUDE_CODE_USE_BEDROCK",
        address="ANTHROPIC_BEDROCK_BASE_URL",
        variables=_AWS_VARIABLES,
        keys=_AWS_KEYS,
        commands=_AWS_COMMANDS,
    ),
    _Cloud(
        switch="CLAUDE_CODE_USE_MANTLE",
        address="ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        variables=_AWS_VARIABLES,
        keys=_AWS_KEYS,
        commands=_AWS_COMMANDS,
    ),
    _Cloud(
        switch="CLAUDE_CODE_USE_ANTHROPIC_AWS",
        address="ANTHROPIC_AWS_BASE_URL",
        variables=_AWS_VARIABLES,
        keys=("ANTHROPIC_AWS_API_KEY",),
        commands=_AWS_COMMANDS,
    ),
    _Cloud(
        switch="CLAUDE_CODE_USE_VERTEX",
        address="ANTHROPIC_VERTEX_BASE_URL",
        variables=(
            r"(ANTHROPIC_VERTEX|VERTEX_REGION|GOOGLE_CLOUD|CLOUDSDK)_\w+|CLOUD_ML_REGION"
            r"|GOOGLE_APPLICATION_CREDENTIALS|GCLOUD_PROJECT|CLAUDE_CODE_SKIP_VERTEX_AUTH"
        ),
        keys=("ANTHROPIC_AUTH_TOKEN",),
        commands=("gcpAuthRefresh",),
    ),
    _Cloud(
        switch="CLAUDE_CODE_USE_FOUNDRY",
        address="ANTHROPIC_FOUNDRY_BASE_URL",
        variables=r"(ANTHROPIC_FOUNDRY|AZURE)_\w+|CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
        keys=("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"),
    ),
)


@dataclass(frozen=True, repr=False)
class Login:
    """This is the part of the user's settings that says where Claude Code logs in, and how."""

    variables: dict[str, str] = field(default_factory=dict)
    # These are shell commands, by the names of their settings.
    commands: dict[str, str] = field(default_factory=dict)

    def value(self, variable: str) -> str:
        """Return a variable's value. The settings win over the shell, as in Claude Code."""
        return self.variables.get(variable, os.environ.get(variable, "")).strip()

    def cloud(self) -> _Cloud | None:
        """Return the cloud provider in use, if the settings choose it or give its address."""
        for cloud in _CLOUDS:
            is_in_settings = cloud.switch in self.variables or cloud.address in self.variables
            if is_in_settings and self.uses(cloud):
                return cloud
        return None

    def uses(self, cloud: _Cloud) -> bool:
        return self.value(cloud.switch).lower() in ("1", "true", "yes", "on")

    def network_only(self) -> "Login":
        """Return the proxy and the certificates, which any server needs, and no key."""
        names = filter(_NETWORK_VARIABLE.fullmatch, self.variables)
        return Login({name: self.variables[name] for name in names})

    def address(self) -> str | None:
        cloud = self.cloud()
        return self.value(cloud.address if cloud else _ADDRESS_VARIABLE) or None

    def key_names(self) -> list[str]:
        """Name the variables, and the setting, from which keys go to that address."""
        cloud = self.cloud()
        names = [name for name in (cloud.keys if cloud else KEY_VARIABLES) if self.value(name)]
        if _KEY_HELPER in self.commands:
            names.append(_KEY_HELPER)
        return names

    def environment(self) -> dict[str, str]:
        """Return the variables to give Claude Code.

        A command may hold a key, so it too travels in a variable. It runs outside the sandbox, so
        it must leave the trial's folder, where the agent could have put a script for it.
        """
        if sys.platform == "win32":
            leave = f'cd /d "{Path.cwd()}" && '
        else:
            leave = f"cd {shlex.quote(str(Path.cwd()))} || exit\n"
        held = {_holder(name): leave + command for name, command in self.commands.items()}
        return self.variables | held

    def settings(self) -> dict[str, str]:
        """Return the settings that run the commands in those variables."""
        form = "%{}%" if sys.platform == "win32" else 'eval "${}"'
        return {name: form.format(_holder(name)) for name in self.commands}

    def secrets(self) -> list[str]:
        """Return the texts that must reach no file or message."""
        found = list(self.commands.values())
        for name, value in self.variables.items():
            if name == HEADERS_VARIABLE:
                found += [line.partition(":")[2] for line in value.splitlines()]
            elif name.upper().endswith(("_URL", "_PROXY")):
                found += re.findall(r"//[^/:@]*:([^/]+)@", value)
            elif is_secret(name) and not value.isdigit() and not value.startswith("/"):
                found.append(value)
        return [text.strip() for text in found]


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def base_address(address: str) -> str:
    """Return an address in Claude Code's form, to which it adds /v1 by itself."""
    return re.sub(r"(/v1)?/?$", "", address)


def login_for(spec: ModelSpec) -> Login:
    """Return the user's login, less what the flags for this model replace."""
    # Under this variable, Claude Code itself ignores the login in its settings.
    if os.environ.get("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"):
        return Login()
    login = _read_login(config_folder() / "settings.json")
    if login.cloud() and (spec.api_base or spec.api_key_env):
        # With a cloud provider, Claude Code would ignore both flags.
        return login.network_only()
    own_address = login.variables.get(_ADDRESS_VARIABLE)
    if spec.api_base and own_address and base_address(own_address) != base_address(spec.api_base):
        # Its keys are meant for another server.
        return login.network_only()
    if spec.api_key_env:
        login.commands.pop(_KEY_HELPER, None)
        for name in KEY_VARIABLES:
            login.variables.pop(name, None)
    return login


def _holder(setting: str) -> str:
    return f"SKILLEVAL_{setting.upper()}"


def _read_login(path: Path) -> Login:
    settings = _read_settings(path)
    given = settings.get("env") or {}
    if not isinstance(given, dict):
        raise _unusable(path, "`env` is not a JSON object")
    switches = [cloud.switch for cloud in _CLOUDS if cloud.switch in given]
    login = Login({name: _checked(path, name, given[name]) for name in switches})
    # The keys of a cloud provider that Claude Code does not use are there for other work.
    clouds = [cloud for cloud in _CLOUDS if login.uses(cloud)]
    patterns = [_ANTHROPIC_VARIABLE, _NETWORK_VARIABLE]
    commands = [_KEY_HELPER]
    for cloud in clouds:
        patterns.append(re.compile(cloud.variables))
        commands += cloud.commands
    for name, value in given.items():
        if any(pattern.fullmatch(name) for pattern in patterns):
            login.variables[name] = _checked(path, name, value)
    for name in commands:
        if settings.get(name):
            login.commands[name] = _checked(path, name, settings[name])
    return login


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise _unusable(path, f"it cannot be read ({error.strerror})") from None
    try:
        settings = json.loads(text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise _unusable(path, f"line {error.lineno} is not valid JSON ({error.msg})") from None
    if not isinstance(settings, dict):
        raise _unusable(path, "it is not a JSON object")
    return settings


def _checked(path: Path, name: str, value: object) -> str:
    if isinstance(value, int | float):
        # Claude Code takes a number or a truth value as its text.
        return json.dumps(value)
    if not isinstance(value, str) or "\0" in value:
        raise _unusable(path, f"`{name}` is not text")
    if name.endswith("_BASE_URL"):
        try:
            urlsplit(value)
        except ValueError:
            raise _unusable(path, f"`{name}` is not an address") from None
    return value


def _unusable(path: Path, cause: str) -> InputError:
    message = f"Claude Code's login cannot be taken from {path}, because {cause}."
    return InputError(Problem(message, "Correct that file."))
