"""Our agent: ask, carry out any tool calls or act in the environment, and ask again."""

import re
from collections.abc import Sequence
from contextlib import AsyncExitStack

from skilleval.agents.first_message import (
    attachments_of,
    input_with_file_names,
    input_with_file_texts,
)
from skilleval.agents.harness import call_in_prose
from skilleval.agents.offer import listing_of, skills_for
from skilleval.agents.toolbox import Toolbox
from skilleval.core.calls import Message, Reply, Request, Tool, ToolCall
from skilleval.core.errors import Diverged
from skilleval.core.protocols import Model
from skilleval.core.reasoning import thinking_ran_out, without_reasoning
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.trials import LOADING_TOOLS, Arm, Loadable, Step, Task, Transcript, Turn
from skilleval.core.values import digest
from skilleval.environments.episode import Episode
from skilleval.environments.runner import EnvironmentRunner
from skilleval.tools.activity import Activity
from skilleval.tools.mcp.source import ServerTools, owner_of
from skilleval.tools.runner import ToolRunner
from skilleval.tools.sources import sources_for
from skilleval.tools.workspace import Workspace

_CALLS_A_STEP = 16
_STEPS = 8
_WORKSPACE_STEPS = 20
# Providers refuse an empty turn, so this stands in for one.
_EMPTY_TURN = "..."
_MARKED_ACTION = re.compile(
    r"^[^\w\n]*action\W*?:[ \t*]*(.*)", re.IGNORECASE | re.MULTILINE | re.DOTALL
)
DIVERGED = "the recorded actions led to other observations"
_RESTARTED = "An environment or a server did not repeat its cached results, so a trial began anew."
_THINKING_RAN_OUT = (
    "The model's thinking used up all or most of the tokens that an answer may have. Raise "
    "--max-tokens, or lower --reasoning-effort."
)
_CALL_CUT_OFF = (
    "A tool call failed because it was cut off at the limit on a reply's tokens. Raise "
    "--max-tokens."
)
_TOO_MANY_CALLS = (
    f"The model made over {_CALLS_A_STEP} tool calls in one reply. The later ones were not run, "
    "and no check saw them."
)


