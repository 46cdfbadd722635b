"""Work out from samples how a trial will go, even in an arm or on a case that never ran."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, pvariance

from msgspec import Struct

from skilleval.core.records import replace
from skilleval.experiment.spending.assumed import LEVELS, Assumptions, assumed_turns
from skilleval.experiment.spending.profiles import Expectation, Profile, Sendings
from skilleval.experiment.spending.samples import Sample
from skilleval.experiment.spending.sizes import ArmSize, CaseSize

# The cost may be off by these factors, apart from luck. The samples are of the same arm, of a like
# one such as the skill before an edit, of an unlike one, or of another suite or model.
SAME_ARM = 1.1
_LIKE_ARM = 1.35
_UNLIKE_ARM = 2.0
ELSEWHERE = 3.0
# With fewer samples than this, an arm is better foreseen together with those like it.
_ENOUGH = 8
# Arms are pooled if their sizes differ by less than the first factor, and alike within the second.
_POOLED_WITHIN = 1.3
_ALIKE_WITHIN = 2.5
# This is added to both sizes, so that a few words more do not set two tiny arms apart.
_SIZE_OFFSET = 20
# No tokenizer counts more for a rough token. What is beyond it is text that the provider adds.
_LARGEST_SCALE = 1.5
# Few samples may agree by luck, so they are taken to vary by at least this share of their mean.
_VARIATION_OF_FEW = 0.5
# An output token costs about as much as so many input tokens.
OUTPUT_WEIGHT = 5


class Source(Struct, frozen=True):
    """Samples from one place."""

    samples: Sequence[Sample]
    basis: str
    # They are of another suite or another model.
    is_elsewhere: bool = False


class _Pool:
    """The samples that stand for one arm."""

    def __init__(self, samples: Sequence[Sample], spread: float) -> None:
        self.samples = samples
        self.spread = spread
        self.by_case = defaultdict(list)
        for sample in samples:
            self.by_case[sample.case].append(sample)
        counted = sum(sample.used.input for sample in samples)
        self.scale = min(_LARGEST_SCALE, counted / max(1, sum(each.sent for each in samples)))
        self.turns = fmean(sample.turns for sample in samples)
        self.variation = _variation([samples])
        self.variation_of_repeats = _variation(list(self.by_case.values()))
        # The profile of each case that has samples. That of all the samples is under None.
        self.profiles: dict[str | None, Profile] = {}


class Learned:
    def __init__(self, source: Source, assumptions: Assumptions, trials: int) -> None:
        """Get ready to foresee so many `trials`. The more they are, the less luck matters."""
        self._source = source
        self._assumptions = assumptions
        self._trials = max(1, trials)
        self._pools: dict[str, _Pool | None] = {}
        self._whole = _Pool(source.samples, ELSEWHERE if source.is_elsewhere else _UNLIKE_ARM)
        self._times_given = Counter((sample.case, sample.answer) for sample in source.samples)
        self._arms_giving = defaultdict(set)
        for sample in source.samples:
            self._arms_giving[sample.case, sample.answer].add(sample.arm)

    def expect(self, arm: ArmSize, case: CaseSize) -> Expectation:
        if arm.hash not in self._pools:
            self._pools[arm.hash] = self._pool_for(arm)
        pool = self._pools[arm.hash]
        if pool is None:
            return self._with_assumed_steps(arm, case)
        profile = self._profile_in(pool, case)
        low, usual, high = (_fitted_to_turns(profile, pool, case, level) for level in LEVELS)
        return Expectation((low, usual, high), self._source.basis, self._spread(pool, case))

    def _pool_for(self, arm: ArmSize) -> _Pool | None:
        """Return the samples of this arm, or else of the arms of its kind nearest in size."""
        same_kind = [sample for sample in self._source.samples if sample.kind == arm.kind]
        if not same_kind:
            return None
        samples = [sample for sample in same_kind if sample.arm == arm.hash]
        spread = SAME_ARM
        if len(samples) < _ENOUGH:
            size = arm.prompt + arm.body
            nearest = min((each.arm_size for each in same_kind), key=lambda n: _ratio(n, size))
            samples = [s for s in same_kind if _ratio(s.arm_size, nearest) < _POOLED_WITHIN]
            spread = _LIKE_ARM if _ratio(nearest, size) < _ALIKE_WITHIN else _UNLIKE_ARM
        return _Pool(samples, ELSEWHERE if self._source.is_elsewhere else spread)

    def _with_assumed_steps(self, arm: ArmSize, case: CaseSize) -> Expectation:
        """Take the length of answers from other kinds of arm, which say nothing of the steps."""
        learned = _fitted_to_turns(self._profile_in(self._whole, case), self._whole, case, level=1)
        spread = self._spread(self._whole, case)
        assumed = self._assumptions.expect(arm, case).profiles
        low, usual, high = (
            replace(
                profile,
                other_input=max(profile.other_input, factor * learned.other_input),
                output=factor * learned.output,
                reasoning=factor * learned.reasoning,
                work=factor * learned.work,
            )
            for profile, factor in zip(assumed, (1 / spread, 1, spread), strict=True)
        )
        return Expectation((low, usual, high), self._source.basis, SAME_ARM)

    def _spread(self, pool: _Pool, case: CaseSize) -> float:
        """Widen the pool's factor by two standard errors, of the samples and of the new trials."""
        # Repeats say nothing more about a case that never ran.
        seen = len(pool.by_case)
        variation = pool.variation
        if len(pool.by_case.get(case.hash, ())) > 1:
            # This case has a mean of its own, so it does not matter how much the cases differ.
            seen = len(pool.samples)
            variation = pool.variation_of_repeats
        if seen < _ENOUGH:
            variation = max(variation, _VARIATION_OF_FEW)
        error = variation * math.sqrt(1 / seen + 1 / self._trials)
        return math.exp(math.hypot(math.log(pool.spread), 2 * error))

    def _profile_in(self, pool: _Pool, case: CaseSize) -> Profile:
        key = case.hash if case.hash in pool.by_case else None
        if key not in pool.profiles:
            samples = pool.by_case[key] if key else pool.samples
            pool.profiles[key] = self._mean_profile(samples, pool.scale)
        return pool.profiles[key]

    def _mean_profile(self, samples: Sequence[Sample], scale: float) -> Profile:
        used = [sample.used for sample in samples]
        # The share of answers that were given only once is the chance that the next is new.
        answers = [(sample.case, sample.answer) for sample in samples if sample.answer]
        given_once = sum(self._times_given[answer] == 1 for answer in answers)
        given_by_one_arm = sum(len(self._arms_giving[answer]) == 1 for answer in answers)
        return Profile(
            calls=fmean(sample.calls for sample in samples),
            sendings=_mean_sendings([sample.sendings for sample in samples]),
            scale=scale,
            other_input=fmean(sample.used.input - scale * sample.sent for sample in samples),
            cached_share=sum(each.cached for each in used) / max(1, sum(u.input for u in used)),
            output=fmean(each.output for each in used),
            reasoning=fmean(each.reasoning for each in used),
            work=fmean(_work_of(sample) for sample in samples),
            new_at_first=given_by_one_arm / len(samples),
            new_later=given_once / len(samples),
        )


