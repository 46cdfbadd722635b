"""The same report, from trials that another harness made."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from skilleval.analysis.analyse import analyse, scores_of
from skilleval.analysis.report import Report, extended
from skilleval.commands.ablate.result import AblateReport
from skilleval.commands.ablate.verdicts import WITHOUT, section_results
from skilleval.commands.analyze.sources import read_sources
from skilleval.core.errors import InputError, Notice
from skilleval.core.inputs import Suite
from skilleval.core.json_types import AnalyzeResult
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.options import by_commas
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing, suggest
from skilleval.core.trials import Arm, Trial
from skilleval.core.version import VERSION
from skilleval.experiment.arms import KNOWN_ARMS
from skilleval.experiment.entry import as_paths, entry, optional_path
from skilleval.experiment.results import as_json
from skilleval.inputs.findings import Findings
from skilleval.inputs.trials_table import SKILL_NAMES, TrialGroup
from skilleval.runs.claims import claim
from skilleval.runs.folder import RunFolder, slug

_BASELINE_NAMES = ("bare", "without_skill", "no_skill", "baseline", "control", "previous")

Pairs = list[tuple[str, str]]


@entry
def analyze(
    trials: str | Path | Sequence[str | Path],
    settings: Settings | None = None,
    *,
    by: str | Sequence[str] | None = None,
    baseline: str | None = None,
    reward: str | None = None,
    margin: float | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
) -> AnalyzeResult:
    """Report on a table of trials, or on one or more folders of Harbor jobs.

    `margin`, `seed` and `out` win over those of the settings.
    With `by`, the result has a report for each value of those columns, under `groups`.
    """
    own: dict[str, Any] = {"margin": margin, "seed": seed, "out": out}
    given = {name: value for name, value in own.items() if value is not None}
    settings = replace(settings or Settings(), **given)
    columns = by_commas(by or None)
    title, groups, findings = read_sources(as_paths(trials, None), columns, reward)
    arms = sorted({trial.arm for group in groups.values() for trial in group.trials}, key=_order)
    pairs = _pairs(arms, baseline)
    outs = _run_folders(sorted(groups), settings.out, are_groups=bool(columns))
    results = {}
    for name, out in outs.items():
        manifest = _manifest(name or title, groups[name], pairs, settings, findings)
        results[name] = _report_on(manifest, _safe_trials(manifest, groups[name]), out)
    return cast(AnalyzeResult, {"groups": results} if columns else results[""])


def _run_folders(
    names: Sequence[str], out: str | Path | None, are_groups: bool
) -> dict[str, Path | None]:
    if not out or not are_groups:
        return dict.fromkeys(names, optional_path(out))
    claim(Path(out))
    folders: dict[str, Path | None] = {}
    # Some file systems take names that differ only in letter case for one.
    seen: Counter[str] = Counter()
    for name in names:
        label = slug(name)
        seen[label.lower()] += 1
        if seen[label.lower()] > 1:
            label += f".{seen[label.lower()]}"
        folders[name] = Path(out, label)
    return folders


def _safe_trials(manifest: Manifest, group: TrialGroup) -> list[Trial]:
    """Return the trials, with the doubtful ones unscored if a verdict could rest on them."""
    if not group.doubtful:
        return group.trials
    rows = analyse(manifest, group.trials).comparisons
    if all(row.verdict == row.these_cases == "inconclusive" for row in rows):
        return group.trials
    trials = []
    for trial in group.trials:
        if (trial.case, trial.arm, trial.repeat) in group.doubtful:
            error = "the agent seems never to have started"
            metrics = dict.fromkeys(trial.metrics)
            trials.append(replace(trial, score=None, metrics=metrics, error=error, usage=None))
        else:
            trials.append(trial)
    return trials


def _report_on(manifest: Manifest, trials: Sequence[Trial], out: Path | None) -> Any:
    folder = RunFolder.create(out, manifest.suite.name) if out else None
    report = analyse(manifest, trials, str(folder.path) if folder else None)
    # A table has only its arms' names to say that it holds an ablation.
    dropping = {
        arm.name.removeprefix(WITHOUT): arm
        for arm in manifest.arms
        if arm.name.startswith(WITHOUT) and (arm.name, "skill") in manifest.question.pairs
    }
    if dropping and report.headline:
        sizes = {name: _input_saved(report, arm.name) for name, arm in dropping.items()}
        found = section_results(report, scores_of(manifest, trials), manifest, dropping, sizes)
        report = extended(report, AblateReport, sections=tuple(found))
    result = as_json(report)
    if folder:
        folder.write_manifest(manifest)
        folder.add_trials(trials)
        folder.close()
        folder.write_report(result)
    return result


def _input_saved(report: Report, arm: str) -> int:
    """Estimate a section's size from the input that it adds, since a table holds no text."""
    whole = report.arms["skill"].input_tokens
    reduced = report.arms[arm].input_tokens
    if whole is None or reduced is None:
        return 0
    return max(0, round(whole - reduced))


