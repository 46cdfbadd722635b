"""Simulate `compare`."""

from functools import cache

import numpy as np

from simulation.experiment import SimulatedExperiment, study
from simulation.noise import NOISES, shifted
from skilleval.commands.compare.command import against_baselines, early_stopping
from skilleval.core.trials import Trial


@cache
def _design(cases, arms):
    context, subject = study(cases, has_strata=False)
    return against_baselines(context, subject, arms)


def _compared(cases, draw, stops_early, arms=("bare", "generic", "skill")):
    context, subject = study(cases, has_strata=False)
    experiment = SimulatedExperiment(context, subject, draw)
    scheduler = early_stopping(context, subject) if stops_early else None
    return experiment.run(_design(cases, arms), scheduler)


def _findings(run, effect):
    rows = run.report.headline
    return {
        "false": any(row.verdict in ("better", "worse") for row in rows),
        "false here": any(row.these_cases in ("better", "worse") for row in rows),
        "better": rows[0].verdict == "better",
        "better here": rows[0].firmest == "better",
        "beats both": all(row.firmest == "better" for row in rows),
        "equivalent": rows[0].verdict == "equivalent",
        "covers": rows[0].ci[0] <= effect <= rows[0].ci[1],
        "trials": len(run.trials),
    }


def comparison(random, cases, noise_name, effect, stops_early=False):
    """Compare a skill that adds `effect` with two baselines that are alike."""
    noise = NOISES[noise_name]
    bare = noise.chances(random, cases)
    skill = shifted(random, bare, noise.mean, effect) if effect else bare

    def draw(job):
        chances = skill if job.arm.name == "skill" else bare
        return noise.trial(random, job, chances[int(job.case.id)])

    run = _compared(cases, draw, stops_early)
    delta = run.report.headline[0].delta
    spread = run.report.arms["bare"].spread
    return _findings(run, effect) | {
        "higher": delta > 0,
        "twice": spread is not None and delta > 2 * spread.half_range + 1e-9,
    }


def clear_gain(random, cases, mode):
    """Compare a skill that scores as a rubric does with baselines that pass 58% of its checks."""
    noise = NOISES["rubric"]
    skill = noise.chances(random, cases)
    bare = random.beta(0.58 * 4, 0.42 * 4, cases)

    def draw(job):
        chances = skill if job.arm.name == "skill" else bare
        return noise.trial(random, job, chances[int(job.case.id)])

    return _findings(_compared(cases, draw, "stop-early" in mode), noise.mean - 0.58)


def skewed(random, cases, loss, share):
    """Compare a skill with which a `share` of cases lose much, and the rest gain as much in all."""
    gain = loss * share / (1 - share)
    changes = np.where(random.random(cases) < share, -loss, gain)
    return _findings(_compared(cases, _exactly(loss, changes), False, ("bare", "skill")), 0)


def rare_breaks(random, cases, share):
    """Compare a skill that changes nothing, except that it breaks a `share` of cases."""
    changes = -(random.random(cases) < share).astype(float)
    return _findings(_compared(cases, _exactly(1, changes), False, ("bare", "skill")), -share)


def _exactly(bare, changes):
    def draw(job):
        score = float(bare + changes[int(job.case.id)] * (job.arm.name == "skill"))
        return Trial(job.case.id, job.arm.name, job.repeat, score, {"right": score})

    return draw
