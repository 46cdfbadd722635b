"""What each arm scored and took."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from skilleval.analysis.report import ArmSummary, Spread, ToolSummary
from skilleval.analysis.scores import ALL_PASS, Scores
from skilleval.core.trials import Arm, ToolUse, Trial

# A stray call in a smaller share of the trials says nothing about the tools.
_MANY_TRIALS = 0.1


def summarise(given: Arm, trials: Sequence[Trial], scores: Scores, started: float) -> ArmSummary:
    arm = given.name
    fields: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        for metric, results in trial.fields.items():
            for name, value in results.items():
                fields[metric][name].append(value)
    # An overflow is refused unread, so it has no usage to average.
    used = [t.usage for t in trials if t.usage and "context_overflow" not in t.flags]
    shares = [t.usage.context_share for t in trials if t.usage and t.usage.context_share]
    created = [trial.created for trial in trials if trial.created is not None]
    return ArmSummary(
        score=scores.mean(arm),
        metrics={metric: scores.mean(arm, metric) for metric in scores.metrics},
        trials=len(trials),
        unscored=sum(trial.score is None for trial in trials),
        fields={
            metric: {name: fmean(values) for name, values in results.items()}
            for metric, results in fields.items()
        },
        flags=dict(Counter(flag for trial in trials for flag in trial.flags)),
        input_tokens=_mean([usage.input_tokens for usage in used]),
        output_tokens=_mean([usage.output_tokens for usage in used]),
        # Before any discount from the prompt cache, which goes by the order of calls.
        cost=_mean([None if u.cost is None else u.cost + u.saved for u in used]),
        latency=_mean([usage.latency for usage in used]),
        context_share=max(shares, default=None),
        cached=sum(trial.cached for trial in trials),
        age=max(0.0, started - min(created)) if created else None,
        model_versions=tuple(sorted({t.model_version for t in trials if t.model_version})),
        spread=_spread(arm, trials, scores),
        all_pass=scores.mean(arm, ALL_PASS),
        tools=_tools(given, trials),
    )


def _tools(arm: Arm, trials: Sequence[Trial]) -> ToolSummary | None:
    if not (uses := [trial.use for trial in trials if trial.use]):
        return None
    read = Counter(path for use in uses for path in use.read)
    paths = [f"{skill.id}/{path}" for skill in arm.skills for path in skill.files]
    return ToolSummary(
        calls=sum(use.calls for use in uses),
        failures=sum(use.failures for use in uses),
        repaired=sum(use.repaired for use in uses),
        loops=sum(use.loops for use in uses),
        false_claims=sum(use.false_claim for use in uses),
        fired=fmean(bool(use.loaded) for use in uses),
        files_read={path: read[path] for path in paths},
        broken=_are_broken(uses, len(trials)),
    )


def _are_broken(uses: Sequence[ToolUse], trials: int) -> bool:
    """Tell whether many trials tried to call a tool, or to read a file, and none ever could."""
    enough = _MANY_TRIALS * trials
    if all(use.failures == use.calls for use in uses):
        return sum(use.calls > 0 for use in uses) >= enough
    if not any(use.read for use in uses):
        return sum(use.failed_reads > 0 for use in uses) >= enough
    return False


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None


def _spread(arm: str, trials: Sequence[Trial], scores: Scores) -> Spread | None:
    sizes = Counter(trial.repeat for trial in trials)
    # A repeat that only some cases have would measure those cases, not the noise.
    whole = sorted(repeat for repeat, size in sizes.items() if size == max(sizes.values()))
    means = [mean for n in whole if (mean := scores.mean(arm, repeat=n)) is not None]
    return Spread(tuple(means), (max(means) - min(means)) / 2) if len(means) > 1 else None
