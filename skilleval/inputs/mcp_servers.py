"""Read a suite's `mcp_servers`. Nothing is started, and no variable is looked up."""

import re
from collections.abc import Mapping
from copy import copy
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from skilleval.core.contents import TooLarge, pack_file, read_files
from skilleval.core.files import is_file, real_path
from skilleval.core.mcp import SECONDS, VARIABLE, McpServer
from skilleval.core.settings import address_problems
from skilleval.core.text import shorten
from skilleval.inputs.findings import Findings
from skilleval.inputs.mcp_schemas import SERVER
from skilleval.inputs.tree import line_of
from skilleval.inputs.validate import Checker

_SERVER = Checker(SERVER)
_KEYS_OF = {"command": ("args", "env", "files"), "url": ("headers",)}
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".sh")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,40}")
_SECRET_NAME = re.compile(
    r"(key|token|secret|password|credentials?|authorization|cookie)$", re.IGNORECASE
)


def read_servers(suite: Mapping[str, Any], findings: Findings) -> tuple[McpServer, ...]:
    tree = suite["mcp_servers"]
    servers = (_ServerReader(name, tree, findings).read() for name in tree)
    return tuple(server for server in servers if server)


def from_copilot(server: Any) -> Any:
    """Put a server of Copilot's into our keys, which are the same but for two spellings."""
    if not isinstance(server, dict):
        return server
    keys = copy(server)
    if keys.get("type") == "local":
        keys["type"] = "stdio"
    if keys.get("tools") in ("*", ["*"]):
        del keys["tools"]
    return keys


def take_servers(config: dict[str, Any]) -> dict[str, Any]:
    """Take the servers out of a published file's keys. Mere names of servers are left there."""
    for key in ("mcp_servers", "mcpServers"):
        servers = config.get(key)
        if isinstance(servers, dict) and all(map(_is_described, servers.values())):
            del config[key]
            return servers
    return {}


def _is_described(server: Any) -> bool:
    return isinstance(server, dict) and bool(server.keys() & _KEYS_OF.keys())


