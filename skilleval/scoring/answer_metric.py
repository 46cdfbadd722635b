"""The built-in metrics that read only the answer derive from the class here."""

from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.text import encodable
from skilleval.core.trials import Score, Transcript
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric


class AnswerMetric(Metric):
    """A metric that reads one text, so that it can also check a file or serve as an assertion."""

    def grade(self, case: Case, answer: str) -> Score:
        raise NotImplementedError

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        score = self.grade(case, transcript.answer)
        # JSON in an answer can spell half a surrogate pair, which evidence may quote.
        return replace(score, evidence=encodable(score.evidence))


def passed(ok: bool, otherwise: str) -> Score:
    """Return 1 if `ok`, and else 0 with `otherwise` as the evidence."""
    return Score(1.0) if ok else Score(0.0, otherwise)
