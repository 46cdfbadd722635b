"""Simulate `ablate --trim` on a skill of 8 sections."""

from functools import cache
from pathlib import Path

import numpy as np

from simulation.experiment import SimulatedExperiment, mark, scratch, study
from simulation.noise import NOISES
from skilleval.commands.ablate.design import design_ablation
from skilleval.commands.ablate.parts import parts_of
from skilleval.commands.ablate.run import run_ablation
from skilleval.core.records import replace

_SECTIONS = 8
_MARGIN = 0.05


@cache
def _design(cases, max_trials):
    context, subject = study(cases, _SECTIONS, has_strata=False)
    parts = parts_of(subject.skill)
    return design_ablation(context, subject, parts, trims=True, max_trials=max_trials)


def _rules(random, cases, kind):
    """Draw a skill's rules. Each is the sections that state it, and each case's loss without it."""
    sections = random.permutation(_SECTIONS).tolist()

    def on_a_third(loss):
        return loss * (random.permutation(cases) < cases // 3)

    rules = [({sections.pop()}, on_a_third(0.6)) for _ in range(2)]
    if kind == "plain":
        rules.append(({sections.pop()}, on_a_third(0.6)))
    elif kind == "twins":
        rules.append(({sections.pop(), sections.pop()}, on_a_third(0.6)))
    elif kind == "one small loss":
        rules.append(({sections.pop()}, np.full(cases, _MARGIN / 0.97)))
    elif kind == "many small losses":
        rules += [({section}, np.full(cases, 0.015)) for section in sections]
    return rules


def trim(random, cases, noise_name, kind, max_trials=None):
    noise = NOISES[noise_name]
    whole = noise.chances(random, cases)
    rules = _rules(random, cases, kind)

    def chances_with(sections):
        chances = whole.copy()
        for stating, losses in rules:
            if not stating & sections:
                chances *= 1 - losses
        return chances

    @cache
    def chances_under(prompt):
        return chances_with({n for n in range(_SECTIONS) if mark(n) in prompt})

    def draw(job):
        return noise.trial(random, job, chances_under(job.arm.prompt)[int(job.case.id)])

    plan = _design(cases, max_trials)
    question = replace(plan.manifest.question, seed=int(random.integers(1 << 30)))
    plan = replace(plan, manifest=replace(plan.manifest, question=question))
    experiment = SimulatedExperiment(*study(cases, _SECTIONS, has_strata=False), draw)
    report = run_ablation(experiment, plan, Path(scratch().name, "trimmed.yaml"))

    everything = set(range(_SECTIONS))
    removed = {int(name[1:]) for name in report.trim.removed} if report.trim.holds else set()
    idle = everything - {section for stating, _ in rules for section in stating}
    twins = next((stating for stating, _ in rules if len(stating) == 2), set())
    loss = (whole - chances_with(everything - removed)).mean()
    return {
        "idle removed": len(removed & idle) / max(1, len(idle)),
        "one twin removed": len(removed & twins) == 1,
        "harmful": loss >= _MARGIN - 1e-9,
        "trials": experiment.trials,
    }
