"""The tools of one trial, and the record of their use."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from skilleval.agents.harness import MalformedCall, read_call
from skilleval.core.calls import Tool, ToolCall
from skilleval.core.text import encodable, listing, shorten
from skilleval.core.trials import LOADING_TOOLS, Arm, Loadable, Task, ToolUse
from skilleval.tools.runner import INTERPRETERS, ToolError, ToolRunner
from skilleval.tools.sandbox import Ran
from skilleval.tools.workspace import WORKSPACE_TOOLS, Workspace

VIEW, READ = LOADING_TOOLS
SCRIPT = "run_skill_script"
_STRIKES = 3
_CALL_RUN = """
import asyncio, inspect, json, os, sys
source, arguments = json.load(sys.stdin)
result = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # What the tool prints is no part of its result.
scope = {"__name__": "tool"}
exec(compile(source, "tool", "exec"), scope)
data = scope["run"](**arguments)
data = asyncio.run(data) if inspect.iscoroutine(data) else data
print(json.dumps(data, default=str), file=result, flush=True)
"""
_CLAIM = r"\bI(?:'ve| have| just)? (?:ran|run|used|called|executed|invoked) (?:the |a |my )?"


def tool_name(skill: Loadable) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", skill.name)[:64]


def scripts_of(skill: Loadable) -> list[str]:
    paths = [PurePosixPath(name) for name in skill.files]
    return [str(p) for p in paths if p.parts[0] == "scripts" and p.suffix in INTERPRETERS]


def tools_of(skills: Sequence[Loadable], delivery: str, workspace: bool) -> tuple[Tool, ...]:
    def tool(name: str, description: str, among: list[str], **more: Any) -> list[Tool]:
        properties = {"name": {"type": "string", "enum": among}, **more}
        required = [key for key in properties if key != "args"]
        schema = {"type": "object", "properties": properties, "required": required}
        return [Tool(name, description, schema)] if among else []

    path, args = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
    offered = [skill.name for skill in skills if skill.body and delivery == "offer"]
    with_files = [skill.name for skill in skills if skill.files]
    with_scripts = [skill.name for skill in skills if scripts_of(skill)]
    return (
        *tool(VIEW, "Load the instructions of a skill.", offered),
        *(
            Tool(tool_name(s), s.description, s.executor["parameters"])
            for s in skills
            if s.executor
        ),
        *tool(READ, "Read one of a skill's files.", with_files, path=path),
        *tool(SCRIPT, "Run one of a skill's scripts.", with_scripts, path=path, args=args),
        *(WORKSPACE_TOOLS if workspace else ()),
    )


class Toolbox:
    def __init__(
        self, arm: Arm, skills: Sequence[Loadable], task: Task, seed: int, tool_runner: ToolRunner
    ) -> None:
        self._arm, self._seed, self._tool_runner = arm, seed, tool_runner
        self.workspace = Workspace(task.files, tool_runner, kept=task.workspace)
        self._skills = {skill.name: skill for skill in skills}
        self._all = {tool.name: tool for tool in tools_of(skills, arm.delivery, task.workspace)}
        self._strikes: Counter[str] = Counter()
        self._made: Counter[tuple[str, str]] = Counter()
        self._failures = self._repaired = self._ran = 0
        self._failed_reads = 0
        self._first_error: str | None = None
        self._loaded: dict[str, Loadable] = {}
        self._read: dict[str, None] = {}
        self.malformed: list[str] = []

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(tool for name, tool in self._all.items() if self._strikes[name] < _STRIKES)

    async def call(self, call: ToolCall, as_prose: bool = False) -> str:
        """The result, as the model is shown it."""
        name = call.name
        try:
            self._made[call.name, call.arguments] += 1
            name, arguments, mended = read_call(call, self._all, self._arm.harness == "repair")
            self._repaired += mended or as_prose
            if self._strikes[name] >= _STRIKES:
                raise ToolError("this tool was withdrawn")
            result = {"status": "ok", "data": await self._carry_out(name, arguments)}
            self._strikes[name] = 0
        except (MalformedCall, ToolError) as error:
            self._failures += 1
            if name == READ:
                self._failed_reads += 1
            if self._first_error is None:
                self._first_error = encodable(shorten(f"{name}: {error}", 200))
            self.malformed += [call.id] * isinstance(error, MalformedCall)
            # A wrong path is part of ordinary work in a folder.
            self._strikes[name] += self._all.get(name) not in WORKSPACE_TOOLS
            note = " The tool is withdrawn; answer without it." * (self._strikes[name] == _STRIKES)
            result = {"status": "error", "error": f"{shorten(str(error), 400).rstrip('.')}.{note}"}
        return encodable(json.dumps(result, ensure_ascii=False))

    def use(self, answer: str) -> ToolUse | None:
        """None for an arm with no tools that claims none."""
        names = ["tool", "script", *(re.escape(name) for name in self._all)]
        claim = re.search(rf"{_CLAIM}[`'\"]?(?:[\w-]+[`'\"]? )?(?:{'|'.join(names)})\b", answer)
        acted = self._ran or any(claim and name in claim[0] for name, _ in self._made)
        if not (self._all or self._made or claim):
            return None
        return ToolUse(
            calls=self._made.total(),
            failures=self._failures,
            repaired=self._repaired,
            loops=self._made.total() - len(self._made),
            false_claim=bool(claim) and not acted,
            loaded=tuple(skill.id for skill in self._loaded.values()),
            read=tuple(self._read),
            ran=self._ran,
            failed_reads=self._failed_reads,
            first_error=self._first_error,
        )

    async def _carry_out(self, name: str, arguments: dict[str, Any]) -> Any:
        occasion = (self._seed, self._made.total())
        if self._all[name] in WORKSPACE_TOOLS:
            self._ran += 1
            return await self.workspace.use(name, arguments, occasion)
        if name not in (VIEW, READ, SCRIPT):
            skill = self._load(next(s for s in self._skills.values() if tool_name(s) == name))
            assert skill.executor is not None
            self._ran += 1
            return await self._execute(skill.executor, arguments, occasion)
        skill = self._load(self._skills[arguments["name"]])
        if name == VIEW:
            return skill.body
        path = str(PurePosixPath(arguments["path"].replace("\\", "/")))
        if path == "SKILL.md" and name == READ:
            return skill.body
        if path not in (known := list(skill.files) if name == READ else scripts_of(skill)):
            raise ToolError(f"there is no such file; the skill has {listing(known, 12)}")
        self._read[f"{skill.id}/{path}"] = None
        if name == READ:
            return skill.files[path]
        words = (INTERPRETERS[PurePosixPath(path).suffix], path, *arguments.get("args", ()))
        ran = await self.workspace.run(words, occasion, {**skill.files, **skill.assets})
        self._ran += 1
        return _output(ran)

    async def _execute(self, executor: Mapping[str, Any], arguments: Any, occasion: Any) -> Any:
        if executor["type"] == "http":
            text = await self._tool_runner.post(executor["url"], arguments, occasion)
        else:
            stdin = json.dumps([executor["function"], arguments])
            text = _output(
                await self.workspace.run(("python", "-c", _CALL_RUN), occasion, {}, stdin)
            )
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text

    def _load(self, skill: Loadable) -> Loadable:
        for other in self._loaded.values():
            if skill.group and other.group == skill.group and other is not skill:
                raise ToolError(f"'{skill.name}' cannot be used together with '{other.name}'")
        return self._loaded.setdefault(skill.name, skill)


def _output(ran: Ran) -> str:
    if ran.code:
        raise ToolError(ran.fault)
    return ran.out
