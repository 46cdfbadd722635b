"""Choose the samples that an estimate learns from."""

from collections.abc import Sequence
from dataclasses import replace

from skilleval.core.manifest import Manifest, capabilities_in
from skilleval.experiment.spending.learned import Source
from skilleval.experiment.spending.past_usage import past_usage
from skilleval.experiment.spending.rehearsal import Rehearsed
from skilleval.experiment.spending.samples import (
    MOST_SAMPLES,
    Sample,
    Sampler,
    merged,
    model_hash,
)
from skilleval.experiment.spending.sizes import Sizes
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder


def sources_for(
    context: RunContext,
    manifest: Manifest,
    sizes: Sizes,
    rehearsed: Sequence[Rehearsed],
    named: RunFolder | None,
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
    if named:
        source = _named_run(context, manifest, sizes, named, cases)
        sources.insert(1 if source.is_elsewhere else 0, source)
    return [source for source in sources if source.samples]


def _cached_samples(
    context: RunContext, manifest: Manifest, sizes: Sizes, rehearsed: Sequence[Rehearsed]
) -> list[Sample]:
    """Return samples of the cached trials. A cache that was imported has no other record."""
    sampler = Sampler(manifest, sizes, context.model, context.judge_stack)
    samples = []
    for each in sorted(rehearsed, key=lambda each: each.job.seed):
        if each.trial is None:
            continue
        case = sizes.of_case(each.job.case)
        sample = sampler.sample(each.trial, sizes.of_arm(each.job.arm), case, is_new=False)
        if sample:
            # The rehearsal left out what the user's own metric asks the judge.
            samples.append(replace(sample, grading=None) if case.has_own_judged_metric else sample)
    return samples


def _named_run(
    context: RunContext, manifest: Manifest, sizes: Sizes, folder: RunFolder, cases: set[str]
) -> Source:
    assert manifest.parameters is not None
    basis = f"from the run {folder.path}"
    earlier = folder.manifest()
    if earlier.parameters is None:
        return Source([], basis)
    is_program = capabilities_in(earlier.parameters).has_own_workspace
    if is_program != context.capabilities.has_own_workspace:
        # An agent program's own prompt and steps dwarf a model's.
        return Source([], basis)
    sampler = Sampler(earlier, sizes.for_suite(earlier.suite), context.model, context.judge_stack)
    samples = sampler.samples(folder.trials(), just_run=False)
    if model_hash(earlier.parameters) != model_hash(manifest.parameters):
        unpriced = [replace(each, used=replace(each.used, cost=None, cached=0)) for each in samples]
        return Source(unpriced, f"{basis}, which had another model or other settings", True)
    if not any(sample.case in cases for sample in samples):
        return Source(samples, f"{basis}, which had other cases", is_elsewhere=True)
    return Source(samples, basis)
