"""The settings that commands share. Flags, skilleval.toml and their checks all come from here."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union, get_args

from skilleval.core.errors import InputError, Problem
from skilleval.core.headers import read_headers
from skilleval.core.own_agents import agent_problems
from skilleval.core.plugins import AGENTS, COMMAND_AGENTS
from skilleval.core.request_options import read_effort, read_extra_body
from skilleval.core.text import suggest

if TYPE_CHECKING:
    from skilleval.core.protocols import Agent

_ADDRESS = r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?([/?]\S*)?"


@dataclass(frozen=True)
class Option:
    """Says how a setting is offered as a flag and in skilleval.toml, and what it accepts."""

    # It stands under this heading in --help.
    panel: str
    help: str
    within: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    is_path: bool = False
    # A repository from elsewhere must not grant itself this in a file.
    flag_only: bool = False
    # It stands for the value in --help.
    metavar: str | None = None
    # The flag can be repeated. Its values are secrets, and are never shown.
    is_header: bool = False
    # The value is a JSON object, which a file may give as a table.
    is_object: bool = False
    # It is a switch with no --no-... form.
    has_no_opposite: bool = False


class _Unchosen(int):
    """A default number, which can be told from the same number when a user gives it."""


def _option(default: Any, panel: str, help: str, **rules: Any) -> Any:
    return field(default=default, metadata={"option": Option(panel, help, **rules)})


def _body_option(help: str) -> Any:
    option = Option(_REQUESTS, help, metavar="JSON", is_object=True)
    return field(default=None, hash=False, metadata={"option": option})


def _header_option(help: str) -> Any:
    option = Option(_REQUESTS, help, flag_only=True, metavar="HEADER", is_header=True)
    return field(default=None, hash=False, repr=False, metadata={"option": option})


_MODEL = "Model"
_AGENTS = "Real agents"
_JUDGE = "Judge"
_USER = "Simulated user"
_REQUESTS = "Thinking and gateways"
_TOOLS = "Skills and tools"
_EXPERIMENT = "Experiment"
_SPEED = "Speed"
_SPEND = "Spend and storage"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the flag of the same name, but for the last two, which only Python can give."""

    model: str | None = _option(
        None, _MODEL, "The model to test: a litellm name, or `local` for the embedded model."
    )
    api_base: str | None = _option(None, _MODEL, "The address of an OpenAI-compatible server.")
    api_key_env: str | None = _option(
        None, _MODEL, "The variable that holds that server's key. The default is OPENAI_API_KEY."
    )
    temperature: float = _option(
        0.7, _MODEL, "The sampling temperature, in every arm.", within=(0, 2)
    )
    max_tokens: int | None = _option(
        None,
        _MODEL,
        "The longest answer. The default is the provider's limit, or 256 for `local`.",
        within=(1, math.inf),
    )
    # From Python, it may also be an Agent of your own. Importing that class would slow the start.
    agent: Union[str, "Agent", None] = _option(
        None,
        _AGENTS,
        f"Run each trial in an agent: {', '.join(AGENTS.built_in)}, or an installed one.",
    )
    agent_command: str | None = _option(
        None,
        _AGENTS,
        "What to run. With --agent command it reads the prompt and prints the answer, and with "
        "--agent acp it speaks the Agent Client Protocol.",
    )
    agent_bypass: bool = _option(
        False, _AGENTS, "Turn off the agent's own permissions and sandbox.", flag_only=True
    )
    judge_model: str | None = _option(
        None, _JUDGE, "The model that grades assertions in prose. It may be claude-code or codex."
    )
    judge_api_base: str | None = _option(
        None, _JUDGE, "The judge's server. The default is --api-base."
    )
    judge_api_key_env: str | None = _option(
        None, _JUDGE, "The variable that holds the judge's key."
    )
    user_model: str | None = _option(
        None, _USER, "The model that plays a case's `user`. It may be claude-code or codex."
    )
    user_api_base: str | None = _option(
        None, _USER, "The simulated user's server. The default is --api-base."
    )
    user_api_key_env: str | None = _option(
        None, _USER, "The variable that holds the simulated user's key."
    )
    reasoning_effort: str | None = _option(
        None,
        _REQUESTS,
        "How much the model thinks, in its provider's words, such as low, medium or high.",
        metavar="LEVEL",
    )
    extra_body: str | Mapping[str, Any] | None = _body_option(
        "A JSON object, whose fields are added to each request to the model."
    )
    header: str | Sequence[str] | Mapping[str, str] | None = _header_option(
        'An HTTP header for the model\'s server, as "Name: value". It can be repeated.'
    )
    judge_reasoning_effort: str | None = _option(
        None, _REQUESTS, "How much the judge thinks.", metavar="LEVEL"
    )
    judge_extra_body: str | Mapping[str, Any] | None = _body_option(
        "A JSON object, whose fields are added to each request to the judge."
    )
    judge_header: str | Sequence[str] | Mapping[str, str] | None = _header_option(
        "An HTTP header for the judge's server. It can be repeated."
    )
    user_reasoning_effort: str | None = _option(
        None, _REQUESTS, "How much the simulated user thinks.", metavar="LEVEL"
    )
    user_extra_body: str | Mapping[str, Any] | None = _body_option(
        "A JSON object, whose fields are added to each request to the simulated user."
    )
    user_header: str | Sequence[str] | Mapping[str, str] | None = _header_option(
        "An HTTP header for the simulated user's server. It can be repeated."
    )
    delivery: str = _option(
        "inject",
        _TOOLS,
        "inject puts the skill in the prompt. offer lets the model load it.",
        choices=("inject", "offer"),
    )
    harness: str = _option(
        "strict",
        _TOOLS,
        "strict refuses a malformed tool call. repair tries to mend it.",
        choices=("strict", "repair"),
    )
    tool_protocol: str = _option(
        "auto",
        _TOOLS,
        "auto uses the model's own tool calls where it has them. text spells them out.",
        choices=("auto", "text"),
    )
    max_steps: int | None = _option(
        None,
        _TOOLS,
        "The most replies in one trial, or in each turn of it. The default is the suite's.",
        within=(1, 200),
    )
    sandbox: bool = _option(
        True,
        _TOOLS,
        "--no-sandbox runs the code of skills and models with your own rights.",
        flag_only=True,
    )
    allow_host: str | None = _option(
        None,
        _TOOLS,
        "The hosts that MCP servers and a skill's http tool may be at, separated by commas.",
        flag_only=True,
    )
    allow_env: str | None = _option(
        None,
        _TOOLS,
        "The names of your variables that MCP servers may be given, separated by commas.",
        flag_only=True,
    )
    skip_missing: bool = _option(
        False, _EXPERIMENT, "Skip the cases whose files are missing, or that a model cannot read."
    )
    repeats: int = _option(
        _Unchosen(3), _EXPERIMENT, "How often each case is run in each arm.", within=(1, 1000)
    )
    seed: int = _option(0, _EXPERIMENT, "The number from which every random choice is derived.")
    margin: float = _option(
        0.05,
        _EXPERIMENT,
        "The largest difference that does not matter. 0.05 is 5 points.",
        within=(0, 0.5),
    )
    concurrency: int = _option(
        8,
        _SPEED,
        "The most calls at once. Fewer are made while the provider limits the rate.",
        within=(1, 1000),
    )
    max_rpm: int | None = _option(
        None, _SPEED, "The most requests a minute, for each model.", within=(1, math.inf)
    )
    max_tpm: int | None = _option(
        None, _SPEED, "The most tokens a minute, for each model.", within=(1, math.inf)
    )
    timeout: float | None = _option(
        None,
        _SPEED,
        "The seconds to wait for a reply, or for an agent's whole trial. The default is 600.",
        within=(0.1, 86400),
    )
    client: str = _option(
        "auto",
        _SPEED,
        "auto calls OpenAI-compatible servers directly. litellm always uses that library.",
        choices=("auto", "litellm"),
    )
    ray: str | None = _option(
        None,
        _SPEED,
        "Run the trials on the Ray cluster at this address, or on `local`.",
        flag_only=True,
    )
    max_cost: float | None = _option(
        None, _SPEND, "Stop before this run spends more than so many dollars.", within=(0, math.inf)
    )
    ask_above: float = _option(
        5.0,
        _SPEND,
        "On a terminal, ask before a run that may cost more than so many dollars.",
        within=(0, math.inf),
    )
    yes: bool = _option(
        False,
        _SPEND,
        "Go ahead without asking, whatever the run is estimated to cost.",
        flag_only=True,
        has_no_opposite=True,
    )
    input_price: float | None = _option(
        None, _SPEND, "The dollars that a million input tokens cost.", within=(0, math.inf)
    )
    output_price: float | None = _option(
        None, _SPEND, "The dollars that a million output tokens cost.", within=(0, math.inf)
    )
    offline: bool = _option(False, _SPEND, "Make no call, and answer from the cache alone.")
    cache_dir: str | Path | None = _option(
        None,
        _SPEND,
        "The folder in which calls are cached. The default is your user cache.",
        is_path=True,
    )
    out: str | Path | None = _option(
        None, _SPEND, "The folder for this run. The default is a new one in reports/.", is_path=True
    )
    # Your own classes, by the names that a suite gives as a metric's `type` or its `environment`.
    metrics: Mapping[str, Any] = field(default_factory=dict, hash=False)
    environments: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def has_chosen_repeats(self) -> bool:
        """Tell whether `repeats` was given, as a flag, in a file or from Python."""
        return not isinstance(self.repeats, _Unchosen)

    def __post_init__(self) -> None:
        problems = []
        for name, option in OPTIONS.items():
            problems += _value_problems(name, option, getattr(self, name))
        if (self.input_price is None) != (self.output_price is None):
            problems.append(Problem("Give --input-price and --output-price together."))
        problems += address_problems("--api-base", self.api_base)
        problems += address_problems("--judge-api-base", self.judge_api_base)
        problems += address_problems("--user-api-base", self.user_api_base)
        problems += key_variable_problems("--api-key-env", self.api_key_env)
        problems += key_variable_problems("--judge-api-key-env", self.judge_api_key_env)
        problems += key_variable_problems("--user-api-key-env", self.user_api_key_env)
        problems += _variable_name_problems(self.allow_env)
        problems += agent_problems(self.agent)
        if (self.agent in COMMAND_AGENTS) != bool((self.agent_command or "").strip()):
            agent = self.agent if self.agent in COMMAND_AGENTS else "command (or acp)"
            problems.append(Problem(f'Give --agent {agent} and --agent-command "CMD" together.'))
        if problems:
            raise InputError(problems)
        # Each of these raises an error of its own.
        read_headers("--header", self.header)
        read_headers("--judge-header", self.judge_header)
        read_headers("--user-header", self.user_header)
        read_effort("--reasoning-effort", self.reasoning_effort)
        read_effort("--judge-reasoning-effort", self.judge_reasoning_effort)
        read_effort("--user-reasoning-effort", self.user_reasoning_effort)
        read_extra_body("--extra-body", self.extra_body)
        read_extra_body("--judge-extra-body", self.judge_extra_body)
        read_extra_body("--user-extra-body", self.user_extra_body)


