"""Score known answers with the suite's own scorer, through the cache and the budget."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from skilleval.commands.check.result import KnownAnswer
from skilleval.commands.check.wording import forbids, is_about_its_case
from skilleval.core.attachments import Attachment
from skilleval.core.call_checks import bounds
from skilleval.core.calls import Message, Reply, Request, Usage
from skilleval.core.errors import InputError, NoMoreCalls, NotCached, RunStopped
from skilleval.core.inputs import Case, MetricSpec
from skilleval.core.records import replace
from skilleval.core.trials import Grade, Score, Step, Transcript, Turn
from skilleval.inputs.call_assertions import CALL_CHECK
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async, run_together
from skilleval.scoring.actions import needs_action
from skilleval.scoring.context import Services
from skilleval.scoring.scorer import Scorer

# A rubric's criterion is met from level 3 of 4, as in `review`.
_CRITERION_MET = 0.75
# A judge that fails this often before its first grade is not asked any more.
_MOST_FAILURES_AT_START = 8


class Outcome(Struct, frozen=True):
    """How one check, which is an assertion, a criterion or a whole metric, took one answer."""

    # Its place among the checks of its metric.
    place: int
    text: str
    passed: bool
    evidence: str
    # The judge decided it. It did not where skilleval failed the answer by a rule of its own.
    judged: bool
    # It says what an answer must not do.
    forbids: bool = False
    # It holds only if something was really done, and no known answer does anything.
    needs_action: bool = False
    # It asks something else of every case, as a comparison with the reference does.
    depends_on_case: bool = False


@dataclass(eq=False)
class Probe:
    """One metric on one known answer."""

    scorer: Scorer
    spec: MetricSpec
    case: Case
    kind: KnownAnswer
    answer: str
    # A run would show these to the judge, so a proof does too.
    attachments: tuple[Attachment, ...] = ()
    # It stays None if the work stops before this probe's turn.
    score: Score | None = None

    @property
    def asks_judge(self) -> bool:
        return bool(self.answer) and self.scorer.metric(self.spec).needs_judge

    @property
    def is_scored(self) -> bool:
        return self.score is not None and self.score.value is not None

    async def scored_with(self, services: Services) -> Score:
        scores = await self.scorer.score([self.spec], self.case, self._transcript(), services)
        return scores[self.spec.name]

    def _transcript(self) -> Transcript:
        """Return a trial that gives the known answer to the input and to each scripted turn."""
        messages = [Message("user", self.case.input, attachments=self.attachments)]
        flags: tuple[str, ...] = ()
        if self.answer:
            messages += [Message("user", text) for text in self.case.turns]
        else:
            # An empty answer ends a conversation.
            flags = ("empty",)
        reply = Reply(self.answer, "stop", Usage(), created=0.0)
        steps = tuple(Step((message,), reply) for message in messages)
        if not self.case.is_conversation:
            return Transcript(steps, self.answer, flags)
        turns = tuple(
            Turn(message.content, self.answer, end, flags)
            for end, message in enumerate(messages, 1)
        )
        return Transcript(steps, self.answer, flags, turns=turns)

    def outcomes(self) -> Iterator[Outcome]:
        score = self.score
        if score is None or score.value is None:
            return
        if score.grades:
            for place, grade in enumerate(score.grades):
                passed = grade.value >= _CRITERION_MET
                yield Outcome(
                    place,
                    grade.text,
                    passed,
                    grade.evidence,
                    grade.judged,
                    forbids=self._forbids(place, grade),
                    needs_action=self._needs_action(place, grade),
                    depends_on_case=is_about_its_case(grade.text),
                )
        elif self.spec.type != "rubric":
            # A rubric has no grades for an empty answer, and is no check apart from its criteria.
            passed = score.value >= _CRITERION_MET if self.asks_judge else score.value == 1
            options = self.spec.options
            yield Outcome(
                0,
                self.spec.name,
                passed,
                score.evidence,
                self.asks_judge,
                forbids=options.get("negate") or options.get("mode") == "none",
                depends_on_case=self._may_read_the_reference(),
            )

    def _may_read_the_reference(self) -> bool:
        if not self.scorer.is_built_in(self.spec) or self.spec.type == "python":
            return True
        try:
            return not self.scorer.applies(self.spec, replace(self.case, expected=None))
        except InputError:
            return True

    def _item(self, place: int) -> Mapping[str, Any]:
        """Return the assertion at this place, or nothing for another kind of metric."""
        return self.spec.options["items"][place] if self.spec.type == "assertions" else {}

    def _forbids(self, place: int, grade: Grade) -> bool:
        item = self._item(place)
        if item.get("check") == CALL_CHECK:
            return not self._needs_action(place, grade)
        options = item.get("options", {})
        if options.get("negate") or options.get("mode") == "none":
            return not item.get("negate")
        return item.get("negate") or forbids(grade.text)

    def _needs_action(self, place: int, grade: Grade) -> bool:
        item = self._item(place)
        if item.get("check") == CALL_CHECK:
            least, _ = bounds(item["options"])
            return least > 0
        if not self.answer or not item or "check" in item:
            return False
        # An assertion in prose is not `judged` where its pass was overruled for lack of an action.
        return needs_action(grade.text, judge_says_so=not grade.judged)


class _CacheOnly:
    """Stands in for the judge, and notes each request that the cache cannot answer."""

    def __init__(self, context: RunContext) -> None:
        self.missing: dict[tuple[Message, ...], Request] = {}
        self.tool_runner = context.tool_runner
        self._context = context

    def judge(self) -> "_CacheOnly":
        return self

    async def complete(self, request: Request) -> Reply:
        reply = self._context.judge().cache.peek(request)
        if reply is None:
            self.missing[request.messages] = request
            raise NotCached("This request is only being counted.")
        return replace(reply, cached=True)


class ProbeRunner:
    """Scores the probes of all the suites that one command proves."""

    def __init__(self, context: RunContext, probes: Sequence[Probe]) -> None:
        # This says why some probes were left without a score.
        self.stopped: str | None = None
        self._context = context
        self._judged = [probe for probe in probes if probe.asks_judge]
        self._others = [probe for probe in probes if not probe.asks_judge]
        self._uncached: set[Probe] = set()
        self._failures = 0
        self._judge_has_graded = False

    def new_requests(self) -> list[Request]:
        """List the calls that the judge will get, if each of its replies can be used."""
        return run_async(self._new_requests())

    async def _new_requests(self) -> list[Request]:
        cache = _CacheOnly(self._context)
        for probe in self._judged:
            await asyncio.sleep(0)
            try:
                await probe.scored_with(cache)
            except NotCached:
                self._uncached.add(probe)
        return list(cache.missing.values())

    def run(self) -> None:
        """Give each probe its score. A stop is recorded, and not raised."""
        observer = self._context.observer
        try:
            run_async(self._work_through(self._others))
            observer.start(len(self._judged), len(self._uncached))
            run_async(self._work_through(self._judged))
        except RunStopped as stop:
            self.stopped = str(stop)
        finally:
            observer.finish()

    async def _work_through(self, probes: Sequence[Probe]) -> None:
        queue = iter(probes)
        slots = range(self._context.settings.concurrency)
        await run_together([self._work(queue) for _ in slots])

    async def _work(self, queue: Iterator[Probe]) -> None:
        context = self._context
        for probe in queue:
            # A cached probe never waits, and would leave no opening for a Ctrl-C.
            await asyncio.sleep(0)
            try:
                probe.score = await probe.scored_with(context)
            except NoMoreCalls as stop:
                self.stopped = str(stop)
                continue
            if probe.asks_judge:
                context.observer.advance(probe not in self._uncached, context.budget.spent)
                self._stop_if_the_judge_is_broken(probe.score)

    def _stop_if_the_judge_is_broken(self, score: Score) -> None:
        if score.judge_failure is None:
            self._judge_has_graded = True
            return
        self._failures += 1
        if self._failures >= _MOST_FAILURES_AT_START and not self._judge_has_graded:
            cause = score.evidence.rstrip(".")
            raise RunStopped(f"None of the first {self._failures} answers got a grade: {cause}.")
