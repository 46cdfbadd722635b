"""Hand a trial to an agent, which finds the case's files and the arm's skills on disk."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from skilleval.agents.first_message import input_with_file_names
from skilleval.agents.installing import AgentProfile, Installer, folder_name
from skilleval.agents.offer import skills_for
from skilleval.agents.plugin_calls import was_used
from skilleval.agents.program_session import SessionResources, TrialSession, needs_session
from skilleval.core.calls import Action, Message, Reply, Request, ToolCall, Trace, Usage
from skilleval.core.protocols import Model
from skilleval.core.reasoning import without_reasoning
from skilleval.core.records import replace
from skilleval.core.trials import Arm, Loadable, Step, Task, ToolUse, Transcript, Turn, User

_ONLY_READS = re.compile(r"(\S*sh -l?c )?['\"]?(cat|sed|head|tail|ls|nl|wc)\b[^;&|>]*")
_LISTS = re.compile(r"(\S*sh -l?c )?['\"]?(ls|find|tree|stat)\b[^;&|>]*")
_FREE = Usage(0, 0, 0.0, 0.0, 0.0)


class ProgramAgent:
    def __init__(
        self, model: Model, profile: AgentProfile, bypass: bool, resources: SessionResources
    ) -> None:
        self._model = model
        self._profile = profile
        self._installer = Installer(profile, bypass)
        self._resources = resources

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        skills = skills_for(task, arm)
        files, installed = self._installer.install(task.files, skills, arm.has_subagents)
        messages = _first_messages(task)
        if arm.prompt:
            messages = (Message("system", arm.prompt), *messages)
        session = None
        if needs_session(task):
            turns_in = partial(self._turns, task, arm)
            session = TrialSession(task, seed, self._resources, turns_in)
        # No temperature is sent, so none belongs in the cache key.
        return Request(
            messages,
            0.0,
            seed,
            workspace=files,
            session=session,
            installed=installed,
            case=task.id,
            arm=arm.name,
        )

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript:
        request = self.opening(task, arm, seed)
        while True:
            reply = await self._model.complete(request)
            turns = self._turns(task, arm, reply)
            if not (reply.cached and task.user) or await _says_the_same(task.user, turns):
                break
            # The cache has lost the user's replies, and the new ones differ.
            request = replace(request, ask=request.ask + 1)
        last = turns[-1]
        return Transcript(
            self._steps(task, reply),
            last.answer,
            last.flags,
            files=last.files,
            use=last.use,
            notes=_notes(reply),
            turns=turns if task.user else (),
        )

    def _turns(self, task: Task, arm: Arm, reply: Reply) -> tuple[Turn, ...]:
        """Return the turns of a trial so far. A single message has one."""
        trace = reply.trace or Trace()
        skills = skills_for(task, arm)
        messages = [task.input]
        turns = []
        for number, earlier in enumerate(trace.earlier_turns, 1):
            use = self._use(trace.actions[: earlier.actions], skills, messages)
            answer = without_reasoning(earlier.answer)
            turns.append(
                Turn(messages[-1], answer, earlier.actions + number, (), earlier.changes, use)
            )
            messages.append(earlier.next_message)
        answer = without_reasoning(reply.text)
        end = len(trace.actions) + len(messages)
        use = self._use(trace.actions, skills, messages)
        last = Turn(messages[-1], answer, end, _flags(reply, trace, answer), trace.changes, use)
        return (*turns, last)

    def _steps(self, task: Task, reply: Reply) -> tuple[Step, ...]:
        """Make a step of each tool call and each answer. All the usage stands with the last."""
        trace = reply.trace or Trace()
        blank = Reply("", "stop", _FREE, reply.created, cached=reply.cached)
        steps = []
        shown = _first_messages(task)
        for n in range(len(trace.actions) + 1):
            for turn in trace.earlier_turns:
                if turn.actions == n:
                    steps.append(Step(shown, replace(blank, text=turn.answer)))
                    shown = (Message("user", turn.next_message),)
            if n < len(trace.actions):
                call = self._call(n, trace.actions[n])
                steps.append(Step(shown, replace(blank, tool_calls=(call,))))
                shown = (Message("tool", trace.actions[n].result, tool_call_id=call.id),)
        return (*steps, Step(shown, reply))

    def _call(self, number: int, action: Action) -> ToolCall:
        loads = self._loads(action)
        return ToolCall(f"call{number:03}", action.tool, action.arguments, loads, action.malformed)

    def _loads(self, action: Action) -> bool:
        """Tell whether it only fetches a skill's text, which would tell a judge the arm."""
        if action.tool == "Skill":
            return True
        reads = action.tool in ("Read", "Glob", "Grep") or _ONLY_READS.fullmatch(action.command)
        folders = (self._profile.skills_folder, self._profile.plugins_folder)
        return bool(reads) and any(folder in action.arguments for folder in folders)

    def _use(
        self, actions: Sequence[Action], skills: Sequence[Loadable], messages: Sequence[str]
    ) -> ToolUse | None:
        if not self._profile.reports_tool_calls:
            return None
        succeeded = [action for action in actions if not _is_failure(action)]
        # For an unknown agent this is the only proof of a skill, so no failed command counts.
        read_arguments = _arguments_of_reads(actions if self._profile.lists_skills else succeeded)
        loaded = [
            skill for skill in skills if self._has_used(skill, succeeded, read_arguments, messages)
        ]
        calls = Counter((action.tool, action.arguments) for action in actions)
        return ToolUse(
            calls=calls.total(),
            failures=calls.total() - len(succeeded),
            repaired=0,
            loops=calls.total() - len(calls),
            false_claim=False,
            loaded=tuple(dict.fromkeys(skill.id for skill in loaded)),
            read=tuple(
                f"{skill.id}/{path}"
                for skill in loaded
                for path in skill.files
                if path.rpartition("../")[2] in read_arguments
            ),
            ran=sum(not self._loads(action) for action in succeeded),
        )

    def _has_used(
        self,
        skill: Loadable,
        actions: Sequence[Action],
        read_arguments: str,
        messages: Sequence[str],
    ) -> bool:
        if skill.kind == "instructions":
            return True
        if skill.plugin and self._profile.takes_plugins:
            is_read = skill.kind == "skill" and skill.plugin.path in read_arguments
            return is_read or was_used(skill, actions, messages)
        return _is_loaded(skill, actions, read_arguments) or self._is_mentioned(skill, messages)

    def _is_mentioned(self, skill: Loadable, messages: Sequence[str]) -> bool:
        mention = rf"{self._profile.mention}{re.escape(skill.name)}(?![\w-])"
        return any(re.search(mention, message) for message in messages)


