"""What the cache remembers of the tokens that finished trials used."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from skilleval.cache.store import CacheFailed, Store
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Trial
from skilleval.core.values import digest
from skilleval.experiment.spending.samples import (
    MOST_SAMPLES,
    Sample,
    Sampler,
    merged,
    model_hash,
)
from skilleval.experiment.spending.sizes import Sizes
from skilleval.runs.context import RunContext
from skilleval.scoring.scorer import Scorer

USAGE_FORMAT = 1
# Another suite is only a rough guide, so fewer samples will do.
_MOST_SAMPLES_OF_A_MODEL = 100


class _Entry(Struct, frozen=True):
    format: int
    samples: list[Sample]


class PastUsage:
    """Holds samples of one model: on this suite, and on all suites of the same sort."""

    def __init__(self, store: Store, manifest: Manifest, is_judged: bool) -> None:
        assert manifest.parameters is not None
        self._store = store
        suite = manifest.suite
        model = model_hash(manifest.parameters)
        environment = suite.environment.name if suite.environment else None
        # One-word answers say nothing of essays, nor one step of many.
        sort: tuple[object, ...] = (is_judged, suite.workspace, environment)
        if suite.has_mocks:
            sort += ("mocks",)
        if suite.mcp_servers:
            sort += tuple(server.name for server in suite.mcp_servers)
        self._suite_key = "usage:" + digest(model, sort, suite.name)
        self._model_key = "usage:" + digest(model, sort)

    def on_this_suite(self) -> list[Sample]:
        return self._read(self._suite_key)

    def on_any_suite(self) -> list[Sample]:
        return self._read(self._model_key)

    def record(self, samples: Sequence[Sample]) -> None:
        self._add(self._suite_key, samples, MOST_SAMPLES)
        self._add(self._model_key, samples, _MOST_SAMPLES_OF_A_MODEL)

    def _read(self, key: str) -> list[Sample]:
        entry = self._store.get(key, _Entry)
        return entry.samples if entry and entry.format == USAGE_FORMAT else []

    def _add(self, key: str, samples: Sequence[Sample], most: int) -> None:
        known = self._read(key)
        # In the order of their seeds, the samples that fit are from every arm of the run.
        joined = merged(known, sorted(samples, key=lambda sample: -sample.seed), most)
        if joined != known:
            self._store.set(key, _Entry(USAGE_FORMAT, joined))


def past_usage(context: RunContext, manifest: Manifest, sizes: Sizes) -> PastUsage:
    is_judged = any(sizes.of_case(case).gradings for case in manifest.suite.cases)
    return PastUsage(context.store, manifest, is_judged)


def record_usage(
    context: RunContext, manifest: Manifest, scorer: Scorer, trials: Sequence[Trial]
) -> None:
    """Remember what a run's trials used, for later estimates."""
    servers = context.tool_runner.servers
    sizes = Sizes(manifest.suite, scorer, context.capabilities.has_own_workspace, servers)
    sampler = Sampler(manifest, sizes, context.model, context.judge_stack, context.user_stack)
    # A run that a full disk stopped must still get to say so.
    with suppress(CacheFailed):
        past_usage(context, manifest, sizes).record(sampler.samples(trials))
