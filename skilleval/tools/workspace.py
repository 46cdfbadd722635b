"""The folder of a workspace task. It lives in memory; each command gets a copy in the sandbox."""

from pathlib import PurePosixPath
from typing import Any

from skilleval.core.calls import Tool
from skilleval.core.contents import Files, changed, changes_between, cut, excerpt
from skilleval.core.text import encodable, listing
from skilleval.tools.runner import ToolError, ToolRunner
from skilleval.tools.sandbox import SECONDS, Ran, SandboxCommand

SHELL, READ, WRITE = "shell", "read_file", "write_file"
_SHOWN = 20_000


def _tool(name: str, description: str, *arguments: str) -> Tool:
    properties = {each: {"type": "string"} for each in arguments}
    schema = {"type": "object", "properties": properties, "required": list(arguments)}
    return Tool(name, description, schema)


WORKSPACE_TOOLS = (
    _tool(
        SHELL,
        f"Run a bash command in the working folder, with Python, no network and {SECONDS} s.",
        "command",
    ),
    _tool(READ, "Read a text file in the working folder.", "path"),
    _tool(WRITE, "Write a text file in the working folder.", "path", "content"),
)


class Workspace:
    def __init__(self, files: Files, tool_runner: ToolRunner, kept: bool) -> None:
        """Unless changes are `kept`, every command starts from the case's files."""
        self._given, self._files, self._tool_runner, self._kept = files, files, tool_runner, kept

    @property
    def changes(self) -> dict[str, str | None]:
        return changes_between(self._given, self._files)

    async def run(self, words: tuple[str, ...], occasion: Any, more: Files, stdin: str = "") -> Ran:
        """`more` files are there for this command alone."""
        if any("\0" in word or len(word) > 30_000 for word in words):
            raise ToolError("an argument is too long, or holds a NUL")
        files = {**self._files, **more}
        command = SandboxCommand(tuple(map(encodable, words)), files, stdin, writable=self._kept)
        ran = await self._tool_runner.run(command, occasion)
        ours = {name: text for name, text in ran.changes.items() if name not in more}
        self._files = changed(self._files, ours)
        return ran

    async def use(self, tool: str, arguments: dict[str, Any], occasion: Any) -> Any:
        if tool == SHELL:
            ran = await self.run(("bash", "-c", arguments["command"]), occasion, {})
            if ran.stopped:
                raise ToolError(ran.stopped)
            return {"exit_code": ran.code, "output": cut(ran.out + ran.err, _SHOWN)}
        name = _inside(arguments["path"])
        if tool == READ:
            if name not in self._files:
                raise ToolError(f"there is no such file; there are {listing(list(self._files))}")
            return excerpt(self._files[name], _SHOWN)
        parents = {str(parent) for parent in PurePosixPath(name).parents}
        if parents & set(self._files) or any(n.startswith(f"{name}/") for n in self._files):
            raise ToolError("that path is a folder, or leads through a file")
        emptied = dict.fromkeys(f"{parent}/" for parent in parents)
        text = encodable(arguments["content"]).replace("\0", "")
        self._files = changed(self._files, {**emptied, name: text})
        return "written"


def _inside(given: str) -> str:
    path = PurePosixPath(encodable(given).replace("\\", "/").removeprefix("/workspace/"))
    odd = "\0" in given or len(str(path).encode()) > 250
    if odd or path.is_absolute() or ".." in path.parts or not path.parts:
        raise ToolError("give a short path inside the working folder")
    return str(path)
