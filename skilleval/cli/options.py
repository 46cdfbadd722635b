"""The flags that commands share, and the one edge at which errors become exit codes."""

import errno
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from skilleval.cli.output import say
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.settings import Settings
from skilleval.runs.claims import holding_claims

FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 1, 2, 3, 130
_ERRORS_SHOWN = 50

SkillPath = Annotated[
    Path,
    typer.Argument(metavar="SKILL", help="A YAML file, a SKILL.md folder, or a folder of skills."),
]
SuitePath = Annotated[
    Path | None,
    typer.Argument(
        metavar="[SUITE]", help="A suite or a table. Else the skill's evals/evals.json."
    ),
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
Arms = Annotated[
    str,
    typer.Option(
        help="Any of bare (a), generic (b), skill (c), placebo, decoy, inline, strict and repair."
    ),
]
Sample = Annotated[int | None, typer.Option(metavar="N", help="Only N cases, drawn by stratum.")]
PlanOnly = Annotated[bool, typer.Option("--plan", help="Show the plan and its cost, and stop.")]
Confirm = Annotated[bool, typer.Option("--confirm", help="Rerun every arm on fresh seeds.")]

# A field of Settings to its type, its panel in --help, and its help.
_SHARED: dict[str, tuple[type, str, str]] = {
    "model": (str, "Model", "A litellm name, or `local` for the embedded model."),
    "api_base": (str, "Model", "The address of an OpenAI-compatible server."),
    "api_key_env": (str, "Model", "The variable with that server's key. Else OPENAI_API_KEY."),
    "temperature": (float, "Model", "The same in every arm."),
    "max_tokens": (int, "Model", "The longest answer. Else the provider's limit; 256 for `local`."),
    "agent": (str, "Real agents", "Run trials in claude-code, codex, or a command."),
    "agent_command": (str, "Real agents", "It reads the prompt, and prints the answer."),
    "agent_bypass": (bool, "Real agents", "Turn off the agent's permissions and sandbox."),
    "judge_model": (str, "Judge", "Grades prose. A model, or claude-code or codex."),
    "judge_api_base": (str, "Judge", "The judge's server. Else --api-base."),
    "judge_api_key_env": (str, "Judge", "The variable with the judge's key."),
    "delivery": (str, "Skills and tools", "inject the skill, or offer it for the model to load."),
    "harness": (str, "Skills and tools", "strict, or repair malformed tool calls."),
    "tool_protocol": (str, "Skills and tools", "auto (native where the model has it), or text."),
    "max_steps": (int, "Skills and tools", "The most replies in a trial. Else the suite's."),
    "sandbox": (bool, "Skills and tools", "--no-sandbox runs skills' and models' code as you."),
    "allow_host": (str, "Skills and tools", "Hosts that http executors may call, by commas."),
    "skip_missing": (bool, "Experiment", "Skip cases whose files are missing or not text."),
    "repeats": (int, "Experiment", "Trials for each case and arm."),
    "seed": (int, "Experiment", "Every trial's seed is derived from it."),
    "margin": (float, "Experiment", "A difference too small to matter; 0.05 is 5 points."),
    "concurrency": (int, "Speed", "The most calls at once. It backs off on a 429."),
    "max_rpm": (int, "Speed", "The most requests a minute, for each model."),
    "max_tpm": (int, "Speed", "The most tokens a minute, for each model."),
    "timeout": (float, "Speed", "Seconds for a reply (60), or for an agent's trial (600)."),
    "client": (str, "Speed", "auto, or litellm to call --api-base through it too."),
    "ray": (str, "Speed", "Run trials on the Ray cluster at this address, or `local`."),
    "max_cost": (float, "Spend and storage", "Stop before this run spends more, in dollars."),
    "input_price": (float, "Spend and storage", "Dollars for a million input tokens."),
    "output_price": (float, "Spend and storage", "Dollars for a million output tokens."),
    "offline": (bool, "Spend and storage", "Answer from the cache alone."),
    "cache_dir": (Path, "Spend and storage", "Where calls are cached. Else your user cache."),
    "out": (Path, "Spend and storage", "The run folder. Else a new one in reports/."),
}


_REACHING = ("model", "api_base", "api_key_env", "max_cost", "cache_dir")
# Commands that call a model only on the side list only these. They accept them all.
_LISTED = {
    "check": ("judge_model", "judge_api_base", "judge_api_key_env", *_REACHING[1:]),
    "init": (*_REACHING, "temperature", "seed", "out"),
}


@dataclass(frozen=True)
class Flags:
    """The shared flags that were typed. A command that takes `flags` gets them all."""

    given: dict[str, Any]

    def settings(self) -> Settings:
        from skilleval.inputs.config import load_defaults, settings_from

        return settings_from(load_defaults(Path.cwd()), self.given)


def _keyword(name: str, kind: Any, default: Any, option: Any) -> inspect.Parameter:
    hint = Annotated[kind, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def _shared_parameters(listed: Collection[str]) -> list[inspect.Parameter]:
    defaults, parameters = {field.name: field.default for field in fields(Settings)}, []
    for name, (kind, panel, text) in _SHARED.items():
        default = "" if defaults[name] is None or kind is bool else f" Default: {defaults[name]}."
        option = typer.Option(
            help=text + default,
            rich_help_panel=panel,
            show_default=False,
            hidden=name not in listed,
        )
        # None stands for "not typed", so that skilleval.toml can fill it in.
        parameters.append(_keyword(name, kind | None, None, option))
    return parameters


def command(function: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(function).parameters
    parameters = [parameter for name, parameter in own.items() if name != "flags"]
    parameters += (
        _shared_parameters(_LISTED.get(function.__name__, _SHARED)) if "flags" in own else []
    )
    parameters.append(
        _keyword("debug", bool, False, typer.Option("--debug", help="Show tracebacks."))
    )

    @wraps(function)
    def run(debug: bool, **arguments: Any) -> None:
        if "flags" in own:
            shared = {name: arguments.pop(name) for name in _SHARED}
            arguments["flags"] = Flags({k: v for k, v in shared.items() if v is not None})
        try:
            with holding_claims():
                function(**arguments)
        except (typer.Exit, BrokenPipeError):
            raise
        except (Exception, KeyboardInterrupt) as error:
            raise typer.Exit(_explain(error, debug)) from None

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _explain(error: BaseException, debug: bool) -> int:
    import traceback

    from skilleval.models.keys import redact

    if debug:
        say(redact("".join(traceback.format_exception(error))))
    if isinstance(error, KeyboardInterrupt):
        say("Interrupted.")
        return INTERRUPTED
    if isinstance(error, InputError):
        for problem in error.problems[:_ERRORS_SHOWN]:
            say(f"Error: {problem}")
        if len(error.problems) > _ERRORS_SHOWN:
            say(f"... and at least {len(error.problems) - _ERRORS_SHOWN:,} more errors.")
        return BAD_INPUT
    if isinstance(error, OSError) and error.filename:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fix = (
            "Free some space: finished calls are cached."
            if full
            else "Check the path and its permissions."
        )
        say(f"Error: {error.filename}: {error.strerror}. {fix}")
        return INCOMPLETE if full else BAD_INPUT
    if isinstance(error, RunStopped):
        say(f"Error: {error}")
    else:
        say(redact(f"Internal error: {error!r}. Run it again with --debug, and please report it."))
    return INCOMPLETE
