"""Read the targets and extractors of a matrix, from its file or from --targets."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.model_spec import ModelSpec
from skilleval.core.plugins import AGENTS, AGENTS_AS_MODELS, agent_and_model, program_in
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import suggest

_KEY_IN_FILE = "`api_key_env` in the matrix file"
_IN_FILE: Mapping[str, Any] = {
    "model_option": "`model` in the matrix file",
    "address_option": "`api_base` in the matrix file",
    "key_option": _KEY_IN_FILE,
    "effort_option": "`reasoning_effort` in the matrix file",
    "body_option": "`extra_body` in the matrix file",
}


class MatrixModel(Struct, frozen=True):
    """A target or an extractor, under the name that its row or column has."""

    name: str
    spec: ModelSpec
    # It says what ran, where the name could mean either an agent or a model.
    notice: Notice | None = None


def entry_in_file(entry: Mapping[str, Any], role: str) -> MatrixModel:
    """Read a target or an extractor that is written as a mapping."""
    read_apart = ("name", "model", "reasoning_effort", "extra_body")
    given = {key: value for key, value in entry.items() if key not in read_apart}
    spec = ModelSpec(model=entry.get("model"), **given, **_IN_FILE)
    spec = spec.with_requests(entry.get("reasoning_effort"), entry.get("extra_body"))
    _check_agent(spec)
    name = entry.get("name") or spec.name
    if role == "target":
        role = f"target {name}"
    return MatrixModel(name, replace(spec, role=role))


def target_in_file(text: str) -> MatrixModel:
    """Read a target that is written as one word. There, a bare `claude-code` is a model."""
    return _target(text, ModelSpec(model=text, **_IN_FILE))


def target_in_flag(text: str) -> MatrixModel:
    """Read one name of --targets. There, a bare `claude-code` is an agent."""
    spec = ModelSpec(model=text, model_option="--targets")
    if text in AGENTS_AS_MODELS:
        spec = replace(spec, model=None, agent=text)
    return _target(text, spec)


def _target(text: str, unprefixed: ModelSpec) -> MatrixModel:
    """Read `agent:AGENT`, `agent:AGENT:MODEL` or `model:MODEL`, or else use `unprefixed`."""
    spec = replace(unprefixed, role=f"target {text}")
    prefix, _, rest = text.partition(":")
    if prefix == "model" and rest:
        return MatrixModel(text, replace(spec, model=rest))
    if prefix == "agent" and rest:
        agent, model = agent_and_model(rest)
        spec = replace(spec, agent=agent, model=model)
        _check_agent(spec)
        return MatrixModel(text, spec)
    return MatrixModel(text, spec, _what_ran(spec))


def _check_agent(spec: ModelSpec) -> None:
    if isinstance(spec.agent, str) and spec.agent not in AGENTS:
        message = f"There is no agent '{spec.agent}'."
        raise InputError(Problem(message, suggest(spec.agent, AGENTS.names())))


def _what_ran(spec: ModelSpec) -> Notice | None:
    if spec.agent:
        ran = "an agent, with its own tools"
    elif program_in(spec.model):
        ran = "a plain model, with its own tools turned off"
    else:
        return None
    return Notice(
        "target_kind",
        f"The target {spec.name} ran as {ran}. To say which you mean, write agent:{spec.name} "
        f"or model:{spec.name}.",
    )


def target_spec(target: MatrixModel, settings: Settings) -> ModelSpec:
    """Fill in what a target leaves to the flags."""
    spec = target.spec.with_default_prices(settings).with_default_requests(settings)
    # The flags' server and key are of no use to an agent program, or at another server.
    if spec.agent_name in AGENTS.built_in or spec.api_base is not None:
        return replace(spec, key_option=_KEY_IN_FILE)
    if not spec.api_key_env:
        spec = replace(spec, key_option=ModelSpec.key_option)
    return spec.at_default_server(settings)


def extractor_spec(extractor: MatrixModel, api_key_env: str | None) -> ModelSpec:
    """Give an extractor the key of --extractor-api-key-env, unless it names its own."""
    spec = extractor.spec
    if spec.api_key_env:
        return spec
    spec = replace(spec, key_option="--extractor-api-key-env")
    # An agent program at its usual address keeps its own login.
    if program_in(spec.model) and not spec.api_base:
        return spec
    return replace(spec, api_key_env=api_key_env)
