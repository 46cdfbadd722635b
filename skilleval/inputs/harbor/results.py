"""Read what Harbor recorded of one trial."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.calls import Usage, total_usage
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.limits import MAX_TRIALS_BYTES
from skilleval.inputs.text_file import read_text

RESULT = "result.json"
CONFIG = "config.json"
_LOCK = "lock.json"
_SCHEMA_VERSION = 1
_MOST_USAGE = 1e12
_AS_WRITTEN = "Use the file as Harbor wrote it."
_TYPE_NAMES = {str: "text", dict: "an object", list: "a list", bool: "true or false"}

# With these errors the agent met a limit of its own, and the verifier still judges what it left.
_LIMITS = (
    "AgentTimeoutError",
    "ContextWindowExceededError",
    "ContextLengthExceededError",
    "OutputTokenExceededError",
    "OutputLengthExceededError",
    "AgentSafetyRefusalError",
    "ContentPolicyViolationError",
)
# These settings may change a score. Their values can hold keys, so only their names are shown.
_OTHER_SETTINGS = (
    "agent_info.version",
    "config.agent.base_url",
    "config.agent.env",
    "config.agent.kwargs",
    "config.agent.mcp_servers",
    "config.agent.extra_allowed_hosts",
    "config.agent.load_trajectory",
    "config.environment.type",
    "config.environment.env",
    "config.environment.mounts",
    "config.environment.mounts_json",
    "config.environment.extra_allowed_hosts",
    "config.environment.extra_docker_compose",
    "config.environment.override_cpus",
    "config.environment.override_gpus",
    "config.environment.override_memory_mb",
    "config.extra_instructions",
    "config.extra_instruction_paths",
    "config.user_agent",
    "config.verifier.env",
    "config.verifier.import_path",
    "config.verifier.kwargs",
)


class Result(Struct, frozen=True):
    """One trial of Harbor's. Its folder lies in that of its job."""

    folder: Path
    # A copy of the trial has the same id. A regraded trial has the id of the one that it grades.
    id: str | None
    task: str
    task_folder: str
    # This is a hash of the task's whole folder, with any skills in it.
    checksum: str | None
    dataset: str
    started: str
    # It holds the agent, the model, the reasoning effort and the time limit, by those names.
    setup: Mapping[str, str]
    other_settings: Mapping[str, str]
    # These are the skills that `--skill` added, each with its hash if Harbor recorded one.
    skills: frozenset[str]
    rewards: Mapping[str, float]
    # This says why the rewards do not count.
    crash: str | None
    # This is the error with which the agent met a limit.
    limit: str | None
    usage: Usage
    is_finished: bool = True

    @property
    def job(self) -> Path:
        return self.folder.parent


class Record:
    """A JSON object of Harbor's, in which any field may be missing or null."""

    def __init__(self, data: Any, findings: Findings) -> None:
        self.data = data
        self.findings = findings

    @classmethod
    def read(cls, path: Path, findings: Findings) -> "Record":
        """Read a file. One that does not exist has no fields."""
        own = findings.about(path)
        if not path.is_file():
            return cls(None, own)
        return cls(parse_json(read_text(own, MAX_TRIALS_BYTES), own), own)

    def get(self, field: str, expected: type = object) -> Any:
        """Return a field by its dotted name, or None if there is none."""
        value = self.data
        for key in field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None and not isinstance(value, expected):
            raise self._refusal(field, _TYPE_NAMES[expected])
        return value

    def amount(self, field: str) -> float | None:
        value = self.get(field)
        if value is None:
            return None
        if not isinstance(value, int | float) or not 0 <= value <= _MOST_USAGE:
            raise self._refusal(field, "a number from 0 to a trillion")
        return float(value)

    def records(self, field: str) -> list["Record"]:
        return [Record(item, self.findings) for item in self.get(field, list) or []]

    def _refusal(self, field: str, expected: str) -> Exception:
        return self.findings.fatal(None, f"`{field}` is not {expected}.", _AS_WRITTEN)


