"""Write a run as the benchmark.json of Anthropic's skill-creator."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from statistics import fmean, stdev
from typing import Any

from skilleval.analysis.report import Report
from skilleval.core.calls import Usage
from skilleval.core.errors import InputError
from skilleval.core.manifest import Manifest
from skilleval.core.trials import (
    SKILL_ARM,
    Evidence,
    Grade,
    Trial,
)
from skilleval.render.figures import span

_WITH_SKILL = "with_skill"
_WITHOUT_SKILL = "without_skill"
# Each measure has the format in which its difference is written.
_MEASURES = {"pass_rate": "+.2f", "time_seconds": "+.1f", "tokens": "+.0f"}


def benchmark(
    report: Report,
    manifest: Manifest,
    trials: Sequence[Trial],
    read: Callable[[Trial], Evidence | None],
) -> str:
    if not (report.headline and report.pairs) or report.pairs[0][0] != SKILL_ARM:
        raise InputError("benchmark.json needs a complete run of `compare` or `gate`.")
    arm, baseline = report.pairs[0]
    configurations = {arm: _WITH_SKILL, baseline: _WITHOUT_SKILL}
    numbers = _case_numbers([case.id for case in manifest.suite.cases])
    # The format has no place for an unscored trial, and 0 would be untrue.
    kept = [trial for trial in trials if trial.arm in configurations and trial.score is not None]
    kept.sort(key=lambda trial: (numbers[trial.case], configurations[trial.arm], trial.repeat))
    runs = [
        _run(trial, numbers[trial.case], configurations[trial.arm], read(trial)) for trial in kept
    ]
    row = report.headline[0]
    verdict = f"Against {row.baseline}, skilleval's verdict is {row.verdict} ({span(row)} points)."
    document = {
        "metadata": _metadata(report, manifest, numbers),
        "runs": runs,
        "run_summary": _summary(runs),
        "notes": [verdict, *report.warnings],
    }
    return json.dumps(document, indent=2) + "\n"


def _case_numbers(ids: Sequence[str]) -> dict[str, int]:
    """Give each case the number that the viewer wants: its id if all are numbers, or its place."""
    if all(name.isdecimal() and str(int(name)) == name for name in ids):
        return {name: int(name) for name in ids}
    return {name: place for place, name in enumerate(ids, 1)}


def _metadata(report: Report, manifest: Manifest, numbers: Mapping[str, int]) -> dict[str, Any]:
    parameters = manifest.parameters
    return {
        "skill_name": (report.skill or report.suite).name,
        "skill_path": manifest.skill.path if manifest.skill else None,
        "executor_model": parameters.model if parameters else None,
        "analyzer_model": parameters.judge if parameters else None,
        "timestamp": datetime.fromtimestamp(manifest.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "evals_run": list(numbers.values()),
        "runs_per_configuration": report.repeats,
    }


def _run(
    trial: Trial, case_number: int, configuration: str, evidence: Evidence | None
) -> dict[str, Any]:
    usage = trial.usage or Usage()
    tokens = usage.input_tokens
    if tokens:
        tokens += usage.output_tokens or 0
    grades = _grades(evidence) if evidence else []
    passed = sum(grade.value == 1 for grade in grades)
    return {
        "eval_id": case_number,
        "eval_name": trial.case,
        "configuration": configuration,
        "run_number": trial.repeat + 1,
        "result": {
            "pass_rate": trial.score,
            "passed": passed,
            "failed": len(grades) - passed,
            "total": len(grades),
            "time_seconds": usage.latency,
            "tokens": tokens,
            "tool_calls": trial.use.calls if trial.use else 0,
            "errors": trial.use.failures if trial.use else 0,
        },
        "expectations": [
            {"text": grade.text, "passed": grade.value == 1, "evidence": grade.evidence}
            for grade in grades
        ],
        "notes": trial.flags,
    }


def _grades(evidence: Evidence) -> list[Grade]:
    """Return the grades of the scored metrics. A metric without grades counts as one."""
    grades: list[Grade] = []
    for name, score in evidence.scores.items():
        if score.value is not None:
            grades += score.grades or [Grade(name, score.value, score.evidence)]
    return grades


def _summary(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    with_skill = _measures(runs, _WITH_SKILL)
    without_skill = _measures(runs, _WITHOUT_SKILL)
    delta = {}
    for measure, form in _MEASURES.items():
        after = with_skill[measure]
        before = without_skill[measure]
        if after and before:
            delta[measure] = format(after["mean"] - before["mean"], form)
    return {_WITH_SKILL: with_skill, _WITHOUT_SKILL: without_skill, "delta": delta}


def _measures(
    runs: Sequence[Mapping[str, Any]], configuration: str
) -> dict[str, dict[str, float] | None]:
    results = [run["result"] for run in runs if run["configuration"] == configuration]
    return {measure: _statistics([result[measure] for result in results]) for measure in _MEASURES}


def _statistics(values: Sequence[float | None]) -> dict[str, float] | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    deviation = stdev(known) if len(known) > 1 else 0.0
    return {"mean": fmean(known), "stddev": deviation, "min": min(known), "max": max(known)}
