"""What `extract` learns from: a run folder, or a suite that is yet to be run."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError, Problem
from skilleval.core.manifest import Parameters
from skilleval.core.model_spec import SIMULATED_USER, judge_spec, tested_spec, user_spec
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import suggest
from skilleval.core.trials import Trial
from skilleval.experiment.subject import Subject, load_subject, no_skill
from skilleval.runs.folder import RunFolder, with_latest
from skilleval.scoring.scorer import Scorer


class Source(Struct, frozen=True):
    """A suite, with the run folder and the trials to learn from if there are any yet."""

    subject: Subject
    # If the user named no model, these name the run's own.
    settings: Settings
    folder: RunFolder | None = None
    trials: Sequence[Trial] = ()


def read_source(path: Path, settings: Settings, arm: str | None = None) -> Source:
    """Read a suite, or the trials of one arm of a run. The default is the run's first arm."""
    path = with_latest(path)
    if not path.is_dir() and path.name not in RunFolder.FILES:
        return Source(load_subject(None, path, settings), settings)
    folder = RunFolder.open(path)
    saved = folder.manifest()
    if saved.parameters is None or not saved.arms or saved.question.command == "trigger":
        fix = "Name a run of `compare`, or a suite."
        raise InputError(Problem("This run has no trajectories to learn from.", fix, str(path)))
    names = [saved_arm.name for saved_arm in saved.arms]
    arm = arm or names[0]
    if arm not in names:
        raise InputError(f"This run has no arm '{arm}'. {suggest(arm, names)}")
    suite = saved.suite
    scorer = Scorer(Path(suite.path).parent, settings.metrics)
    # This loads the metrics, so that a missing one is reported before anything is spent.
    scorer.metrics_in(suite)
    # These files hold the answers, so the tested model must not be able to read them.
    secret = frozenset(
        Path(name).resolve() for name in (suite.path, str(path), *saved.metric_files)
    )
    subject = Subject(no_skill(suite), suite, scorer, (), secret=secret)
    trials = [trial for trial in folder.trials() if trial.arm == arm]
    return Source(subject, _with_models_of_run(settings, saved.parameters), folder, trials)


def _with_models_of_run(settings: Settings, before: Parameters) -> Settings:
    """Fill in the run's models, where the user named none."""
    _check_request_options(settings, before)
    settings = replace(settings, judge_model=settings.judge_model or before.judge)
    settings = replace(settings, user_model=settings.user_model or before.user)
    if settings.model or settings.agent:
        return settings
    # A run may come from anyone, and a key must not go to an address that it names.
    if before.program or (before.endpoint and not settings.api_base):
        where = f" at {before.endpoint}" if before.endpoint else ""
        raise InputError(
            f"This run used {before.model}{where}. Name the model to test the skill on, with "
            "--model and --api-base, or --agent."
        )
    return replace(settings, model=before.model)


def _check_request_options(settings: Settings, before: Parameters) -> None:
    """Refuse to take over a run's model without the effort and the extra body that it had.

    They are not taken over with it, since a run may come from anyone.
    """
    specs = {"model": tested_spec(settings), "judge": judge_spec(settings)}
    specs[SIMULATED_USER] = user_spec(settings)
    for options in before.request_options:
        spec = specs.get(options.role)
        if spec and not spec.name and not spec.request_options:
            raise InputError(
                f"In this run, the {options.role} ({options.model}) had a reasoning effort or an "
                f"extra body, which its report shows. Give {spec.effort_option} or "
                f"{spec.body_option} again, or name the model with {spec.model_option}."
            )
