"""Have the judge grade an answer anew, though the cache holds a grade for the same text.

A test that counts every trial as evidence needs that. If a model repeats its answer, one lucky
grade would otherwise count once for each repeat.
"""

from dataclasses import dataclass

from skilleval.core.calls import Reply, Request
from skilleval.core.errors import NotCached
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.scoring.context import Services


@dataclass(eq=False)
class _Reseeded:
    judge: Model
    seed: int

    async def complete(self, request: Request) -> Reply:
        try:
            return await self.judge.complete(replace(request, seed=self.seed))
        except NotCached:
            # With --offline, the first grade may be all that there is.
            return await self.judge.complete(request)


class Regrading:
    """Offers the same services, with a judge that is asked under the trial's own seed."""

    def __init__(self, services: Services, seed: int) -> None:
        self.tool_runner = services.tool_runner
        self._services = services
        self._seed = seed

    def judge(self) -> Model:
        return _Reseeded(self._services.judge(), self._seed)
