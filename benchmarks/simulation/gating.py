"""Simulate `gate`, with all of its rules and stages."""

from functools import cache

import numpy as np

from simulation.experiment import SimulatedExperiment, study
from simulation.noise import NOISES
from skilleval.commands.gate.decision import GateRules
from skilleval.commands.gate.design import design_gate
from skilleval.commands.gate.options import GateOptions
from skilleval.commands.gate.run import run_gate
from skilleval.core.records import replace


@cache
def _design(cases, margin):
    context, subject = study(cases, margin=margin)
    first, *others = subject.skill.sections
    old = replace(subject.skill, sections=(replace(first, text="The old text."), *others))
    return design_gate(context, subject, old, GateOptions(against="old"))


def _with_broken_cases(chances, drop):
    """Take the whole drop from the best case, and what it cannot bear from the next best."""
    left = drop * len(chances)
    broken = chances.copy()
    for case in np.argsort(-chances):
        taken = min(left, chances[case])
        broken[case] -= taken
        left -= taken
    return broken


def gate(random, cases, noise_name, drop=0.0, shape="diffuse", margin=0.05):
    """Gate an edit that lowers the expected score on these very cases by `drop`."""
    noise = NOISES[noise_name]
    old = noise.chances(random, cases)
    share_lost = min(1.0, drop / old.mean())
    new = {
        "diffuse": old * (1 - share_lost),
        "crashes": old,
        "broken case": _with_broken_cases(old, drop),
    }[shape]

    def draw(job):
        case = int(job.case.id)
        if job.arm.name == "previous":
            return noise.trial(random, job, old[case])
        has_crashed = shape == "crashes" and random.random() < share_lost
        return noise.trial(random, job, 0 if has_crashed else new[case])

    experiment = SimulatedExperiment(*study(cases, margin=margin), draw)
    status = run_gate(experiment, _design(cases, margin), GateRules("old")).gate.status
    return {"pass": status == "pass", "fail": status == "fail", "trials": experiment.trials}
