"""Run a command's own design, schedulers and analysis, on trials that are drawn at random."""

import json
import tempfile
from functools import cache
from pathlib import Path

from skilleval.analysis.analyse import analyse
from skilleval.core.manifest import Outcome
from skilleval.core.protocols import Batch
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.experiment.costs import NO_MODEL
from skilleval.experiment.design import with_repeats
from skilleval.experiment.entry import open_context
from skilleval.experiment.schedulers import FixedGrid
from skilleval.experiment.stages import Stage
from skilleval.experiment.subject import load_subject
from skilleval.runs.folder import RunFolder
from skilleval.runs.trial import jobs_of

_STRATA = ["typical", "edge"] * 3 + ["typical", "adversarial", "typical", "irrelevant"]


@cache
def scratch():
    """Return a folder that lasts as long as this process."""
    return tempfile.TemporaryDirectory()


def mark(section):
    """Return the words by which a simulated model knows that it was given a section."""
    return f"<rule {section}>"


@cache
def study(cases, sections=2, margin=0.05, has_strata=True):
    """Return the context and the subject of a skill and a suite of this size.

    The cases' ids are their numbers. With strata, one case in ten is also critical.
    """
    folder = Path(tempfile.mkdtemp(dir=scratch().name))
    texts = {f"s{n}": f"{mark(n)} {'Words. ' * (20 - n)}" for n in range(sections)}
    skill = {"name": "simulated", "description": "A simulated skill.", "sections": texts}
    rows = [{"id": f"{n:03}", "input": f"Case {n}.", "expected": "yes"} for n in range(cases)]
    if has_strata:
        for n, row in enumerate(rows):
            row.update(stratum=_STRATA[n % 10], critical=n % 10 == 0)
    suite = {"name": "simulated", "metrics": {"right": {"type": "exact"}}, "cases": rows}
    (folder / "skill.yaml").write_text(json.dumps(skill))
    (folder / "suite.yaml").write_text(json.dumps(suite))
    settings = Settings(model=NO_MODEL, margin=margin, cache_dir=folder / "cache")
    subject = load_subject(folder / "skill.yaml", folder / "suite.yaml", settings)
    return open_context(settings), subject


class SimulatedExperiment:
    """Stands in for an Experiment. `draw` turns a job into a trial."""

    def __init__(self, context, subject, draw):
        self.context = context
        self.subject = subject
        self._draw = draw
        self._own = None
        self._cache = {}

    @property
    def trials(self):
        """Count the trials that would have been paid for."""
        return len(self._cache)

    def _trial(self, job):
        key = (job.arm.name, job.arm.prompt, job.case.id, job.seed)
        if key not in self._cache:
            self._cache[key] = self._draw(job)
        return self._cache[key]

    def run(self, manifest, scheduler=None, analyser=analyse):
        self._own = self.stage("", manifest, scheduler, analyser)
        return self._own

    def stage(self, name, manifest, scheduler=None, analyser=analyse):
        scheduler = scheduler or FixedGrid()
        trials = []
        while isinstance(step := scheduler.next_batch(manifest, trials), Batch):
            trials += map(self._trial, jobs_of(manifest, step))
            manifest = with_repeats(manifest, max(manifest.parameters.repeats, step.repeats.stop))
        manifest = replace(step.manifest, outcome=Outcome())
        # Simulated trials have no transcripts, so nothing is read from this folder.
        folder = RunFolder(Path(scratch().name))
        return Stage(manifest, analyser(manifest, trials, None), trials, folder)

    def report(self):
        return self._own.report