def _fitted_to_turns(profile: Profile, pool: _Pool, case: CaseSize, level: int) -> Profile:
    """Allow for a case that never ran taking more turns, or fewer, than those that did."""
    if case.hash in pool.by_case:
        return profile
    return profile.over_turns(assumed_turns(case, level) / pool.turns)


def _variation(groups: Sequence[Sequence[Sample]]) -> float:
    """Return the standard deviation of the cost within the groups, as a share of its mean."""
    costs = [[each.used.input + OUTPUT_WEIGHT * each.used.output for each in g] for g in groups]
    number = sum(len(group) for group in costs)
    mean = sum(sum(group) for group in costs) / number
    squares = sum(len(group) * pvariance(group) for group in costs)
    return math.sqrt(squares / max(1, number - len(groups))) / max(1, mean)


def _ratio(one: int, other: int) -> float:
    """Return how many times the larger of two arms is the size of the smaller."""
    return (max(one, other) + _SIZE_OFFSET) / max(1, min(one, other) + _SIZE_OFFSET)


def _work_of(sample: Sample) -> float:
    if sample.grading:
        return sample.grading.work
    return sample.used.output - sample.used.reasoning


def _mean_sendings(sendings: Sequence[Sendings]) -> Sendings:
    files: dict[str, float] = defaultdict(float)
    for each in sendings:
        for name, times in each.files.items():
            files[name] += times / len(sendings)
    steps = fmean(each.steps for each in sendings)
    return Sendings(steps, fmean(each.body for each in sendings), files)
