"""What one finished trial used. It holds counts and hashes, and no prompt or answer."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from skilleval.core.calls import Usage
from skilleval.core.manifest import Manifest, Parameters, capabilities_in
from skilleval.core.records import replace
from skilleval.core.trials import Trial
from skilleval.core.values import digest
from skilleval.experiment.spending.profiles import Sendings, sendings_of
from skilleval.experiment.spending.sizes import ArmKind, ArmSize, CaseSize, Sizes
from skilleval.models.budget import cost_of
from skilleval.models.stack import ModelStack

# A trial with one of these flags leaves the judge nothing to grade.
_NO_ANSWER = {"empty", "step_limit", "context_overflow"}
# More trials of one arm than this would teach little more.
MOST_SAMPLES = 300


class Tokens(Struct, frozen=True):
    """What one model used in one trial."""

    input: int
    output: int
    cached: int = 0
    reasoning: int = 0
    # The provider reported these dollars. None means that known prices are the better guide.
    cost: float | None = None


class Grading(Struct, frozen=True):
    """How the judge graded a trial."""

    # One hash stands for the judge, and one for what it was asked about the answer.
    judge: str
    criteria: str
    items: int
    # Each of its calls was shown so many tokens of the trial's work.
    work: float
    used: Tokens


class Sample(Struct, frozen=True):
    # The arm, the case and the answer are hashes. The last is empty if there was no answer.
    arm: str
    case: str
    answer: str
    seed: int
    kind: ArmKind
    # These are the rough tokens of the arm's prompt, with those of a skill on offer.
    arm_size: int
    calls: int
    sendings: Sendings
    # The sendings came to so many rough tokens.
    sent: float
    used: Tokens
    grading: Grading | None = None
    # These two are a conversation's. The simulated user's tokens are no part of `used`.
    turns: int = 1
    user_used: Tokens | None = None


def model_hash(parameters: Parameters) -> str:
    """Hash the tested model with the settings that change what it writes, and how much."""
    model = (parameters.model, parameters.endpoint, parameters.program)
    controls = (float(parameters.temperature), parameters.max_tokens, parameters.max_steps)
    return digest(model, controls, _options(parameters, "model"))


def judge_hash(parameters: Parameters) -> str:
    return digest(parameters.judge, _options(parameters, "judge"))[:12]


def _options(parameters: Parameters, role: str) -> list[object]:
    options = [each for each in parameters.request_options if each.role == role]
    return [(each.reasoning_effort, each.extra_body) for each in options]


class Sampler:
    """Turns the trials of one run into samples."""

    def __init__(
        self,
        manifest: Manifest,
        sizes: Sizes,
        model: ModelStack,
        judge: ModelStack | None,
        user: ModelStack | None,
    ) -> None:
        assert manifest.parameters is not None
        self._manifest = manifest
        self._sizes = sizes
        self._model = model
        self._judge = judge
        self._user = user
        self._judge_hash = judge_hash(manifest.parameters)
        self._is_program = capabilities_in(manifest.parameters).has_own_workspace

    def samples(self, trials: Iterable[Trial]) -> list[Sample]:
        """Return samples of a run's trials. Seeds are random, so the lowest are a fair draw."""
        by_arm = defaultdict(list)
        for trial in trials:
            # A replay starts in the middle, so it is no guide to a whole trial.
            if trial.usage and trial.case not in self._manifest.replays:
                by_arm[trial.arm].append(trial)
        cases = {case.id: case for case in self._manifest.suite.cases}
        samples = []
        for arm in self._manifest.arms:
            drawn = heapq.nsmallest(MOST_SAMPLES, by_arm[arm.name], key=lambda each: each.seed or 0)
            for trial in drawn:
                if trial.case not in cases:
                    continue
                sizes = (self._sizes.of_arm(arm), self._sizes.of_case(cases[trial.case]))
                if sample := self.sample(trial, *sizes):
                    samples.append(sample)
        return samples

    def sample(self, trial: Trial, arm: ArmSize, case: CaseSize) -> Sample | None:
        """Return a trial's sample, or None if its provider did not count tokens."""
        used = _tokens(trial.usage, self._model, trial.cached)
        if used is None:
            return None
        calls = max(1, len(trial.keys))
        use = trial.use
        steps = calls + use.calls if use and self._is_program else calls
        loads = len(use.loaded) if use and arm.body else 0
        sendings = sendings_of(steps, loads, dict.fromkeys(use.read if use else (), 1))
        return Sample(
            arm=arm.hash,
            case=case.hash,
            answer="" if _NO_ANSWER.intersection(trial.flags) else trial.answer_hash or "",
            seed=trial.seed or 0,
            kind=arm.kind,
            arm_size=arm.prompt + arm.body,
            calls=calls,
            sendings=sendings,
            sent=sendings.tokens(arm, case),
            used=used,
            grading=self._grading(trial, case),
            turns=trial.turns or 1,
            user_used=_tokens(trial.user_usage, self._user or self._model, trial.cached),
        )

    def _grading(self, trial: Trial, case: CaseSize) -> Grading | None:
        used = _tokens(trial.judge_usage, self._judge or self._model, trial.cached)
        if used is None or not case.gradings or trial.error:
            return None
        work = (used.input - case.judge_prompt) / case.gradings
        return Grading(self._judge_hash, case.criteria, case.items, work, used)


def _tokens(usage: Usage | None, model: ModelStack, is_cached: bool) -> Tokens | None:
    if usage is None or not usage.input_tokens or usage.output_tokens is None:
        return None
    tokens = Tokens(
        usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.reasoning_tokens
    )
    prices = model.prices()
    if is_cached:
        # An older cost may come from prices that the user stated then, so it is a last resort.
        return tokens if prices else replace(tokens, cost=usage.cost or None)
    if usage.cost is None:
        return tokens
    if prices and math.isclose(usage.cost, cost_of(tokens.input, tokens.output, prices)):
        # It only repeats the prices, which may be others next time.
        return tokens
    return replace(tokens, cost=usage.cost)


def merged(older: Iterable[Sample], newer: Iterable[Sample], most: int) -> list[Sample]:
    """Join samples, each trial once, and keep the latest `most` for each kind and size of arm."""
    distinct: dict[tuple[str, str, int], Sample] = {}
    for sample in (*older, *newer):
        trial = (sample.arm, sample.case, sample.seed)
        if trial not in distinct or _is_graded_anew(distinct[trial], sample):
            distinct[trial] = sample
    alike = defaultdict(list)
    for sample in distinct.values():
        alike[sample.kind, sample.arm_size.bit_length()].append(sample)
    return [sample for group in alike.values() for sample in group[-most:]]


def _is_graded_anew(old: Sample, new: Sample) -> bool:
    if old.grading is None or new.grading is None:
        return new.grading is not None
    return (old.grading.judge, old.grading.criteria) != (new.grading.judge, new.grading.criteria)
