"""Metrics on what an answer does: its code when run, and the skills that it loaded."""

import json
import re

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import TEXT, TEXTS, about, record
from skilleval.core.text import listing
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import digest
from skilleval.scoring.answer_metric import passed
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric

_FENCE = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)(?:^ *```|\Z)", re.DOTALL | re.MULTILINE)
_PYTHON_TAGS = ("", "py", "python", "python3")
_DEFINITION = re.compile(r"^(def|class|import|from) ", re.MULTILINE)
# The mark at the end shows that the tests ran: an exit code of 0 does not.
_RUN_TESTS = """
def main():
    import json, sys
    code, tests, mark = json.load(sys.stdin)
    scope = {"__name__": "solution"}
    exec(compile(code, "answer", "exec"), scope)
    before = dict(scope)
    exec(compile(tests, "tests", "exec"), scope)
    for name, test in list(scope.items()):
        if name.startswith("test") and callable(test) and before.get(name) is not test:
            test()
    print(mark, file=sys.__stdout__)
main()
"""


class CodeTests(Metric):
    """Passes if the Python in the answer passes the case's tests, in the sandbox."""

    needs_sandbox = True
    OPTIONS = record(tests=about(TEXT, "Python asserts or test functions, in place of `expected`."))

    def applies(self, case: Case) -> bool:
        tests = self.options.get("tests", case.expected)
        if tests is None:
            return False
        try:
            compile(tests, "tests", "exec")
        except (SyntaxError, TypeError, ValueError) as error:
            raise InputError(f"The tests are not Python: {error}.") from None
        if not re.search(r"\b(assert|raise)", tests):
            raise InputError("The tests assert nothing, so any code would pass.")
        return True

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        code = _code_in(transcript.answer)
        tests = self.options.get("tests", case.expected)
        mark = digest(code, tests)
        stdin = json.dumps([code, tests, mark])
        ran = await context.run(["python", "-c", _RUN_TESTS], files=case.files, stdin=stdin)
        return passed(mark in ran.out, ran.fault if ran.code else "it ended before the tests did")


def _code_in(answer: str) -> str:
    """Return the Python in an answer's fenced blocks, or else the whole answer."""
    blocks = [code for tag, code in _FENCE.findall(answer) if tag.lower() in _PYTHON_TAGS]
    # A block that defines nothing often only shows how to use the others.
    defining = [code for code in blocks if _DEFINITION.search(code)]
    return "\n".join(defining or blocks[:1]) or answer


class Routing(Metric):
    """Passes if the right skill was loaded, at any step. `trigger` sets it for each case."""

    needs_answer = False
    handles_turns = True
    OPTIONS = record(wanted=TEXTS, unwanted=TEXTS, neighbours=TEXTS)

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        loaded = set(transcript.use.loaded if transcript.use else ())
        wanted = set(self.options.get("wanted", ()))
        unwanted = set(self.options.get("unwanted", ()))
        evidence = f"loaded {listing(sorted(loaded)) or 'nothing'}"
        if loaded & unwanted:
            return Score(0.0, evidence)
        if loaded & wanted:
            return Score(1.0)
        chose_a_neighbour = not loaded.isdisjoint(self.options.get("neighbours", ()))
        if transcript.flags and not chose_a_neighbour:
            # It might have loaded one, had it got that far.
            return Score(None, f"the trial failed ({transcript.flags[0]})")
        return passed(not wanted, evidence)
