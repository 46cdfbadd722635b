"""An arm, and what comes of trying it on a case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from msgspec import Struct

from skilleval.core.attachments import Attachment
from skilleval.core.calls import Message, Reply, Usage
from skilleval.core.contents import Changes, cut
from skilleval.core.errors import FailureKind
from skilleval.core.inputs import EnvironmentSpec, Membership, SkillKind
from skilleval.core.mcp import McpServer
from skilleval.core.mocks import MockTool

# They fetch a skill's text. Unlike other tools they do nothing, so a judge is not shown them.
LOADING_TOOLS = ("view_skill", "read_skill_file")
_RESULT_LENGTH_JUDGED = 4000


class Loadable(Struct, frozen=True):
    """A skill as an agent can reach it."""

    # This is its real name. `name` is what the model is shown, which an arm may vary.
    id: str
    name: str
    description: str
    # A pure tool has an empty body.
    body: str
    files: Mapping[str, str] = {}
    executor: Mapping[str, Any] | None = None
    examples: tuple[str, ...] = ()
    priority: float = 0.0
    group: str | None = None
    # A real agent also gets the text under the front matter, its other keys, and binary files.
    instructions: str = ""
    settings: Mapping[str, Any] = {}
    assets: Mapping[str, str] = {}
    kind: SkillKind = "skill"
    plugin: Membership | None = None


# These four names of arms are reserved, and the analysis relies on what they stand for.
SKILL_ARM = "skill"
BARE_ARM = "bare"
GENERIC_ARM = "generic"
PLACEBO_ARM = "placebo"


class Arm(Struct, frozen=True):
    """One of the conditions that are compared, such as with the skill or without it."""

    name: str
    # The whole system prompt is the suite's, followed by this arm's own text.
    prompt: str
    # It can reach these skills through tools.
    skills: tuple[Loadable, ...] = ()
    delivery: str = "inject"
    harness: str = "strict"
    # If set, only so many skills are listed, chosen for each case.
    top_k: int | None = None
    # A salt gives it other seeds than the other arms have.
    salt: str = ""
    # If any are named, it runs on these cases only.
    cases: tuple[str, ...] = ()
    # An agent may start subagents. If one arm brings some, all get the tool that starts them.
    has_subagents: bool = False


@dataclass(frozen=True)
class Task:
    """The part of a case that an agent may see. It has no expected answer to leak."""

    id: str
    input: str
    files: Mapping[str, str]
    # These three are as the suite says.
    workspace: bool = False
    environment: EnvironmentSpec | None = None
    max_steps: int | None = None
    replay: "Replay | None" = None
    # The mocked tools of the suite and the case together.
    tools: tuple[MockTool, ...] = ()
    mcp_servers: tuple[McpServer, ...] = ()
    # This conversation stands before `input`.
    history: tuple[Message, ...] = ()
    # If there is one, the agent asks it for the next message after each turn, the last included.
    user: "User | None" = None
    # An agent that is cached by whole conversations knows that user by this.
    script: "Script | None" = None
    attach_files: bool = False


@dataclass(frozen=True)
class Step:
    """A step holds what the model was newly shown, and what it replied."""

    shown: tuple[Message, ...]
    reply: Reply


@dataclass(frozen=True)
class Replay:
    """A replay starts in the middle of a recorded trial."""

    # The last is where the model takes over: only what it was shown there counts.
    steps: tuple[Step, ...]
    # The environment and the tools get the recorded trial's seed.
    seed: int
    # The replay ends after this step.
    until: int


@dataclass(frozen=True)
class ToolUse:
    calls: int
    failures: int
    repaired: int
    # Calls that repeat an earlier one to the letter.
    loops: int
    # The answer says that it used a tool, and it made no such call.
    false_claim: bool
    loaded: tuple[str, ...]
    # Each file that was read is written as skill/path.
    read: tuple[str, ...]
    # Executors and scripts that were really started. A malformed call starts nothing.
    ran: int = 0
    # How many of the failures were attempts to read one of a skill's files.
    failed_reads: int = 0
    # What the model was told of its first failed call.
    first_error: str | None = None


@dataclass(frozen=True)
class Turn:
    """One message of the user's, and what the agent made of it."""

    # These are the user's own words, without the case's files.
    message: str
    answer: str
    # The transcript had so many steps when this turn ended.
    end: int
    # They are as in a transcript, for this turn alone.
    flags: tuple[str, ...] = ()
    # These two are as they stood when the turn ended, and so include the turns before it.
    files: Changes = field(default_factory=dict)
    use: ToolUse | None = None

    @property
    def can_be_answered(self) -> bool:
        """Tell whether the turn ended in a whole answer. A refusal is one."""
        return bool(self.answer) and set(self.flags) <= {"refusal"}


@dataclass(frozen=True)
class Script:
    """Stands for a case's user in a cache key, and tells nothing of what the user will say."""

    hash: str
    is_simulated: bool


class User(Protocol):
    """The user in one trial's conversation, whether scripted or simulated."""

    async def next_message(self, turns: Sequence[Turn]) -> str | None:
        """Return what the user says after these turns, or None if the conversation is over.

        It raises CallFailed if the simulated user fails, which leaves the trial unscored.
        """


