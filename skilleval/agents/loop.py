"""Our agent: ask, carry out any tool calls or act in the environment, and ask again."""

import re
from collections.abc import Sequence
from dataclasses import replace

from skilleval.agents.first_message import input_with_file_names, input_with_file_texts
from skilleval.agents.harness import call_in_prose
from skilleval.agents.offer import listing_of, skills_for
from skilleval.agents.toolbox import Toolbox, tools_of
from skilleval.core.calls import Message, Reply, Request, ToolCall
from skilleval.core.protocols import Model
from skilleval.core.reasoning import without_reasoning
from skilleval.core.settings import Settings
from skilleval.core.trials import LOADING_TOOLS, Arm, Step, Task, Transcript
from skilleval.core.values import digest
from skilleval.environments.catalog import steps_for
from skilleval.environments.runner import Diverged, EnvironmentRunner, Episode
from skilleval.tools.runner import ToolRunner

_CALLS_A_STEP = 16
_STEPS, _WORKSPACE_STEPS = 8, 20
_MARKED_ACTION = re.compile(
    r"^[^\w\n]*action\W*?:[ \t*]*(.*)", re.IGNORECASE | re.MULTILINE | re.DOTALL
)
DIVERGED = "the recorded actions led to other observations"
_RESTARTED = "The environment did not repeat its cached observations, so the trial began anew."


class LoopAgent:
    def __init__(
        self,
        model: Model,
        tool_runner: ToolRunner,
        environments: EnvironmentRunner,
        settings: Settings,
    ) -> None:
        self._model, self._tool_runner, self._environments = model, tool_runner, environments
        self._settings = settings

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        seen = (
            self._environments.first_sight(task, *_origin(task, arm, seed))
            if task.environment
            else None
        )
        return self._request(task, arm, seed, seen or _asked(task))

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript:
        try:
            return await self._play(task, arm, seed, live=False)
        except Diverged:
            if task.replay:
                whole = await self.run(replace(task, replay=None), arm, seed)
                return replace(whole, notes=(DIVERGED,), divergence="replay")
            live = await self._play(task, arm, seed, live=True)
            return replace(live, notes=(_RESTARTED,), divergence="cache")

    async def _play(self, task: Task, arm: Arm, seed: int, live: bool) -> Transcript:
        if task.environment is None:
            return await self._loop(task, arm, seed, None)
        async with self._environments.episode(task, *_origin(task, arm, seed), live) as episode:
            return await self._loop(task, arm, seed, episode)

    def _request(self, task: Task, arm: Arm, seed: int, text: str) -> Request:
        skills, user = skills_for(task, arm), Message("user", text)
        prompt = "\n\n".join(filter(None, [arm.prompt, listing_of(skills) if arm.top_k else ""]))
        return Request(
            (Message("system", prompt), user) if prompt else (user,),
            self._settings.temperature,
            seed,
            self._settings.max_tokens,
            tools_of(skills, arm.delivery, task.workspace),
            case=task.id,
            arm=arm.name,
        )

    def _limit(self, task: Task) -> int:
        usual = _WORKSPACE_STEPS if task.workspace else _STEPS
        usual = steps_for(task.environment) if task.environment else usual
        limit = self._settings.max_steps or task.max_steps or usual
        return min(limit, task.replay.until) if task.replay else limit

    async def _loop(self, task: Task, arm: Arm, seed: int, episode: Episode | None) -> Transcript:
        first = (await episode.look())[0] if episode else _asked(task)
        request, steps = self._request(task, arm, seed, first), list[Step]()
        toolbox = Toolbox(
            arm,
            skills_for(task, arm),
            task,
            task.replay.seed if task.replay else seed,
            self._tool_runner,
        )
        # A retrieved list differs by case, so the arm's prompt does not hold it.
        shown, done = request.messages if arm.top_k else request.messages[-1:], False
        while not done and len(steps) < self._limit(task):
            reply = _recorded(task, steps, shown) or await self._model.complete(request)
            said, calls, as_prose = _read(reply, request, arm, len(steps) + 1)
            results = [await toolbox.call(call, as_prose) for call in calls]
            marked = tuple(replace(c, malformed=c.id in toolbox.malformed) for c in calls)
            steps.append(Step(shown, replace(reply, tool_calls=marked)))
            if calls:
                pairs = zip(calls, results, strict=True)
                shown = tuple(Message("tool", text, tool_call_id=call.id) for call, text in pairs)
            elif episode and reply.finish != "context_overflow":
                seen, done = await episode.look(_action_in(said))
                # Providers refuse an empty turn.
                shown, said = (Message("user", seen or "..."),), said or "..."
            else:
                shown, done = (), True
            messages = (*request.messages, Message("assistant", said, calls), *shown)
            request = replace(request, messages=messages, tools=toolbox.tools)
        if task.replay and len(steps) < len(task.replay.steps):
            raise Diverged
        answer, finish = said if done else "", steps[-1].reply.finish
        flag = "step_limit" if not done else finish if finish != "stop" else "empty" * (not answer)
        return Transcript(
            tuple(steps),
            answer,
            (flag,) if flag else (),
            files=toolbox.workspace.changes,
            use=toolbox.use(answer),
            reward=await episode.reward() if episode else None,
            ending="\n".join(message.content for message in shown) if episode else "",
        )


def _read(
    reply: Reply, request: Request, arm: Arm, step: int
) -> tuple[str, tuple[ToolCall, ...], bool]:
    """Its words, its calls, and whether a call was written as the answer."""
    said, calls = without_reasoning(reply.text), reply.tool_calls[:_CALLS_A_STEP]
    prose = call_in_prose(said, request.tools) if not calls and arm.harness == "repair" else None
    if prose:
        said, calls = "", (prose,)
    # Providers make up ids. Ours keep the next request the same from run to run.
    ours = tuple(replace(call, id=f"call{step:03}{n:02}") for n, call in enumerate(calls))
    return said, ours, bool(prose)


def _asked(task: Task) -> str:
    return input_with_file_names(task) if task.workspace else input_with_file_texts(task)


def _action_in(said: str) -> str:
    """So that a skill may have the model think first."""
    return found[1].strip() if (found := _MARKED_ACTION.search(said)) else said


def _origin(task: Task, arm: Arm, seed: int) -> tuple[int, str]:
    """The environment's seed, and who owns its cached observations."""
    # Not by name: one command's `skill` is another's `previous`.
    content = (arm.prompt, [(skill.name, skill.body) for skill in arm.skills])
    # A replay has its own, so that the recorded ones cannot vouch for themselves.
    return (task.replay.seed, digest(*content, seed)) if task.replay else (seed, digest(*content))


def _recorded(task: Task, steps: Sequence[Step], shown: Sequence[Message]) -> Reply | None:
    """The reply that a replay repeats here, once it has checked that all is as it was."""
    if task.replay is None or len(steps) >= len(task.replay.steps):
        return None
    record, calls = task.replay.steps[len(steps)], steps[-1].reply.tool_calls if steps else ()
    # The skill's own text is what an edit changes.
    loading = {call.id for call in calls if call.name in LOADING_TOOLS}
    now, then = (
        [m.content for m in each if m.role != "system" and m.tool_call_id not in loading]
        for each in (shown, record.shown)
    )
    if now != then:
        raise Diverged
    return replace(record.reply, cached=True) if record is not task.replay.steps[-1] else None
