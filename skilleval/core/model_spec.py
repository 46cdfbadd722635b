"""Which model plays a role, how it is reached, and which options the user chose it with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from skilleval.core.errors import InputError, Problem
from skilleval.core.headers import GivenHeaders, read_headers
from skilleval.core.own_agents import agent_name
from skilleval.core.plugins import COMMAND_AGENTS
from skilleval.core.protocols import Agent
from skilleval.core.records import replace
from skilleval.core.request_options import (
    GivenBody,
    RequestOptions,
    read_effort,
    read_extra_body,
    reserved_field_problems,
)
from skilleval.core.settings import Settings, address_problems, key_variable_problems

# Dollars for a million input tokens, and for a million output tokens.
Prices = tuple[float, float]
# This is the role of --user-model. Its requests carry it in place of an arm's name.
SIMULATED_USER = "simulated user"


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    """One model in one role, such as the tested model, the judge or a target of a matrix."""

    model: str | None
    # The agent that carries out the trials. Only a tested model can have one.
    agent: str | Agent | None = field(default=None, hash=False)
    api_base: str | None = None
    api_key_env: str | None = None
    input_price: float | None = None
    output_price: float | None = None
    reasoning_effort: str | None = None
    # These fields are added to the JSON of each request.
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # Their values are secrets, which are meant for this model's server alone.
    headers: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)
    # Messages call it "the judge", "the editor", and so on.
    role: str = "model"
    # Messages name these options as the ones to change.
    model_option: str = "--model"
    address_option: str = "--api-base"
    key_option: str = "--api-key-env"
    effort_option: str = "--reasoning-effort"
    body_option: str = "--extra-body"
    header_option: str = "--header"

    def __post_init__(self) -> None:
        problems = address_problems(self.address_option, self.api_base)
        problems += key_variable_problems(self.key_option, self.api_key_env)
        problems += reserved_field_problems(
            self.body_option,
            self.extra_body,
            model=self.model_option,
            effort=self.effort_option,
            header=self.header_option,
        )
        if problems:
            raise InputError(problems)

    @property
    def agent_name(self) -> str | None:
        return agent_name(self.agent)

    @property
    def name(self) -> str:
        """Return the name in reports: `model`, `agent` or `agent:model`."""
        return ":".join(part for part in (self.agent_name, self.model) if part)

    @property
    def prices(self) -> Prices | None:
        """Return the prices that the user stated, if any."""
        if self.input_price is None or self.output_price is None:
            return None
        return self.input_price, self.output_price

    @property
    def request_options(self) -> RequestOptions | None:
        """Return the effort and the extra body, or None where the user gave neither."""
        if not (self.reasoning_effort or self.extra_body):
            return None
        return RequestOptions(self.role, self.name, self.reasoning_effort, self.extra_body)

    def options_given(self) -> list[str]:
        """Name the options with which the user added something to this model's requests."""
        options = []
        if self.reasoning_effort:
            options.append(self.effort_option)
        if self.extra_body:
            options.append(self.body_option)
        if self.headers:
            options.append(self.header_option)
        return options

    def with_requests(
        self, effort: str | None, body: GivenBody, headers: GivenHeaders = None
    ) -> "ModelSpec":
        """Read and check what the user adds to this model's requests."""
        return replace(
            self,
            reasoning_effort=read_effort(self.effort_option, effort),
            extra_body=read_extra_body(self.body_option, body),
            headers=read_headers(self.header_option, headers),
        )

    def with_default_requests(self, settings: Settings) -> "ModelSpec":
        """Take the effort and the extra body from the flags, where this model states none."""
        flags = tested_spec(settings)
        spec = self
        if not spec.reasoning_effort:
            spec = replace(
                spec, reasoning_effort=flags.reasoning_effort, effort_option=flags.effort_option
            )
        if not spec.extra_body:
            spec = replace(spec, extra_body=flags.extra_body, body_option=flags.body_option)
        return spec

    def as_stand_in(self, model: str) -> "ModelSpec":
        """Return a model that is never called, and only lends this one's server to other roles."""
        headers = self.headers if self.api_base else {}
        return replace(
            self, model=model, agent=None, reasoning_effort=None, extra_body={}, headers=headers
        )

    def with_default_prices(self, settings: Settings) -> "ModelSpec":
        """Take each price that this model does not state from the flags."""
        spec = self
        if spec.input_price is None:
            spec = replace(spec, input_price=settings.input_price)
        if spec.output_price is None:
            spec = replace(spec, output_price=settings.output_price)
        if (spec.input_price is None) != (spec.output_price is None):
            message = f"The {self.role} has only one of its two prices."
            raise InputError(Problem(message, "Give `input_price` and `output_price` together."))
        return spec

    def at_default_server(self, settings: Settings) -> "ModelSpec":
        """Use the server of --api-base, with its key and headers unless this model has its own."""
        if not settings.api_base:
            return replace(self, api_key_env=self.api_key_env or settings.api_key_env)
        spec = self
        if not spec.headers:
            headers = read_headers(ModelSpec.header_option, settings.header)
            spec = replace(spec, headers=headers, header_option=ModelSpec.header_option)
        return replace(
            spec,
            api_base=settings.api_base,
            api_key_env=self.api_key_env or settings.api_key_env,
            address_option=ModelSpec.address_option,
        )

    def under_test(self, settings: Settings) -> Settings:
        """Return the settings of a run in which this is the tested model."""
        return replace(
            settings,
            model=self.model,
            agent=self.agent,
            agent_command=settings.agent_command if self.agent in COMMAND_AGENTS else None,
            api_base=self.api_base,
            api_key_env=self.api_key_env,
            input_price=self.input_price,
            output_price=self.output_price,
            reasoning_effort=self.reasoning_effort,
            extra_body=self.extra_body or None,
            header=self.headers or None,
        )


def tested_spec(settings: Settings) -> ModelSpec:
    """Return the model that --model and --agent name."""
    spec = ModelSpec(
        model=settings.model,
        agent=settings.agent,
        api_base=settings.api_base,
        api_key_env=settings.api_key_env,
        input_price=settings.input_price,
        output_price=settings.output_price,
    )
    return spec.with_requests(settings.reasoning_effort, settings.extra_body, settings.header)


def role_spec(
    role: str, model: str | None, api_base: str | None, api_key_env: str | None
) -> ModelSpec:
    """Return the model that --ROLE-model, --ROLE-api-base and --ROLE-api-key-env name."""
    return ModelSpec(
        model=model,
        api_base=api_base,
        api_key_env=api_key_env,
        role=role,
        model_option=f"--{role}-model",
        address_option=f"--{role}-api-base",
        key_option=f"--{role}-api-key-env",
        effort_option=f"--{role}-reasoning-effort",
        body_option=f"--{role}-extra-body",
        header_option=f"--{role}-header",
    )


def judge_spec(settings: Settings) -> ModelSpec:
    judge = role_spec(
        "judge", settings.judge_model, settings.judge_api_base, settings.judge_api_key_env
    )
    return judge.with_requests(
        settings.judge_reasoning_effort, settings.judge_extra_body, settings.judge_header
    )


def user_spec(settings: Settings) -> ModelSpec:
    user = role_spec("user", settings.user_model, settings.user_api_base, settings.user_api_key_env)
    user = replace(user, role=SIMULATED_USER)
    return user.with_requests(
        settings.user_reasoning_effort, settings.user_extra_body, settings.user_header
    )
