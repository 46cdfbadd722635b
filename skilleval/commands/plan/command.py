"""What a command would cost, and what it could find. It calls no model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, cast, get_args

from skilleval.analysis.analyse import analyse
from skilleval.commands.plan import designs
from skilleval.commands.plan.result import with_power
from skilleval.core.errors import InputError, Notice
from skilleval.core.json_types import PlanResult
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count
from skilleval.experiment.arms import DEFAULT_ARMS, arm_names
from skilleval.experiment.costs import ASSUMED_NOISE, NO_MODEL, Spend, variance_of
from skilleval.experiment.design import history_of
from skilleval.experiment.entry import entry, open_context, optional_path
from skilleval.experiment.readable import readable_by
from skilleval.experiment.results import as_json
from skilleval.experiment.rounds import check_max_trials
from skilleval.experiment.subject import Subject, load_subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder, with_latest
from skilleval.stats.power import Variance

Command = Literal["compare", "gate", "ablate", "trim"]


@entry
def plan(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    sample: int | None = None,
    effect: float = 0.1,
    from_: str | Path | None = None,
    from_run: str | Path | None = None,
    for_: Command = "compare",
    against: str | Path | None = None,
    max_trials: int | None = None,
) -> PlanResult:
    """Estimate what a command would cost, and what it could detect.

    `for_` is the flag --for. `from_` is the flag --from, and `from_run` is another name for it.
    """
    if not 0 < effect <= 1:
        raise InputError(f"--effect is {effect:g}. Give a share: 0.1 is 10 points.")
    names = arm_names(arms)
    _check_flags(for_, names, against, max_trials)
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    if not (settings.model or settings.agent):
        settings = replace(settings, model=NO_MODEL)
    context = open_context(settings)
    subject = readable_by(context, subject, only_plans=True)
    if for_ == "compare":
        planned = designs.for_compare(context, subject, names)
    elif for_ == "gate":
        planned = designs.for_gate(context, subject, against, max_trials)
    elif against:
        planned = designs.for_changes(context, subject, against, max_trials)
    else:
        planned = designs.for_ablate(context, subject, max_trials, trims=for_ == "trim")
    noise, source = _noise(context, subject, optional_path(from_ or from_run))
    caveats = tuple(_caveats(context, subject, planned.spend))
    return cast(PlanResult, as_json(with_power(for_, planned, effect, noise, source, caveats)))


def _check_flags(
    command: str, arms: Sequence[str], against: str | Path | None, max_trials: int | None
) -> None:
    """Refuse a flag that the planned command does not take, since the plan would ignore it."""
    check_max_trials(max_trials)
    if command not in get_args(Command):
        raise InputError(f"--for is {command!r}. Give compare, gate, ablate or trim.")
    if against and command not in ("gate", "ablate"):
        raise InputError("--against plans a change. Give --for gate or --for ablate with it.")
    if max_trials and command == "compare":
        raise InputError("`compare` has no --max-trials. Give --for gate, ablate or trim with it.")
    if command != "compare" and list(arms) != list(arm_names(DEFAULT_ARMS)):
        raise InputError(f"Only `compare` takes --arms. Leave it out with --for {command}.")


def _caveats(context: RunContext, subject: Subject, spend: Spend) -> Iterator[Notice]:
    """Say what the estimate of the cost could not know."""
    if spend.judge_calls and context.judge_stack is None:
        text = "The suite needs a judge. Until --judge-model names one, it is priced as the model."
        yield Notice("no_judge", text)
    if spend.user_calls and context.user_stack is None:
        text = "Until --user-model names a simulated user, it is priced as the model."
        yield Notice("no_user_model", text)
    if waiting := [case for case in subject.suite.cases if not context.setups.prepared(case)]:
        text = (
            f"A run would first set up {count(len(waiting), 'case')}, which costs nothing. The "
            "files that this makes are not in the estimate."
        )
        yield Notice("setup_not_run", text)
    if subject.suite.environment and context.judge_stack and spend.to_make:
        text = "If the environment itself asks the judge, those calls come on top."
        yield Notice("low_estimate", text)
    for server in subject.suite.mcp_servers:
        if not context.tool_runner.servers.listing(server):
            text = f"The MCP server '{server.name}' has not run yet, so its tools' size is a guess."
            yield Notice("low_estimate", text)


def _noise(context: RunContext, subject: Subject, earlier: Path | None) -> tuple[Variance, str]:
    """Return the variance to plan with, and where it comes from."""
    if earlier:
        folder = RunFolder.open(earlier)
        manifest = folder.manifest()
        trials = list(folder.trials())
        noise = variance_of(analyse(manifest, trials), manifest, trials)
        if noise is None:
            raise InputError(f"--from {earlier} has no comparison to learn from. Name a whole run.")
        return noise, f"the run {with_latest(earlier)}"
    if noise := history_of(context, subject).noise():
        return noise, "your last run of this suite and model"
    return ASSUMED_NOISE, "an assumption: pass/fail scores, and a noisy model"
