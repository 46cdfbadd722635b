"""The same report, from trials that another harness made."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.analysis.sections import WITHOUT
from skilleval.core.errors import InputError
from skilleval.core.inputs import Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing, suggest
from skilleval.core.trials import Arm
from skilleval.core.version import VERSION
from skilleval.inputs.findings import Findings
from skilleval.inputs.trials_table import TrialGroup, read_trials
from skilleval.runs.claims import claim
from skilleval.runs.folder import RunFolder, slug
from skilleval.studies.arms import KNOWN_ARMS

_SKILL_NAMES = ("skill", "with_skill", "with-skill")
_BASELINE_NAMES = ("bare", "without_skill", "no_skill", "baseline", "control", "previous")

Pairs = list[tuple[str, str]]


def analyze(
    path: Path, settings: Settings, by: Sequence[str] = (), baseline: str | None = None
) -> dict[str, Report]:
    """A report for each value of the columns `by`. With none, the one report is named ''."""
    findings = Findings(path)
    groups = read_trials(findings, by)
    arms = sorted({trial.arm for group in groups.values() for trial in group.trials}, key=_order)
    pairs, reports, folders = _pairs(arms, baseline), {}, Counter[str]()
    if settings.out and by:
        claim(Path(settings.out))
    for name in sorted(groups):
        group = groups[name]
        group.warnings += map(str, findings.warnings)
        manifest = _manifest(name or path.name, group, pairs, settings)
        folder = None
        if settings.out:
            folders[(label := slug(name)).lower()] += 1
            label += f".{folders[label.lower()]}" * (folders[label.lower()] > 1)
            folder = RunFolder.create(Path(settings.out, label if by else ""), name)
        reports[name] = analyse(manifest, group.trials, str(folder.path) if folder else None)
        if folder:
            folder.write_manifest(manifest)
            folder.add_trials(group.trials)
            folder.close()
            folder.write_report(reports[name])
    return reports


def _order(arm: str) -> tuple[int, str]:
    known = (*_BASELINE_NAMES, *KNOWN_ARMS)
    return known.index(arm.lower()) if arm.lower() in known else len(known), arm


def _pairs(arms: list[str], baseline: str | None) -> Pairs:
    if len(arms) < 2:
        raise InputError(f"The table has only the arm '{arms[0]}'. A comparison takes two.")
    if baseline is not None and baseline not in arms:
        raise InputError(f"--baseline: there is no arm '{baseline}'. {suggest(baseline, arms)}")
    skill = next((arm for arm in arms if arm.lower() in _SKILL_NAMES), None)
    if skill and baseline is None:
        return [(a, skill) if a.startswith(WITHOUT) else (skill, a) for a in arms if a != skill]
    baseline = baseline or next((arm for arm in arms if arm.lower() in _BASELINE_NAMES), None)
    if baseline is None:
        raise InputError(f"Which of {listing(arms)} is the baseline? Name it with --baseline.")
    return [(arm, baseline) for arm in arms if arm != baseline]


def _manifest(name: str, group: TrialGroup, pairs: Pairs, settings: Settings) -> Manifest:
    repeats: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in group.trials:
        repeats[trial.arm][trial.case] += 1
    arms = sorted(repeats, key=_order)
    shared = [(a, b) for a, b in pairs if repeats[a].keys() & repeats[b].keys()]
    stopped = (
        None if shared else f"No case was run in two arms that can be compared ({listing(arms)})."
    )
    return Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question("analyze", tuple(shared), settings.margin, settings.seed),
        skill=None,
        suite=Suite(name, "", tuple(group.cases.values())),
        arms=tuple(Arm(arm, "") for arm in arms),
        parameters=None,
        warnings=(*group.warnings, *_gaps(repeats, pairs)),
        outcome=Outcome(stopped=stopped),
    )


def _gaps(repeats: dict[str, Counter[str]], pairs: Pairs) -> Iterator[str]:
    for pair in pairs:
        for has, lacks in (pair, pair[::-1]):
            if cases := sorted(repeats[has].keys() - repeats[lacks].keys()):
                yield (
                    f"Unpaired: {count(len(cases), 'case')} in {has} and not in {lacks} "
                    f"({listing(cases, 10)}). They are left out of that comparison, and its "
                    "verdict must hold with them at their worst."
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
