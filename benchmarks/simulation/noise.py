"""The kinds of noise in scores, fitted to published per-case results."""

from dataclasses import dataclass

import numpy as np

from skilleval.core.trials import Trial


@dataclass(frozen=True)
class Noise:
    """Each case has a chance of its own, and a trial's score is the share of its checks passed."""

    mean: float
    # The cases' chances follow a beta distribution, which this makes narrower.
    concentration: float
    checks: int = 1

    def chances(self, random, cases):
        spread = self.concentration
        return random.beta(spread * self.mean, spread * (1 - self.mean), cases)

    def trial(self, random, job, chance):
        passed = (random.random(self.checks) < chance).astype(float).tolist()
        score = sum(passed) / self.checks
        assertions = {str(n): value for n, value in enumerate(passed)} if self.checks > 1 else {}
        metric = "assertions" if assertions else "right"
        return Trial(
            job.case.id, job.arm.name, job.repeat, score, {metric: score}, assertions=assertions
        )


NOISES = {
    # Every trial succeeds with a chance of 99%.
    "reliable": Noise(0.99, 1e6),
    # This has the mean and spread of samber/cc-skills-golang. That is one run, so the noise between
    # repeats is assumed.
    "rubric": Noise(0.978, 1.5, checks=5),
    # This follows the reruns of dotnet/skills, whose scores are means of a few trials.
    "judge": Noise(0.8, 4, checks=3),
    # This has the mean and the noise between repeats of tau-bench's airline tasks.
    "binary": Noise(0.42, 1.5),
    # These two are the pass/fail suites of the tables by size.
    "half": Noise(0.5, 3),
    "mostly": Noise(0.8, 3),
    "ceiling": Noise(0.9, 3),
}


def shifted(random, chances, mean, effect):
    """Return chances that lie `effect` higher on average, by another amount in each case."""
    if effect > 0:
        expected = chances + effect * (1 - chances) / (1 - mean)
    else:
        expected = chances + effect * chances / mean
    return expected + np.minimum(expected, 1 - expected) * random.uniform(-0.5, 0.5, len(chances))