# The settings that are flags, by their names.
OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(Settings) if each.metadata
}


def type_of(name: str) -> type:
    """Return the type of a setting's value, as it is typed in a flag or a file."""
    hint = Settings.__annotations__[name]
    alternatives = get_args(hint)
    kind: type = alternatives[0] if alternatives else hint
    return kind


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _value_problems(name: str, option: Option, value: Any) -> list[Problem]:
    if option.choices and value not in option.choices:
        return [Problem(f"{flag_of(name)} cannot be '{value}'.", suggest(value, option.choices))]
    if option.within is None or value is None:
        return []
    low, high = option.within
    if math.isfinite(value) and low <= value <= high:
        return []
    allowed = f"{low} or more" if high == math.inf else f"{low} to {high}"
    if name == "margin":
        allowed += " (0.05 is 5 points)"
    return [Problem(f"{flag_of(name)} is {value}.", f"Give {allowed}.")]


def _variable_name_problems(names: str | None) -> list[Problem]:
    if re.fullmatch(r"[\w, ]*", names or "", re.ASCII):
        return []
    # The value is not repeated, since it may hold a secret.
    return [Problem("--allow-env takes names, and no values.", "Write it like JIRA_TOKEN,DB_KEY.")]


def address_problems(flag: str, address: str | None) -> list[Problem]:
    if not address or re.fullmatch(_ADDRESS, address, re.IGNORECASE):
        return []
    message = f"{flag} is not an http or https address, or has a password in it."
    fix = "Write it like http://localhost:8000/v1, and put a key in OPENAI_API_KEY."
    return [Problem(message, fix)]


def key_variable_problems(flag: str, variable: str | None) -> list[Problem]:
    """Check the name of a key's variable. Redaction finds keys by KEY or TOKEN in that name."""
    if not variable or re.fullmatch(r"[A-Z0-9_]*(KEY|TOKEN)[A-Z0-9_]*", variable):
        return []
    # The value is not repeated, since it may be the key itself.
    message = f"{flag} takes a variable's name, like VLLM_API_KEY."
    return [Problem(message, "Write it in capitals, with KEY or TOKEN in it.")]