class LoopAgent:
    def __init__(
        self,
        model: Model,
        tool_runner: ToolRunner,
        environments: EnvironmentRunner,
        settings: Settings,
    ) -> None:
        self._model = model
        self._tool_runner = tool_runner
        self._environments = environments
        self._settings = settings

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        observation = None
        if task.environment:
            owner = _owner(task, arm, seed)
            observation = self._environments.first_observation(task, _own_seed(task, seed), owner)
        request, _, _ = self._begin(task, arm, seed, observation or _question(task))
        return request

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript:
        try:
            return await self._play(task, arm, seed, live=False)
        except Diverged:
            if task.replay:
                whole = await self.run(replace(task, replay=None), arm, seed)
                return replace(whole, notes=(DIVERGED, *whole.notes), divergence="replay")
            live = await self._play(task, arm, seed, live=True)
            return replace(live, notes=(_RESTARTED, *live.notes), divergence="cache")

    async def _play(self, task: Task, arm: Arm, seed: int, live: bool) -> Transcript:
        async with AsyncExitStack() as ending:
            episode = None
            if task.environment:
                owner = _owner(task, arm, seed)
                playing = self._environments.episode(task, _own_seed(task, seed), owner, live)
                episode = await ending.enter_async_context(playing)
            return await self._loop(task, arm, seed, episode, ending)

    def _begin(
        self, task: Task, arm: Arm, seed: int, text: str
    ) -> tuple[Request, Toolbox, Workspace]:
        """Return a trial's first request, which says `text`, with its tools and its folder."""
        skills = skills_for(task, arm)
        workspace = Workspace(task.files, self._tool_runner, keeps_changes=task.workspace)
        activity = Activity()
        sources = sources_for(task, arm, skills, workspace, self._tool_runner, activity)
        if task.mcp_servers:
            owner = owner_of(task, arm, seed, self._settings)
            sources.append(ServerTools(task, owner, self._tool_runner.servers, workspace, activity))
        toolbox = Toolbox(sources, activity, _own_seed(task, seed), arm.harness == "repair")
        prompt = _system_prompt(arm, skills)
        messages = (*task.history, Message("user", text, attachments=attachments_of(task)))
        request = Request(
            (Message("system", prompt), *messages) if prompt else messages,
            self._settings.temperature,
            seed,
            self._settings.max_tokens,
            toolbox.first_tools,
            case=task.id,
            arm=arm.name,
        )
        return request, toolbox, workspace

    def _step_limit(self, task: Task, taken: int) -> int:
        """Return the number of a turn's last step. Those `taken` in earlier turns do not count."""
        if task.environment:
            usual = self._environments.max_steps(task.environment)
        elif task.workspace or task.tools or task.mcp_servers:
            usual = _WORKSPACE_STEPS
        else:
            usual = _STEPS
        limit = taken + (self._settings.max_steps or task.max_steps or usual)
        return min(limit, task.replay.until) if task.replay else limit

    async def _loop(
        self, task: Task, arm: Arm, seed: int, episode: Episode | None, ending: AsyncExitStack
    ) -> Transcript:
        first = await episode.reset() if episode else _question(task)
        request, toolbox, workspace = self._begin(task, arm, seed, first)
        ending.push_async_callback(toolbox.close)
        # A retrieved list of skills differs by case, so the arm's prompt does not hold it.
        shown = request.messages if arm.top_k else request.messages[-1 - len(task.history) :]
        limit = self._step_limit(task, 0)
        steps: list[Step] = []
        turns: list[Turn] = []
        asked = task.input
        done = False
        lost_calls = False
        while not done and len(steps) < limit:
            reply = _recorded_reply(task, steps, shown) or await self._model.complete(request)
            said, calls, was_prose = _read_reply(reply, request, arm, len(steps) + 1)
            if len(reply.tool_calls) > len(calls):
                lost_calls = True
            results = [
                Message("tool", await toolbox.call(call, was_prose), tool_call_id=call.id)
                for call in calls
            ]
            if calls:
                reply = replace(reply, tool_calls=tuple(map(toolbox.marked, calls)))
            steps.append(Step(shown, reply))
            if calls:
                shown = tuple(results)
            elif episode and reply.finish != "context_overflow":
                observation, done = await episode.step(_action_in(said))
                shown = (Message("user", observation or _EMPTY_TURN),)
                said = said or _EMPTY_TURN
            else:
                shown = ()
                done = True
            if task.user and (done or len(steps) == limit):
                answer = said if done else ""
                flags = _flags(reply, answer, done)
                use = toolbox.use(answer)
                turns.append(Turn(asked, answer, len(steps), flags, workspace.changes, use))
                if message := await task.user.next_message(turns):
                    asked = message
                    shown = (Message("user", message),)
                    limit = self._step_limit(task, len(steps))
                    done = False
            if not done:
                own = Message("assistant", said, calls, original=reply.original)
                request = _continued(request, own, shown, toolbox.tools)
        if task.replay and len(steps) < len(task.replay.steps):
            raise Diverged
        answer = said if done else ""
        return Transcript(
            tuple(steps),
            answer,
            _flags(steps[-1].reply, answer, done),
            files=workspace.changes,
            use=toolbox.use(answer),
            reward=await episode.reward() if episode else None,
            ending="\n".join(message.content for message in shown) if episode else "",
            notes=(*_notes(steps, lost_calls), *toolbox.notes),
            turns=tuple(turns),
        )


def _continued(
    request: Request, turn: Message, shown: Sequence[Message], tools: tuple[Tool, ...]
) -> Request:
    """Return the next request: the same conversation, with the model's turn and what followed."""
    signed_tools = request.signed_tools
    if turn.original and not signed_tools:
        signed_tools = request.tools
    messages = (*request.messages, turn, *shown)
    return replace(request, messages=messages, tools=tools, signed_tools=signed_tools)


