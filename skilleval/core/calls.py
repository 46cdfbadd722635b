"""These records hold one request to a model, and its reply."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from msgspec import Struct

from skilleval.core.attachments import Attachment
from skilleval.core.contents import Changes, Files
from skilleval.core.records import replace
from skilleval.core.sessions import Session


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    # It is an agent's call that only fetches a skill's text.
    loads: bool = False
    # It could not be read, so nothing ran.
    malformed: bool = False
    # If the harness mended it, these are the name and the arguments that were carried out.
    mended: tuple[str, str] | None = None

    def as_carried_out(self) -> "ToolCall":
        return ToolCall(self.id, *self.mended) if self.mended else self


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    # This is the `original` of the reply that the message repeats. It is no part of a cache key.
    original: str = ""
    attachments: tuple[Attachment, ...] = ()

    def without_file_contents(self) -> "Message":
        """Return it with a hash in place of each attachment's bytes."""
        if not self.attachments:
            return self
        return replace(self, attachments=tuple(each.as_reference() for each in self.attachments))


class Installed(Struct, frozen=True):
    """This tells an agent's program what an arm has put in its folder, besides skills."""

    # It must load the plugins in these folders.
    plugins: tuple[str, ...] = ()
    has_subagents: bool = False
    # These are an instructions file and its imports, which git must not show.
    instructions: tuple[str, ...] = ()


class Request(Struct, frozen=True):
    messages: tuple[Message, ...]
    temperature: float
    seed: int
    max_tokens: int | None = None
    tools: tuple[Tool, ...] = ()
    # This counts up when the same thing is asked again on purpose, so the cache does not answer.
    ask: int = 0
    # An agent works on these files. Without them, its tools and skills are off.
    workspace: Files | None = None
    # An agent talks to its user and calls our tools through this. Its `identity` is in the key.
    session: Session | None = None
    installed: Installed = Installed()
    # The rest is no part of the cache key.
    # The reply should fit this JSON Schema. The prompt says so too, for servers that take none.
    reply_schema: Mapping[str, Any] | None = None
    # These tools were on offer when the first `original` was made. A signature may cover them.
    signed_tools: tuple[Tool, ...] = ()
    case: str = ""
    arm: str = ""
    timeout: float | None = None

    @property
    def attachments(self) -> list[Attachment]:
        return [each for message in self.messages for each in message.attachments]

    @property
    def attached_tokens(self) -> int:
        """Return a rough count of the tokens that its images and PDFs take."""
        return sum(each.tokens for each in self.attachments)


@dataclass(frozen=True, slots=True)
class Usage:
    """This is what one or more calls used. None means unknown, which is not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None
    context_share: float | None = None
    # The provider's prompt cache held so many of the input tokens, and saved so many dollars.
    cached_tokens: int = 0
    saved: float = 0.0
    # So many of the output tokens were thinking.
    reasoning_tokens: int = 0


def total_usage(usages: Sequence[Usage]) -> Usage:
    """Add up what several calls used. What is unknown of one is unknown of all."""
    if len(usages) == 1:
        return usages[0]
    totals: dict[str, Any] = {}
    for each in fields(Usage):
        values = [getattr(usage, each.name) for usage in usages]
        if None not in values:
            totals[each.name] = max(values) if each.name == "context_share" else sum(values)
    return Usage(**totals)


@dataclass(frozen=True)
class Action:
    """A tool call that an agent program made by itself."""

    tool: str
    arguments: str
    result: str = ""
    failed: bool = False
    # It went to one of the suite's tools, and the result is our own record.
    served: bool = False
    # It was meant for one of those and could not be read, so nothing ran.
    malformed: bool = False

    @property
    def command(self) -> str:
        return self._argument("command")

    @property
    def skill(self) -> str | None:
        """Return the skill that it loads by name, without any plugin's prefix."""
        if self.tool != "Skill":
            return None
        name = self._argument("skill") or self._argument("name") or self.command
        return name.lstrip("/").rpartition(":")[2]

    def _argument(self, name: str) -> str:
        with suppress(ValueError, AttributeError):
            return str(json.loads(self.arguments).get(name) or "")
        return ""


@dataclass(frozen=True)
class EarlierTurn:
    """A turn of an agent's conversation, after which the user spoke again."""

    answer: str
    # The agent had made so many calls by then, and these changes.
    actions: int
    changes: Changes
    next_message: str


@dataclass(frozen=True)
class Trace:
    """This is what an agent did before it answered."""

    actions: tuple[Action, ...] = ()
    changes: Changes = field(default_factory=dict)
    step_limit: bool = False
    notes: tuple[str, ...] = ()
    earlier_turns: tuple[EarlierTurn, ...] = ()
    # These hold only where the trial is taken from the cache.
    notes_if_cached: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["stop", "cut_off", "context_overflow"]
    usage: Usage
    # It is given in seconds since 1970.
    created: float
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    context_size: int | None = None
    # These are the provider's name for the model, and its mark of the back end.
    model_version: str | None = None
    fingerprint: str | None = None
    # The model refused these controls, such as "temperature" and "seed".
    dropped: tuple[str, ...] = ()
    trace: Trace | None = None
    # The provider's whole message, as JSON, where it must get more back than the text and calls.
    original: str = ""
    # The model declined the request, and the text says why.
    is_refusal: bool = False
    # The cache fills these in.
    key: str = ""
    cached: bool = False
