"""What is assumed of a model that has not been seen at work. These are judgements, not findings.

Each figure has three values: for a cheap run, a usual one and a dear one.
"""

from msgspec import Struct

from skilleval.core.inputs import Suite
from skilleval.experiment.spending.profiles import Expectation, Profile, sendings_of
from skilleval.experiment.spending.sizes import ArmSize, CaseSize
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.stack import ModelStack

Three = tuple[float, float, float]
LEVELS = range(3)
_NONE: Three = (0, 0, 0)

# The tokens of an answer that a judge grades, and of one that code checks.
_JUDGED_ANSWER: Three = (300, 1000, 2500)
_CHECKED_ANSWER: Three = (5, 200, 2000)
# The tokens of thinking, by reasoning effort. Some models think unasked.
_THINKING: dict[str, Three] = {
    "none": _NONE,
    "minimal": (0, 50, 500),
    "low": (50, 500, 2000),
    "medium": (200, 1500, 5000),
}
_HARD_THINKING: Three = (500, 3000, 12000)
_UNASKED_THINKING: Three = (0, 300, 3000)
# The tokens that a judge writes for each item.
_GRADE: Three = (25, 60, 120)
# The tokens of a judge's whole reply, where its items are not counted.
JUDGEMENT: Three = (100, 300, 700)
# How many skills on offer are loaded, and how many of their files are read.
_LOADS: Three = (0.3, 1, 1)
_READS: Three = (0, 1, 3)
# The further steps of a trial with an executor, with mocks, in a workspace, and in an environment.
_EXECUTOR_STEPS: Three = (0, 1, 3)
_MOCK_STEPS: Three = (0, 2, 8)
_WORKSPACE_STEPS: Three = (0, 4, 15)
_ENVIRONMENT_STEPS: Three = (2, 10, 30)
# In each of those steps the model writes so much, and is shown so much in return.
_TURN: Three = (15, 80, 250)
_RESULT: Three = (30, 250, 800)
_CALL_TO_READ = 40
# How many messages a simulated user sends.
_SIMULATED_TURNS: Three = (0.5, 2, 6)
# An agent program sends instructions and tools of its own with every step.
_PROGRAM_PROMPT: Three = (3000, 15000, 25000)
# A provider's cache holds this share of the input, if the prompt is long enough to be cached.
_CACHED_SHARE: Three = (0.8, 0.4, 0)
_SHORTEST_CACHED = 1024
# At a low temperature, repeats often give the same answer, which is graded only once.
_NEW_ANSWERS: Three = (0.5, 1, 1)
# The tokens in and out of a call to an extractor or an editor.
AUTHORING = ((800, 150), (2500, 600), (8000, 4000))


def assumed_thinking(model: ModelStack) -> Three:
    options = model.request_options
    if options and options.reasoning_effort:
        return _THINKING.get(options.reasoning_effort, _HARD_THINKING)
    known = model.facts.known
    if model.name in CHECKPOINTS or (known and not known.get("supports_reasoning")):
        return _NONE
    return _UNASKED_THINKING


def assumed_turns(case: CaseSize, level: int) -> float:
    return min(case.most_turns, case.least_turns + _SIMULATED_TURNS[level])


def assumed_grading(judge: ModelStack, case: CaseSize, level: int) -> float:
    """Return the tokens that a judge writes about one answer."""
    return case.items * _GRADE[level] + case.gradings * assumed_thinking(judge)[level]


class Assumptions(Struct, frozen=True):
    model: ModelStack
    suite: Suite
    has_own_workspace: bool
    max_tokens: int | None
    max_steps: int | None

    def expect(self, arm: ArmSize, case: CaseSize) -> Expectation:
        low, usual, high = (
            self._profile(arm, case, level).over_turns(assumed_turns(case, level))
            for level in LEVELS
        )
        answer = _JUDGED_ANSWER if case.gradings else _CHECKED_ANSWER
        longest = min(answer[2], self.max_tokens or answer[2])
        lengths = f"up to {longest:,}" if longest <= answer[0] else f"{answer[0]} to {longest:,}"
        return Expectation((low, usual, high), f"assuming answers of {lengths} tokens")

    def _profile(self, arm: ArmSize, case: CaseSize, level: int) -> Profile:
        loads = _LOADS[level] if arm.body else 0
        reads = min(_READS[level], len(arm.files))
        actions = self._actions(arm, case)[level]
        steps = 1 + loads + reads + actions
        if limit := self.max_steps or self.suite.max_steps:
            steps = min(steps, limit)
            actions = min(actions, limit - 1)

        answer = (_JUDGED_ANSWER if case.gradings else _CHECKED_ANSWER)[level]
        # A model thinks at length once, and briefly before each action.
        reasoning = assumed_thinking(self.model)[level] * (1 + actions / 10)
        turns = actions * _TURN[level] + (loads + reads) * _CALL_TO_READ
        if self.max_tokens and not self.model.program:
            answer = min(answer, self.max_tokens)
            reasoning = min(reasoning, self.max_tokens * (1 + actions) - answer)

        exchange = _TURN[level] + _RESULT[level]
        # The first exchange is sent again with every later action, the second with one fewer.
        other_input = exchange * actions * (actions + 1) / 2
        if self.has_own_workspace:
            other_input += steps * _PROGRAM_PROMPT[level]
        is_cacheable = self.has_own_workspace or arm.prompt + arm.body >= _SHORTEST_CACHED
        return Profile(
            calls=1 if self.has_own_workspace else steps,
            sendings=sendings_of(steps, loads, {"any file": reads}),
            other_input=other_input,
            cached_share=_CACHED_SHARE[level] if is_cacheable else 0,
            output=answer + reasoning + turns,
            reasoning=reasoning,
            work=answer + actions * exchange,
            new_later=_NEW_ANSWERS[level],
        )

    def _actions(self, arm: ArmSize, case: CaseSize) -> Three:
        if self.suite.environment:
            return _ENVIRONMENT_STEPS
        if self.suite.workspace or self.has_own_workspace:
            return _WORKSPACE_STEPS
        if case.has_mocks or self.suite.mcp_servers:
            return _MOCK_STEPS
        return _EXECUTOR_STEPS if arm.has_executor else _NONE