def _system_prompt(arm: Arm, skills: Sequence[Loadable]) -> str:
    if not arm.top_k:
        return arm.prompt
    return "\n\n".join(part for part in (arm.prompt, listing_of(skills)) if part)


def _question(task: Task) -> str:
    return input_with_file_names(task) if task.workspace else input_with_file_texts(task)


def _read_reply(
    reply: Reply, request: Request, arm: Arm, step: int
) -> tuple[str, tuple[ToolCall, ...], bool]:
    """Return a reply's words, its calls, and whether a call was written as the answer."""
    said = without_reasoning(reply.text)
    if not reply.tool_calls and arm.harness == "repair":
        written = call_in_prose(said, request.tools)
        if written:
            return "", _numbered([written], step), True
    return said, _numbered(reply.tool_calls[:_CALLS_A_STEP], step), False


def _numbered(calls: Sequence[ToolCall], step: int) -> tuple[ToolCall, ...]:
    """Replace the ids that providers make up, so that the next request is the same in every run."""
    return tuple(replace(call, id=f"call{step:03}{n:02}") for n, call in enumerate(calls))


def _action_in(said: str) -> str:
    """Return what follows "Action:", if anything does, so that the model may think first."""
    found = _MARKED_ACTION.search(said)
    return found[1].strip() if found else said


def _flags(last_reply: Reply, answer: str, done: bool) -> tuple[str, ...]:
    if not done:
        return ("step_limit",)
    if last_reply.finish != "stop":
        return (last_reply.finish,)
    if last_reply.is_refusal:
        return ("refusal",)
    if not answer:
        return ("empty",)
    return ()


def _notes(steps: Sequence[Step], lost_calls: bool) -> tuple[str, ...]:
    notes = []
    if thinking_ran_out(steps[-1].reply):
        notes.append(_THINKING_RAN_OUT)
    if any(_ends_in_half_a_call(step.reply) for step in steps):
        notes.append(_CALL_CUT_OFF)
    if lost_calls:
        notes.append(_TOO_MANY_CALLS)
    return tuple(notes)


def _ends_in_half_a_call(reply: Reply) -> bool:
    if reply.finish != "cut_off" or not reply.tool_calls:
        return False
    return reply.tool_calls[-1].malformed


def _own_seed(task: Task, seed: int) -> int:
    """Return the seed for the environment and the tools, which a replay takes from its record."""
    return task.replay.seed if task.replay else seed


def _owner(task: Task, arm: Arm, seed: int) -> str:
    """Return the key under which this arm's observations are cached."""
    # The arm's name is left out, since one command's `skill` is another's `previous`.
    skills = [(skill.name, skill.body) for skill in arm.skills]
    if task.replay:
        # A replay has its own entries, so that the recorded ones cannot vouch for themselves.
        return digest(arm.prompt, skills, seed)
    return digest(arm.prompt, skills)


def _recorded_reply(task: Task, steps: Sequence[Step], shown: Sequence[Message]) -> Reply | None:
    """Return the reply that a replay repeats here, after checking that all is as it was."""
    if task.replay is None or len(steps) >= len(task.replay.steps):
        return None
    record = task.replay.steps[len(steps)]
    last_calls = steps[-1].reply.tool_calls if steps else ()
    if _without_skill_text(shown, last_calls) != _without_skill_text(record.shown, last_calls):
        raise Diverged
    if record is task.replay.steps[-1]:
        # The model takes over here.
        return None
    return replace(record.reply, cached=True)


def _without_skill_text(shown: Sequence[Message], calls: Sequence[ToolCall]) -> list[str]:
    """Return what was shown, apart from the skill's own text, which is what an edit changes."""
    loading = {call.id for call in calls if call.name in LOADING_TOOLS}
    return [
        message.content
        for message in shown
        if message.role != "system" and message.tool_call_id not in loading
    ]