# What ended a conversation: its last scripted turn, the simulated user, the limit on turns, or a
# turn that had no whole answer.
EndedBy = Literal["script", "user", "max_turns", "no_answer"]


@dataclass(frozen=True)
class Transcript:
    """A trial after the system prompt, which its arm holds."""

    steps: tuple[Step, ...]
    # Metrics see this: the final answer, without reasoning blocks.
    answer: str
    # The arm's own failures: "cut_off", "context_overflow", "empty", "step_limit", "refusal".
    flags: tuple[str, ...] = ()
    # How the workspace differs from the case's files.
    files: Changes = field(default_factory=dict)
    use: ToolUse | None = None
    # An environment gives a final reward, and a last observation.
    reward: float | None = None
    ending: str = ""
    # These become warnings in the report.
    notes: tuple[str, ...] = ()
    # Set if the trial began anew, because the same actions did not lead to the observations of
    # the trial that it replays, or to those in the cache.
    divergence: Literal["replay", "cache"] | None = None
    # Only a conversation has turns. The `answer` and `flags` above are those of its last turn.
    turns: tuple[Turn, ...] = ()
    # The runner fills these in. The simulated user's farewell is never sent.
    ended_by: EndedBy | None = None
    farewell: str = ""
    # It is set where a check that is tied to this turn gets a transcript that ends with it.
    graded_turn: int | None = None

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """Return the images and PDFs that the model was shown."""
        shown = (message for step in self.steps for message in step.shown)
        return tuple(file for message in shown for file in message.attachments)

    @property
    def actions(self) -> list[dict[str, str]]:
        """Return what was really done, as a judge is shown it."""
        actions = []
        for number, step in enumerate(self.steps, start=1):
            # A step's results are what the next step was shown.
            shown = self.steps[number].shown if number < len(self.steps) else ()
            results = {
                message.tool_call_id: cut(message.content, _RESULT_LENGTH_JUDGED)
                for message in shown
            }
            for call in step.reply.tool_calls:
                if call.name in LOADING_TOOLS or call.loads:
                    continue
                result = results.get(call.id, "")
                actions.append({"tool": call.name, "arguments": call.arguments, "result": result})
            if self.reward is not None and not step.reply.tool_calls:
                observation = results.get(None, self.ending)
                actions.append({"action": step.reply.text, "result": observation})
        return actions


@dataclass(frozen=True)
class Grade:
    """One assertion, or one criterion of a rubric."""

    text: str
    value: float
    evidence: str
    judged: bool = False


@dataclass(frozen=True)
class Score:
    """One metric on one transcript. No value means unscored."""

    value: float | None
    evidence: str = ""
    fields: Mapping[str, float] = field(default_factory=dict)
    grades: tuple[Grade, ...] = ()
    # Set where the judge's call failed, which costs money that another metric's failure does not.
    judge_failure: FailureKind | None = None
    # The judge that gave the grades, as its provider named it.
    judge_version: str | None = None
    judge_usage: Usage | None = None


class Trial(Struct, frozen=True):
    """The small row that the analysis reads."""

    case: str
    arm: str
    repeat: int
    # None means unscored; `error` says why.
    score: float | None
    # Only the metrics that apply. None means unscored.
    metrics: Mapping[str, float | None] = {}
    fields: Mapping[str, Mapping[str, float]] = {}
    error: str | None = None
    flags: tuple[str, ...] = ()
    seed: int | None = None
    usage: Usage | None = None
    model_version: str | None = None
    fingerprint: str | None = None
    dropped: tuple[str, ...] = ()
    created: float | None = None
    cached: bool = False
    keys: tuple[str, ...] = ()
    # The hash under which the run folder stores the transcript and the metrics' evidence.
    transcript: str | None = None
    # With this, identical answers are found without reading transcripts.
    answer_hash: str | None = None
    # Text from the skill's examples that stands in the answer.
    copied: str | None = None
    # Each assertion's result, by its number and first words.
    assertions: Mapping[str, float] = {}
    use: ToolUse | None = None
    notes: tuple[str, ...] = ()
    # Where its transcript's line starts. With none, the transcript is a file named by its hash.
    offset: int | None = None
    # It was cut off, overflowed or left nothing to score, so its score may say nothing of the arm.
    blank: bool = False
    # What sort of failure `error` tells of.
    error_kind: FailureKind | None = None
    # The judge that graded it, as its provider named it.
    judge_version: str | None = None
    # What the judge's calls used, even if they were cached. `usage` is the tested model's alone.
    judge_usage: Usage | None = None
    # How many turns its conversation took, and what ended it. They are None for a single message.
    turns: int | None = None
    ended_by: EndedBy | None = None
    # What the simulated user's calls used, even if cached, and its provider's name for it.
    user_usage: Usage | None = None
    user_version: str | None = None
    # The calls that no mocked response matched, and whether its last call of a mock was one.
    unmatched: tuple[str, ...] = ()
    ended_unmatched: bool = False
    # It lost points, and its simulated user left while the last answer asked a question.
    left_waiting: bool = False


class Evidence(Struct, frozen=True):
    """A transcript with its scores, as stored apart from the row."""

    transcript: Transcript
    scores: Mapping[str, Score]
