"""A run as the benchmark.json of Anthropic's skill-creator."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from statistics import fmean, stdev
from typing import Any

from skilleval.analysis.report import Report
from skilleval.core.calls import Usage
from skilleval.core.errors import InputError
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Evidence, Grade, Trial
from skilleval.render.figures import span

_MEASURES = {"pass_rate": "+.2f", "time_seconds": "+.1f", "tokens": "+.0f"}


def benchmark(
    report: Report,
    manifest: Manifest,
    trials: Sequence[Trial],
    read: Callable[[Trial], Evidence | None],
) -> str:
    if not (report.headline and report.pairs) or report.pairs[0][0] != "skill":
        raise InputError("benchmark.json needs a complete run of `compare` or `gate`.")
    names = dict(zip(report.pairs[0], ("with_skill", "without_skill"), strict=True))
    ids = [case.id for case in manifest.suite.cases]
    # Its viewer wants numbers for ids.
    numeric = all(name.isdecimal() and str(int(name)) == name for name in ids)
    numbers = {name: int(name) if numeric else n for n, name in enumerate(ids, 1)}
    # It has no place for an unscored trial, and 0 would be untrue.
    kept = [trial for trial in trials if trial.arm in names and trial.score is not None]
    runs = [
        {
            "eval_id": numbers[t.case],
            "eval_name": t.case,
            "configuration": names[t.arm],
            **_run(t, read(t)),
        }
        for t in sorted(kept, key=lambda t: (numbers[t.case], names[t.arm], t.repeat))
    ]
    summary: dict[str, Any] = {
        name: {
            key: _spread([r["result"][key] for r in runs if r["configuration"] == name])
            for key in _MEASURES
        }
        for name in names.values()
    }
    ours, theirs = summary.values()
    summary["delta"] = {
        key: format(ours[key]["mean"] - theirs[key]["mean"], form)
        for key, form in _MEASURES.items()
        if ours[key] and theirs[key]
    }
    row, parameters = report.headline[0], manifest.parameters
    metadata = {
        "skill_name": (report.skill or report.suite).name,
        "skill_path": manifest.skill.path if manifest.skill else None,
        "executor_model": parameters.model if parameters else None,
        "analyzer_model": parameters.judge if parameters else None,
        "timestamp": datetime.fromtimestamp(manifest.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "evals_run": list(numbers.values()),
        "runs_per_configuration": report.repeats,
    }
    verdict = f"Against {row.baseline}, skilleval's verdict is {row.verdict} ({span(row)} points)."
    whole = {
        "metadata": metadata,
        "runs": runs,
        "run_summary": summary,
        "notes": [verdict, *report.warnings],
    }
    return json.dumps(whole, indent=2) + "\n"


def _run(trial: Trial, evidence: Evidence | None) -> dict[str, Any]:
    scores, usage = evidence.scores.items() if evidence else (), trial.usage or Usage()
    grades = [
        g
        for name, s in scores
        for g in s.grades or [Grade(name, s.value or 0, s.evidence)]
        if s.value is not None
    ]
    passed = sum(grade.value == 1 for grade in grades)
    result = {
        "pass_rate": trial.score,
        "passed": passed,
        "failed": len(grades) - passed,
        "total": len(grades),
        "time_seconds": usage.latency,
        "tokens": usage.input_tokens and usage.input_tokens + (usage.output_tokens or 0),
        "tool_calls": trial.use.calls if trial.use else 0,
        "errors": trial.use.failures if trial.use else 0,
    }
    expectations = [
        {"text": g.text, "passed": g.value == 1, "evidence": g.evidence} for g in grades
    ]
    return {
        "run_number": trial.repeat + 1,
        "result": result,
        "expectations": expectations,
        "notes": trial.flags,
    }


def _spread(values: list[float | None]) -> dict[str, float] | None:
    if not (known := [value for value in values if value is not None]):
        return None
    deviation = stdev(known) if len(known) > 1 else 0.0
    return {"mean": fmean(known), "stddev": deviation, "min": min(known), "max": max(known)}
