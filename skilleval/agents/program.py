"""A real agent: it gets the case's files and the arm's skills on disk, and is left to work."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import yaml

from skilleval.agents.first_message import input_with_file_names
from skilleval.agents.offer import skills_for
from skilleval.core.calls import Action, Message, Reply, Request, ToolCall, Trace, Usage
from skilleval.core.plugins import AGENTS
from skilleval.core.protocols import Model
from skilleval.core.reasoning import without_reasoning
from skilleval.core.settings import Settings
from skilleval.core.trials import Arm, Loadable, Step, Task, ToolUse, Transcript

# With these a skill would grant itself more than the trial's permissions.
_GRANTS = ("allowed-tools", "hooks")
_ONLY_READS = re.compile(r"(\S*sh -l?c )?['\"]?(cat|sed|head|tail|ls|nl|wc)\b[^;&|>]*")
_LISTS = re.compile(r"(\S*sh -l?c )?['\"]?(ls|find|tree|stat)\b[^;&|>]*")
_FREE = Usage(0, 0, 0.0, 0.0, 0.0)


class ProgramAgent:
    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._settings = model, settings
        kind = AGENTS.load(settings.agent or "")
        self._reports = kind.CAPABILITIES.reports_tool_calls
        self._home, self._mention = kind.SKILLS, kind.MENTION

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        files = dict(task.files)
        for skill in skills_for(task, arm):
            own = {"SKILL.md": self._skill_md(skill), **skill.files, **skill.assets}
            files |= {f"{self._folder(skill)}/{path}": text for path, text in own.items()}
        user = Message("user", input_with_file_names(task))
        messages = (Message("system", arm.prompt), user) if arm.prompt else (user,)
        # No temperature is sent, so none belongs in the cache key.
        return Request(messages, 0.0, seed, workspace=files, case=task.id, arm=arm.name)

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript:
        request, skills = self.opening(task, arm, seed), skills_for(task, arm)
        reply = await self._model.complete(request)
        trace, answer = reply.trace or Trace(), without_reasoning(reply.text)
        steps, shown = list[Step](), request.messages[-1:]
        for n, action in enumerate(trace.actions):
            call = ToolCall(f"call{n:03}", action.tool, action.arguments, self._loads(action))
            # The whole trial's usage stands with its last step.
            part = Reply("", "stop", _FREE, reply.created, tool_calls=(call,), cached=reply.cached)
            steps.append(Step(shown, part))
            shown = (Message("tool", action.result, tool_call_id=call.id),)
        flag = "step_limit" if trace.step_limit else reply.finish if reply.finish != "stop" else ""
        return Transcript(
            (*steps, Step(shown, reply)),
            answer,
            (flag,) if flag else () if answer else ("empty",),
            files=trace.changes,
            # A command tells nothing of what it did.
            use=None if not self._reports else self._use(trace, skills, task),
            notes=trace.notes,
        )

    def _folder(self, skill: Loadable) -> str:
        return f"{self._home}/{_folder_name(skill)}"

    def _skill_md(self, skill: Loadable) -> str:
        head: dict[str, object] = {"name": skill.name, "description": skill.description}
        for key, value in skill.settings.items():
            if self._settings.agent_bypass or key not in _GRANTS:
                head[key] = value
        plain = json.loads(json.dumps(head))
        matter = yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=10**6)
        return f"---\n{matter}---\n\n{skill.instructions or skill.body}\n"

    def _loads(self, action: Action) -> bool:
        """Whether it only fetches a skill's text, which would tell a judge the arm."""
        if action.tool == "Skill":
            return True
        reads = action.tool in ("Read", "Glob", "Grep") or _ONLY_READS.fullmatch(action.command)
        return bool(reads) and self._home in action.arguments

    def _use(self, trace: Trace, skills: Sequence[Loadable], task: Task) -> ToolUse:
        done = [action for action in trace.actions if not action.failed]
        reads = [a for a in trace.actions if a.result.strip() and not _LISTS.fullmatch(a.command)]
        said = "\n".join(a.arguments for a in reads if a.tool != "Glob").replace("\\\\", "/")
        touched: Mapping[str, bool] = {
            skill.id: _is_loaded(skill, done, said)
            or bool(re.search(rf"{self._mention}{re.escape(skill.name)}(?![\w-])", task.input))
            for skill in skills
        }
        made = Counter((action.tool, action.arguments) for action in trace.actions)
        return ToolUse(
            calls=made.total(),
            failures=made.total() - len(done),
            repaired=0,
            loops=made.total() - len(made),
            false_claim=False,
            loaded=tuple(name for name, loaded in touched.items() if loaded),
            read=tuple(
                f"{skill.id}/{path}"
                for skill in skills
                for path in skill.files
                if touched[skill.id] and path in said
            ),
            ran=sum(not self._loads(action) for action in done),
        )


def _folder_name(skill: Loadable) -> str:
    return re.sub(r"[^\w.-]+", "-", skill.name).strip(".-") or "skill"


def _is_loaded(skill: Loadable, actions: Sequence[Action], said: str) -> bool:
    """At any step, and by any road."""
    name = f"(?:{re.escape(skill.name)}|{re.escape(_folder_name(skill))})"
    return bool(
        any(re.fullmatch(name, action.skill or "") for action in actions)
        or re.search(rf"skills/{name}/[\w*]", said)
        # Read through a wildcard.
        or any(re.search(rf"^(\s*\d+\W)?name: {name}$", a.result, re.MULTILINE) for a in actions)
    )
