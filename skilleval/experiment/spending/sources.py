"""Choose the samples that an estimate learns from."""

from collections.abc import Sequence

from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.experiment.spending.learned import Source
from skilleval.experiment.spending.past_usage import past_usage
from skilleval.experiment.spending.rehearsal import Rehearsed
from skilleval.experiment.spending.samples import MOST_SAMPLES, Sample, Sampler, merged
from skilleval.experiment.spending.sizes import Sizes
from skilleval.runs.context import RunContext


def sources_for(
    context: RunContext, manifest: Manifest, sizes: Sizes, rehearsed: Sequence[Rehearsed]
) -> list[Source]:
    """Return the sources that have samples, with the best guide first."""
    past = past_usage(context, manifest, sizes)
    cached = _cached_samples(context, manifest, sizes, rehearsed)
    own = merged(past.on_this_suite(), cached, MOST_SAMPLES)
    cases = {sizes.of_case(case).hash for case in manifest.suite.cases}
    # Two suites may share a name, and a suite may have been written anew.
    is_same_suite = any(sample.case in cases for sample in own)
    sources = [
        Source(own if is_same_suite else [], "from earlier runs of this suite and model"),
        Source(past.on_any_suite(), "from this model's runs on other cases", is_elsewhere=True),
    ]
    return [source for source in sources if source.samples]


def _cached_samples(
    context: RunContext, manifest: Manifest, sizes: Sizes, rehearsed: Sequence[Rehearsed]
) -> list[Sample]:
    """Return samples of the cached trials. A cache that was imported has no other record."""
    sampler = Sampler(manifest, sizes, context.model, context.judge_stack, context.user_stack)
    samples = []
    for each in sorted(rehearsed, key=lambda each: each.job.seed):
        if each.trial is None:
            continue
        case = sizes.of_case(each.job.case)
        sample = sampler.sample(each.trial, sizes.of_arm(each.job.arm), case)
        if sample:
            # The rehearsal left out what the user's own metric asks the judge.
            samples.append(replace(sample, grading=None) if case.has_own_judged_metric else sample)
    return samples