def read_result(folder: Path, findings: Findings) -> Result | None:
    """Read the trial in a folder, or return None if it is not a trial's folder."""
    record = Record.read(folder / RESULT, findings)
    is_finished = record.get("task_name") is not None
    if not is_finished:
        config = Record.read(folder / CONFIG, findings)
        if not config.get("trial_name") and not record.get("trial_name"):
            return None
        if (folder / RESULT).is_file():
            raise record.findings.fatal(None, "It has no `task_name`.", _AS_WRITTEN)
        record = Record({"config": config.data}, config.findings)
    if record.get("schema_version") not in (None, _SCHEMA_VERSION):
        message = "This is a newer form of Harbor's results than skilleval can read."
        raise record.findings.fatal(None, message, "Upgrade skilleval.")
    # A task of several steps records its errors and its usage step by step.
    steps = record.records("step_results")
    errors = _errors([record, *steps])
    rewards = _rewards(record)
    task = record.get("task_name", str) or record.get("config.task.name", str)
    task_folder = _last_part(record.get("config.task.path", str) or "")
    return Result(
        folder=folder,
        id=record.get("config.source_trial.trial_id", str) or record.get("id", str),
        task=task or task_folder or folder.name,
        task_folder=task_folder,
        checksum=record.get("task_checksum", str),
        dataset=record.get("config.task.source", str) or record.get("source", str) or "adhoc",
        started=record.get("started_at", str) or "",
        setup=_setup(record),
        other_settings={name: _setting(record, name) for name in _OTHER_SETTINGS},
        skills=_skills(record, Record.read(folder / _LOCK, findings)),
        rewards=rewards,
        crash=_crash(record, errors, rewards) if is_finished else "the trial did not finish",
        limit=next((error for error in errors if error in _LIMITS), None),
        usage=total_usage([_usage(part) for part in steps or [record]]),
        is_finished=is_finished,
    )


def _last_part(path: str) -> str:
    """Return the name at the end of a path, which may have been written on Windows."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _errors(parts: list[Record]) -> list[str]:
    """Return the types of the errors. Their messages can hold keys, and are never read."""
    return [
        shorten(part.get("exception_info.exception_type", str) or "an unknown error")
        for part in parts
        if part.get("exception_info")
    ]


def _rewards(record: Record) -> dict[str, float]:
    rewards = {}
    for name, value in (record.get("verifier_result.rewards", dict) or {}).items():
        if isinstance(value, int | float):
            rewards[name] = value
        elif value is not None:
            message = f"The reward '{name}' is '{shorten(as_text(value), 30)}', and not a number."
            raise record.findings.fatal(None, message, _AS_WRITTEN)
    return rewards


def _crash(record: Record, errors: list[str], rewards: Mapping[str, float]) -> str | None:
    for error in errors:
        if error not in _LIMITS:
            return f"it crashed with {error}"
    if not rewards:
        return f"it has no reward after {errors[0]}" if errors else "it has no reward"
    if record.get("reward_valid", bool) is False:
        return "Harbor marks its reward as not valid"
    return None


def _setup(record: Record) -> dict[str, str]:
    # An unfinished trial has only its config, and early versions of Harbor record no model_info.
    agent = (
        record.get("config.agent.import_path", str)
        or record.get("config.agent.name", str)
        or record.get("agent_info.name", str)
    )
    model = record.get("config.agent.model_name", str)
    model = model or record.get("agent_info.model_info.name", str)
    effort = record.get("config.agent.kwargs.reasoning_effort")
    return {
        "agent": agent or "unknown",
        "model": model or "default",
        "reasoning effort": as_text(effort or "default"),
        "time limit": _time_limit(record),
    }


def _time_limit(record: Record) -> str:
    seconds = record.amount("config.agent.override_timeout_sec")
    text = f"{seconds:g} s" if seconds else "the task's own"
    if most := record.amount("config.agent.max_timeout_sec"):
        text += f" up to {most:g} s"
    factor = record.amount("config.agent_timeout_multiplier")
    factor = factor or record.amount("config.timeout_multiplier") or 1
    return text if factor == 1 else f"{factor:g} times {text}"


def _setting(record: Record, name: str) -> str:
    value = record.get(name)
    if isinstance(value, dict):
        value = sorted(value.items())
    return as_text(value) if value else ""


def _skills(record: Record, lock: Record) -> frozenset[str]:
    locked = lock.records("skills")
    if locked:
        return frozenset(f"{skill.get('name', str)} {skill.get('digest', str)}" for skill in locked)
    return frozenset(map(as_text, record.get("config.agent.skills", list) or []))


def _usage(part: Record) -> Usage:
    input_tokens = part.amount("agent_result.n_input_tokens")
    output_tokens = part.amount("agent_result.n_output_tokens")
    return Usage(
        input_tokens=None if input_tokens is None else round(input_tokens),
        output_tokens=None if output_tokens is None else round(output_tokens),
        cost=part.amount("agent_result.cost_usd"),
        latency=_seconds(part),
    )


def _seconds(part: Record) -> float | None:
    """Return how long the agent ran, without the time to build its container or to verify."""
    try:
        start = datetime.fromisoformat(part.get("agent_execution.started_at"))
        end = datetime.fromisoformat(part.get("agent_execution.finished_at"))
        seconds = (end - start).total_seconds()
    except (TypeError, ValueError):
        return None
    return seconds if seconds >= 0 else None
