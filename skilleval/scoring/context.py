"""Call a metric on one trial, and lend it the judge and the sandbox."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from skilleval.core.calls import Usage, total_usage
from skilleval.core.contents import Changes, changed
from skilleval.core.errors import CallFailed, SkillevalError
from skilleval.core.inputs import Case
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.core.trials import Grade, Score, Transcript
from skilleval.scoring import judge
from skilleval.scoring.asking import ask_in_prose
from skilleval.scoring.metric import Metric
from skilleval.scoring.turns import up_to_turn, why_not_reached
from skilleval.tools.sandbox_records import SECONDS, Ran, SandboxCommand

if TYPE_CHECKING:
    from skilleval.tools.runner import ToolRunner

T = TypeVar("T")


class Services(Protocol):
    """A metric may use these while it scores, such as the judge and the sandbox."""

    tool_runner: "ToolRunner"

    def judge(self) -> Model: ...


class MetricContext:
    """Offers one metric the judge and the sandbox, for one trial.

    Every call is cached, and the judge's calls count toward the run's budget and its report.
    """

    def __init__(
        self, metric: Metric, case: Case, transcript: Transcript, services: Services
    ) -> None:
        self._metric = metric
        self._case = case
        self._transcript = transcript
        self._services = services
        self._judge_version: str | None = None
        self._judge_usages: list[Usage] = []
        self._failure: SkillevalError | None = None

    async def judge_statements(
        self, statements: Sequence[str], *, turn: int | None = None
    ) -> list[Grade]:
        """Have the judge grade each statement about the trial as true (1) or false (0).

        With `turn`, the statements are about that turn of a conversation, counted from 1.
        """
        if turn is None:
            return await self._grades(judge.grade_statements, statements, self._transcript)
        if why := why_not_reached(self._case, self._transcript, turn):
            return [Grade(text, 0.0, why) for text in statements]
        seen = up_to_turn(self._transcript, turn)
        return await self._grades(judge.grade_statements, statements, seen)

    async def judge_criteria(self, criteria: Sequence[str]) -> list[Grade]:
        """Have the judge grade how well the trial meets each criterion, in quarters from 0 to 1."""
        return await self._grades(judge.grade_criteria, criteria, self._transcript)

    async def ask_judge(
        self, instructions: str, text: str, read: Callable[[str], Any] = str
    ) -> Any:
        """Send the judge a prompt of your own, and return what `read` makes of its reply.

        The judge is asked again if `read` raises ValueError, or if the reply is empty or cut off.
        """
        asking = ask_in_prose(self._judge(), instructions, text, read, self._case.id)
        value, reply = await self._noting_failure(asking)
        self._judge_version = reply.model_version
        self._judge_usages.append(reply.usage)
        return value

    async def run(
        self,
        command: str | Sequence[str],
        *,
        files: Changes | None = None,
        stdin: str = "",
        writable: bool = False,
        seconds: int = SECONDS,
    ) -> Ran:
        """Run a line of bash, or a program with its arguments, in the sandbox.

        The working folder holds `files`, which by default are the files as the trial left them.
        """
        if not self._metric.needs_sandbox:
            raise RuntimeError("Set `needs_sandbox = True` on a metric that uses the sandbox.")
        words = ("bash", "-c", command) if isinstance(command, str) else tuple(command)
        if files is None:
            files = {**self._case.files, **self._transcript.files}
        present = changed({}, files)
        sandboxed = SandboxCommand(words, present, stdin, writable, seconds=seconds)
        return await self._noting_failure(self._services.tool_runner.run(sandboxed))

    def _show_judge(self, transcript: Transcript) -> None:
        """Have the judge grade this from now on, such as the trial with a transformed answer."""
        self._transcript = transcript

    def _judge(self) -> Model:
        if not self._metric.needs_judge:
            raise RuntimeError("Set `needs_judge = True` on a metric that uses the judge.")
        return self._services.judge()

    async def _grades(
        self,
        grade: Callable[..., Awaitable[judge.Grading]],
        texts: Sequence[str],
        transcript: Transcript,
    ) -> list[Grade]:
        if isinstance(texts, str):
            raise TypeError("Give the judge a list of sentences, not one string.")
        if not texts or not judge.has_work(transcript):
            # Otherwise "does not mention X" would reward silence.
            return [Grade(text, 0.0, judge.NO_ANSWER) for text in texts]
        asking = grade(self._judge(), texts, self._case, transcript)
        grading = await self._noting_failure(asking)
        self._judge_version = grading.judge_version
        self._judge_usages.append(grading.usage)
        return grading.grades

    async def _noting_failure(self, work: Awaitable[T]) -> T:
        """Remember a failure, so that a metric that catches it cannot turn it into a score."""
        try:
            return await work
        except SkillevalError as failure:
            # A stop of the whole run outweighs one failed call.
            if self._failure is None or isinstance(self._failure, CallFailed):
                self._failure = failure
            raise


async def result_of(
    metric: Metric, case: Case, transcript: Transcript, context: MetricContext
) -> Any:
    """Return whatever the metric's `score` returns, be it synchronous or not."""
    result = metric.score(case, transcript, context)
    if inspect.isawaitable(result):
        return await result
    return result


async def run_metric(
    metric: Metric, case: Case, transcript: Transcript, services: Services
) -> Score:
    """Score a trial with one metric. No answer, however odd, may end a run."""
    context = MetricContext(metric, case, transcript, services)
    try:
        score: Score = await result_of(metric, case, transcript, context)
    except CallFailed as failure:
        return _judge_failed(failure)
    except (ArithmeticError, ValueError, TypeError, RecursionError) as error:
        return Score(None, f"the answer could not be read: {error!a}"[:200])
    if isinstance(context._failure, CallFailed):
        return _judge_failed(context._failure)
    if context._failure:
        raise context._failure
    if context._judge_usages:
        score = replace(score, judge_usage=total_usage(context._judge_usages))
    if context._judge_version and score.value is not None:
        return replace(score, judge_version=context._judge_version)
    return score


def _judge_failed(failure: CallFailed) -> Score:
    return Score(None, f"the judge failed: {failure}", judge_failure=failure.kind)