class _ServerReader:
    def __init__(self, name: str, servers: Mapping[str, Any], findings: Findings) -> None:
        self._name = str(name)
        self._tree = servers[name]
        self._line = line_of(servers, name)
        self._findings = findings
        self._what = f"the MCP server '{shorten(name, 40)}'"

    def read(self) -> McpServer | None:
        errors_before = len(self._findings.errors)
        data = _SERVER.read(self._tree, self._what, self._findings, self._line)
        if len(self._findings.errors) > errors_before:
            return None
        if not _NAME.fullmatch(self._name):
            fix = "Use at most 40 English letters, digits, _ and -."
            self._error((), f"The name of {self._what} cannot be used.", fix)
        self._check_kind(data)
        self._check_variables(data)
        if "url" in data:
            self._check_url(data["url"].strip())
        return McpServer(
            name=self._name,
            command=_as_file_name(data.get("command", "").strip()),
            args=tuple(data.get("args", ())),
            env=data.get("env", {}),
            files=self._own_files(data),
            url=data.get("url", "").strip(),
            headers=data.get("headers", {}),
            tools=tuple(name.strip() for name in data.get("tools", ())),
            read_only=tuple(name.strip() for name in data.get("read_only", ())),
            timeout=float(data.get("timeout", SECONDS)),
            version=data.get("version", "").strip(),
        )

    def _check_kind(self, data: Mapping[str, Any]) -> None:
        kinds = [kind for kind in _KEYS_OF if data.get(kind, "").strip()]
        if len(kinds) != 1:
            self._error((), f"Give {self._what} either a `command` or a `url`.")
            return
        (kind,) = kinds
        other = "url" if kind == "command" else "command"
        for key in _KEYS_OF[other]:
            if data.get(key):
                self._error((key,), f"`{key}` has no effect with a `{kind}`.", "Remove it.")
        if "type" in data and (data["type"] == "stdio") != (kind == "command"):
            self._error(("type",), f"This `type` does not go with a `{kind}`.", "Remove it.")
        command = data.get("command", "").strip()
        if " " in command and not command.startswith(("/", "./")):
            fix = "Give the program alone, and put the rest in the list `args`."
            self._error(("command",), f"The `command` of {self._what} has several words.", fix)

    def _check_variables(self, data: Mapping[str, Any]) -> None:
        for key in ("command", "args", "url"):
            if "${" in str(data.get(key, "")):
                fix = "Write it out. Only `env` and `headers` take variables."
                self._error((key,), f"The `{key}` of {self._what} has a variable.", fix)
        for key in ("env", "headers"):
            for name, value in data.get(key, {}).items():
                if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                    self._error((key, name), f"'{shorten(name)}' cannot be a name in `{key}`.")
                elif "${" in VARIABLE.sub("", value):
                    fix = "Write it as ${NAME} or ${NAME:-default}."
                    self._error((key, name), f"The variable in `{name}` cannot be read.", fix)
                elif _SECRET_NAME.search(name) and value and not VARIABLE.search(value):
                    message = f"`{name}` seems to hold a secret, which every run would store."
                    fix = "Write ${NAME}, and give --allow-env NAME. A dummy is ${NAME:-dummy}."
                    self._error((key, name), message, fix)
                elif key == "headers" and not (value.isascii() and value.isprintable()):
                    message = f"The header `{name}` has a character that HTTP cannot carry."
                    self._error((key, name), message, "Look for a no-break space or a line break.")

    def _check_url(self, url: str) -> None:
        if "${" in url:
            return
        if address_problems("url", url) or not _can_be_split(url):
            message = "`url` must be an http or https address, with no password in it."
            self._error(("url",), message, "Write it like https://example.com/mcp.")
        elif any(_SECRET_NAME.search(name) for name, _ in parse_qsl(urlsplit(url).query)):
            message = "`url` seems to hold a secret, which every run would store."
            self._error(("url",), message, "Send it in `headers`, as ${NAME}.")

    def _own_files(self, data: Mapping[str, Any]) -> dict[str, str]:
        """Read the `files`, and a script beside the suite that the command itself names."""
        files: dict[str, str] = {}
        for name in data.get("files", ()):
            files |= self._read("files", name.strip())
        command = data.get("command", "").strip()
        if "/" in command and not command.startswith("/"):
            files |= self._read("command", command)
        for word in data.get("args", ())[:1]:
            is_script = word.endswith(_SCRIPT_SUFFIXES) and not word.startswith(("/", "-"))
            if is_script and is_file(self._findings.path.parent / word):
                files |= self._read("args", word)
        return files

    def _read(self, key: str, given: str) -> dict[str, str]:
        """Return a file, or the files of a folder, by their names from the suite's folder."""
        home = self._findings.path.parent.resolve()
        name = _as_file_name(given.replace("\0", ""))
        path = real_path(home / name)
        is_inside = path.is_relative_to(home) and ".." not in PurePosixPath(name).parts
        # A suite from elsewhere must not hand a server the user's other files, or the answers.
        if not is_inside or name.startswith("/") or self._holds_the_suite(path):
            message = f"'{shorten(given)}' lies outside the suite's folder, or holds the suite."
            self._error((key,), message, "Put the server's code beside the suite, and name that.")
            return {}
        try:
            if path.is_dir():
                files = {f"{name}/{inner}": text for inner, text in read_files(path).items()}
            else:
                files = {name: pack_file(path)}
        except (OSError, ValueError, TooLarge) as error:
            cause = getattr(error, "strerror", None) or error
            self._error((key,), f"'{shorten(given)}' cannot be read: {cause}.", "Check the path.")
            return {}
        self._findings.opened += [self._findings.path.parent / each for each in files]
        return files

    def _holds_the_suite(self, path: Path) -> bool:
        return self._findings.path.resolve().is_relative_to(path)

    def _error(self, place: tuple[str, ...], message: str, fix: str = "") -> None:
        line = line_of(self._tree, *place) if place else None
        self._findings.error(line or self._line, message, fix)


def _as_file_name(word: str) -> str:
    return str(PurePosixPath(word.replace("\\", "/"))) if word else ""


def _can_be_split(url: str) -> bool:
    try:
        return urlsplit(url).port != 0
    except ValueError:
        return False
