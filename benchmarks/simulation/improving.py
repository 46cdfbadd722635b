"""Simulate `trigger --improve` on a skill that has five neighbours."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from simulation.experiment import SimulatedExperiment, study
from skilleval.commands.trigger.proposer import PROPOSALS
from skilleval.commands.trigger.queries import split_queries
from skilleval.commands.trigger.routing import routed
from skilleval.commands.trigger.search import Search, run_search
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.trials import ToolUse, Trial

_NEIGHBOURS = 5
_QUERIES_OF_EACH = 3
# The original loads the skill on these shares of each kind of query, but for the noise.
_LOADED = {"wanted": 0.3, "unwanted": 0.3, "neighbours": 0.1}
# This is the chance that one trial goes the other way than its query usually does.
_NOISE = {"steady": 0.01, "noisy": 0.15}


@dataclass
class World:
    """A description is a list that says of each query whether it usually loads the skill."""

    random: np.random.Generator
    kinds: np.ndarray
    is_training: np.ndarray

    def __post_init__(self):
        self.right = self.kinds == "wanted"
        self.original = self.any_wording()

    def some(self, share):
        return self.random.random(len(self.kinds)) < share

    def any_wording(self):
        return self.some([_LOADED[kind] for kind in self.kinds])


def idle(world):
    """It changes nothing."""
    return world.original


def as_good(world):
    """It is right as often as the original on average, but on other queries."""
    return world.any_wording()


def memorising(world):
    """It is right on every query that the proposer saw, and as good as the original elsewhere."""
    return np.where(world.is_training, world.right, world.any_wording())


def broad(world):
    """It is right on what the proposer saw, and loads the skill on half of the others as well."""
    return np.where(world.is_training, world.right, world.original | world.some(0.5))


def stealing(world):
    """It mends all of the skill's own queries, and takes half of the neighbours' unseen ones."""
    stolen = (world.kinds == "neighbours") & ~world.is_training & world.some(0.5)
    own_mended = np.where(world.kinds == "neighbours", world.original, world.right)
    return own_mended | stolen


def helping(world):
    """It mends nine mistakes in ten."""
    return np.where(world.some(0.9), world.right, world.original)


def half_helping(world):
    """It mends half of the mistakes."""
    return np.where(world.some(0.5), world.right, world.original)


WORDINGS = {
    each.__name__: each
    for each in (idle, as_good, memorising, broad, stealing, helping, half_helping)
}


class QuickExperiment(SimulatedExperiment):
    """The search reads only the trials of its stages, so their reports are not made."""

    def stage(self, name, manifest, scheduler=None, analyser=None):
        return super().stage(name, manifest, scheduler, _no_report if name else analyser)


def _no_report(manifest, trials, run):
    return None


@cache
def _search(queries):
    """Three in ten of the skill's own queries should leave it alone."""
    context, subject = study(queries, has_strata=False)
    cases = [replace(case, should_trigger=int(case.id) % 10 < 7) for case in subject.suite.cases]
    subject = routed(replace(subject, suite=replace(subject.suite, cases=tuple(cases))))
    names = [f"neighbour-{n}" for n in range(_NEIGHBOURS)]
    theirs = {
        name: [Case(str(n), f"{name} {n}") for n in range(_QUERIES_OF_EACH)] for name in names
    }
    neighbours = [replace(subject.skill, name=name) for name in names]
    split = split_queries(subject.skill, subject.suite.cases, theirs)
    return Search(context, subject, neighbours, split)


def improve(random, queries, wording, noise):
    search = _search(queries)
    skill = search.subject.skill
    kinds = search.queries.kinds
    places = {case_id: place for place, case_id in enumerate(kinds)}
    training = {case.id for case in search.queries.training}
    is_training = np.array([case_id in training for case_id in kinds])
    world = World(random, np.array(list(kinds.values())), is_training)
    proposals = {f"Wording {n}.": WORDINGS[wording](world) for n in range(PROPOSALS)}
    loads = {skill.description: world.original, **proposals}

    def draw(job):
        (offered,) = (each for each in job.arm.skills if each.name == skill.name)
        place = places[job.case.id]
        is_loaded = loads[offered.description][place] != (random.random() < _NOISE[noise])
        score = float(is_loaded == world.right[place])
        use = ToolUse(0, 0, 0, 0, False, (skill.name,) if is_loaded else (), ())
        return Trial(job.case.id, job.arm.name, job.repeat, score, {"routed": score}, use=use)

    experiment = QuickExperiment(search.context, search.subject, draw)
    found = run_search(experiment, search, lambda mistakes: list(proposals))
    return {
        "gain": found.outcome == "gain",
        "ahead": found.outcome == "ahead on these queries",
        "trials": experiment.trials,
    }