def _first_messages(task: Task) -> tuple[Message, ...]:
    return (*task.history, Message("user", input_with_file_names(task)))


async def _says_the_same(user: User, turns: Sequence[Turn]) -> bool:
    """Take the user through a cached conversation, so that it too knows what it cost and said."""
    later_messages = [*(turn.message for turn in turns[1:]), None]
    for taken, message in enumerate(later_messages, 1):
        if await user.next_message(turns[:taken]) != message:
            return False
    return True


def _notes(reply: Reply) -> tuple[str, ...]:
    trace = reply.trace or Trace()
    return trace.notes + trace.notes_if_cached if reply.cached else trace.notes


def _is_failure(action: Action) -> bool:
    """An error that a mock or a server answers with is part of the task, as in our own loop."""
    return action.malformed if action.served else action.failed


def _flags(reply: Reply, trace: Trace, answer: str) -> tuple[str, ...]:
    if trace.step_limit:
        return ("step_limit",)
    if reply.finish != "stop":
        return (reply.finish,)
    if not answer:
        return ("empty",)
    return ()


def _arguments_of_reads(actions: Sequence[Action]) -> str:
    """Join the arguments of the calls that returned more than a list of files."""
    reads = [
        action.arguments
        for action in actions
        if action.result.strip() and action.tool != "Glob" and not _LISTS.fullmatch(action.command)
        # A command may fail after it has read a file.
        if action.command or not action.failed
    ]
    return "\n".join(reads).replace("\\\\", "/")


def _is_loaded(skill: Loadable, actions: Sequence[Action], read_arguments: str) -> bool:
    """Tell whether the agent loaded the skill by its name, or read one of its files."""
    name = f"(?:{re.escape(skill.name)}|{re.escape(folder_name(skill))})"
    if any(re.fullmatch(name, action.skill or "") for action in actions):
        return True
    if re.search(rf"skills/{name}/[\w*]", read_arguments):
        return True
    # A read through a wildcard shows only in its result.
    front_matter = re.compile(rf"^(\s*\d+\W)?name: {name}$", re.MULTILINE)
    return any(front_matter.search(action.result) for action in actions)
