"""Our agent: ask, carry out any tool calls, and ask again, up to a limit."""

from dataclasses import replace

from skilleval.agents.harness import call_in_prose
from skilleval.agents.offer import listing_of, retrieve
from skilleval.agents.toolbox import Toolbox, tools_of
from skilleval.core.calls import Message, Request
from skilleval.core.protocols import Model
from skilleval.core.reasoning import without_reasoning
from skilleval.core.settings import Settings
from skilleval.core.trials import Arm, Loadable, Step, Task, Transcript
from skilleval.environments.workbench import Workbench

_CALLS_A_STEP = 16


class LoopAgent:
    def __init__(self, model: Model, workbench: Workbench, settings: Settings) -> None:
        self._model, self._workbench, self._settings = model, workbench, settings

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        skills = _skills(task, arm)
        prompt = "\n\n".join(filter(None, [arm.prompt, listing_of(skills) if arm.top_k else ""]))
        files = [f'<file name="{name}">\n{text}\n</file>' for name, text in task.files.items()]
        user = Message("user", "\n\n".join([task.input, *files]))
        return Request(
            (Message("system", prompt), user) if prompt else (user,),
            self._settings.temperature,
            seed,
            self._settings.max_tokens,
            tools_of(skills, arm.delivery),
            case=task.id,
            arm=arm.name,
        )

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript:
        request, steps = self.opening(task, arm, seed), list[Step]()
        toolbox = Toolbox(arm, _skills(task, arm), task, seed, self._workbench)
        # A retrieved list differs by case, so the arm's prompt does not hold it.
        shown = request.messages if arm.top_k else request.messages[-1:]
        while True:
            reply = await self._model.complete(request)
            steps.append(Step(shown, reply))
            answer, calls = without_reasoning(reply.text), reply.tool_calls[:_CALLS_A_STEP]
            prose = None
            if (
                not calls
                and arm.harness == "repair"
                and (prose := call_in_prose(answer, request.tools))
            ):
                answer, calls = "", (prose,)
            if not calls:
                flags = (reply.finish,) if reply.finish != "stop" else () if answer else ("empty",)
                return Transcript(tuple(steps), answer, flags, use=toolbox.use(answer))
            # Providers make up ids. Ours keep the next request the same from run to run.
            calls = tuple(replace(c, id=f"call{len(steps):03}{n:02}") for n, c in enumerate(calls))
            results = [await toolbox.call(call, as_prose=bool(prose)) for call in calls]
            shown = tuple(
                Message("tool", r, tool_call_id=c.id) for c, r in zip(calls, results, strict=True)
            )
            steps[-1] = Step(steps[-1].shown, replace(reply, tool_calls=calls))
            if len(steps) == self._settings.max_steps:
                return Transcript(tuple(steps), "", ("step_limit",), use=toolbox.use(""))
            messages = (*request.messages, Message("assistant", answer, calls), *shown)
            request = replace(request, messages=messages, tools=toolbox.tools)


def _skills(task: Task, arm: Arm) -> list[Loadable]:
    return retrieve(arm.skills, task.input, arm.top_k) if arm.top_k else list(arm.skills)
