"""One request to a model, and its reply."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    temperature: float
    seed: int
    max_tokens: int | None = None
    tools: tuple[Tool, ...] = ()
    # Counts up when the same thing is asked again on purpose, so that the cache does not answer.
    ask: int = 0
    # The rest is never sent, and is no part of the cache key.
    case: str = ""
    arm: str = ""
    timeout: float | None = None


@dataclass(frozen=True)
class Usage:
    """What calls took. None means unknown, which is not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None
    context_share: float | None = None


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["stop", "cut_off", "context_overflow"]
    usage: Usage
    # Seconds since 1970.
    created: float
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    context_size: int | None = None
    # The model as the provider named it, and the provider's mark of its back end.
    model_version: str | None = None
    fingerprint: str | None = None
    # Controls that the model refused: "temperature", "seed".
    dropped: tuple[str, ...] = ()
    # Filled in by the cache.
    key: str = ""
    cached: bool = False