def _order(arm: str) -> tuple[int, str]:
    known = (*_BASELINE_NAMES, *KNOWN_ARMS)
    return known.index(arm.lower()) if arm.lower() in known else len(known), arm


def _pairs(arms: list[str], baseline: str | None) -> Pairs:
    if len(arms) < 2:
        raise InputError(f"The table has only the arm '{arms[0]}'. A comparison takes two.")
    if baseline is not None and baseline not in arms:
        raise InputError(f"--baseline: there is no arm '{baseline}'. {suggest(baseline, arms)}")
    skill = next((arm for arm in arms if arm.lower() in SKILL_NAMES), None)
    if skill and baseline is None:
        return [(a, skill) if a.startswith(WITHOUT) else (skill, a) for a in arms if a != skill]
    baseline = baseline or next((arm for arm in arms if arm.lower() in _BASELINE_NAMES), None)
    if baseline is None:
        raise InputError(f"Which of {listing(arms)} is the baseline? Name it with --baseline.")
    return [(arm, baseline) for arm in arms if arm != baseline]


def _manifest(
    name: str, group: TrialGroup, pairs: Pairs, settings: Settings, findings: Findings
) -> Manifest:
    repeats: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in group.trials:
        repeats[trial.arm][trial.case] += 1
    arms = sorted(repeats, key=_order)
    shared = [(a, b) for a, b in pairs if repeats[a].keys() & repeats[b].keys()]
    outcome = Outcome()
    if group.not_comparable:
        outcome = Outcome(stopped=group.not_comparable, stop_kind="not_comparable")
    elif not shared:
        reason = f"No case was run in two arms that can be compared ({listing(arms)})."
        outcome = Outcome(stopped=reason, stop_kind="not_comparable")
    warnings = list(group.notices)
    warnings += map(Notice.of, findings.warnings)
    warnings += [Notice("uneven_trials", text) for text in _gaps(repeats, pairs)]
    return Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question("analyze", tuple(shared), settings.margin, settings.seed),
        skill=None,
        suite=Suite(name, "", tuple(group.cases.values())),
        arms=tuple(Arm(arm, "") for arm in arms),
        parameters=None,
        warnings=tuple(warnings),
        outcome=outcome,
    )


def _gaps(repeats: dict[str, Counter[str]], pairs: Pairs) -> Iterator[str]:
    for pair in pairs:
        for has, lacks in (pair, pair[::-1]):
            if cases := sorted(repeats[has].keys() - repeats[lacks].keys()):
                yield (
                    f"Unpaired: {count(len(cases), 'case')} in {has} and not in {lacks} "
                    f"({listing(cases, 10)}). They are left out of that comparison, which "
                    "gets a verdict only if no score for them could overturn it."
                )
    counts = Counter(number for cases in repeats.values() for number in cases.values())
    usual = max(counts, key=lambda number: (counts[number], number))
    odd = [
        f"{c} in {arm} has {n}" for arm in repeats for c, n in repeats[arm].items() if n != usual
    ]
    if odd:
        yield (
            f"Uneven repeats: most have {usual}, but {listing(odd, 10)}. Each case still counts "
            "once, by the mean of its repeats."
        )
