"""The settings that every command that calls a model shares."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.core.text import suggest

_ADDRESS = r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?([/?]\S*)?"
_CHOICES = {
    "delivery": ("inject", "offer"),
    "agent": (None, "claude-code", "codex", "command"),
    "client": ("auto", "litellm"),
    "harness": ("strict", "repair"),
    "tool_protocol": ("auto", "text"),
}
# Name to (lowest, highest).
_RANGES = {
    "repeats": (1, 1000),
    "max_steps": (1, 200),
    "temperature": (0, 2),
    "max_tokens": (1, math.inf),
    "concurrency": (1, 1000),
    "max_rpm": (1, math.inf),
    "max_tpm": (1, math.inf),
    "timeout": (0.1, 86400),
    "max_cost": (0, math.inf),
    "input_price": (0, math.inf),
    "output_price": (0, math.inf),
    "margin": (0, 0.5),
}


def key_variable_problems(flag: str, variable: str | None) -> list[Problem]:
    """Check the name of a key's variable. Redaction finds keys by KEY or TOKEN in that name."""
    if not variable or re.fullmatch(r"[A-Z0-9_]*(KEY|TOKEN)[A-Z0-9_]*", variable):
        return []
    # The value is not repeated, since it may be the key itself.
    message = f"{flag} takes a variable's name, like VLLM_API_KEY."
    return [Problem(message, "Write it in capitals, with KEY or TOKEN in it.")]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the flag of the same name."""

    model: str | None = None
    api_base: str | None = None
    # The variable that holds the key for `api_base`.
    api_key_env: str | None = None
    agent: str | None = None
    agent_command: str | None = None
    agent_bypass: bool = False
    judge_model: str | None = None
    judge_api_base: str | None = None
    judge_api_key_env: str | None = None
    delivery: str = "inject"
    harness: str = "strict"
    tool_protocol: str = "auto"
    max_steps: int | None = None
    sandbox: bool = True
    # Host names, by commas.
    allow_host: str | None = None
    skip_missing: bool = False
    repeats: int = 3
    temperature: float = 0.7
    seed: int = 0
    max_tokens: int | None = None
    concurrency: int = 8
    max_rpm: int | None = None
    max_tpm: int | None = None
    client: str = "auto"
    ray: str | None = None
    timeout: float | None = None
    cache_dir: str | Path | None = None
    out: str | Path | None = None
    max_cost: float | None = None
    input_price: float | None = None
    output_price: float | None = None
    offline: bool = False
    margin: float = 0.05

    def __post_init__(self) -> None:
        problems = []
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and low <= value <= high):
                allowed = f"{low} or more" if high == math.inf else f"{low} to {high}"
                hint = " (0.05 is 5 points)" if name == "margin" else ""
                flag = "--" + name.replace("_", "-")
                problems.append(Problem(f"{flag} is {value}.", f"Give {allowed}{hint}."))
        if (self.input_price is None) != (self.output_price is None):
            problems.append(Problem("Give --input-price and --output-price together."))
        for flag, address in (
            ("--api-base", self.api_base),
            ("--judge-api-base", self.judge_api_base),
        ):
            if address and not re.fullmatch(_ADDRESS, address, re.IGNORECASE):
                message = f"{flag} is not an http or https address, or has a password in it."
                fix = "Write it like http://localhost:8000/v1, and put a key in OPENAI_API_KEY."
                problems.append(Problem(message, fix))
        for name, choices in _CHOICES.items():
            if (word := getattr(self, name)) not in choices:
                flag = "--" + name.replace("_", "-")
                problems.append(
                    Problem(f"{flag} cannot be '{word}'.", suggest(word, filter(None, choices)))
                )
        problems += key_variable_problems("--api-key-env", self.api_key_env)
        problems += key_variable_problems("--judge-api-key-env", self.judge_api_key_env)
        if (self.agent == "command") != bool((self.agent_command or "").strip()):
            problems.append(Problem('Give --agent command and --agent-command "CMD" together.'))
        if problems:
            raise InputError(problems)
