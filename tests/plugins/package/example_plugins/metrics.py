"""A metric that an installed package registers."""

from skilleval import Metric, Score


class Says(Metric):
    """The judge decides whether the answer says a word."""

    OPTIONS = {"properties": {"word": {"type": "string"}}, "required": ["word"]}  # noqa: RUF012
    needs_judge = True

    def applies(self, case):
        return case.stratum != "irrelevant"

    async def score(self, case, transcript, context):
        (grade,) = await context.judge_statements([self.options["word"]])
        return Score(grade.value, grades=[grade])
