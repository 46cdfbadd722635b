"""Metrics on what an answer does: its code when run, and the skills that it loaded."""

import json
import re

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import TEXT, TEXTS, about, record
from skilleval.core.text import listing
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import digest
from skilleval.scoring.rule import Rule, passed
from skilleval.tools.sandbox import SandboxCommand

_FENCE = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)(?:^ *```|\Z)", re.DOTALL | re.MULTILINE)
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


class CodeTests(Rule):
    needs_sandbox = True
    OPTIONS = record(tests=about(TEXT, "Python asserts or test functions, in place of `expected`."))

    def applies(self, case: Case) -> bool:
        if (tests := self.options.get("tests", case.expected)) is None:
            return False
        try:
            compile(tests, "tests", "exec")
        except (SyntaxError, TypeError, ValueError) as error:
            raise InputError(f"The tests are not Python: {error}.") from None
        if not re.search(r"\b(assert|raise)", tests):
            raise InputError("The tests assert nothing, so any code would pass.")
        return True

    async def score(self, case: Case, transcript: Transcript) -> Score:
        blocks = [
            code
            for tag, code in _FENCE.findall(transcript.answer)
            if tag.lower() in ("", "py", "python", "python3")
        ]
        # Later blocks often only show how to use it.
        defining = [code for code in blocks if re.search(r"^(def|class|import|from) ", code, re.M)]
        code = "\n".join(defining or blocks[:1]) or transcript.answer
        tests = self.options.get("tests", case.expected)
        stdin = json.dumps([code, tests, mark := digest(code, tests)])
        ran = await self.services.tool_runner.run(
            SandboxCommand(("python", "-c", _RUN_TESTS), case.files, stdin)
        )
        return passed(mark in ran.out, ran.fault if ran.code else "it ended before the tests did")


class Routing(Rule):
    """Whether the right skill was loaded, at any step. `trigger` sets it for each case."""

    needs_answer = False
    OPTIONS = record(wanted=TEXTS, unwanted=TEXTS)

    async def score(self, case: Case, transcript: Transcript) -> Score:
        loaded = set(transcript.use.loaded if transcript.use else ())
        wanted, unwanted = (set(self.options.get(key, ())) for key in ("wanted", "unwanted"))
        if loaded & (wanted | unwanted):
            return passed(not loaded & unwanted, f"loaded {listing(sorted(loaded))}")
        if transcript.flags:
            # It might have loaded one, had it got that far.
            return Score(None, f"the trial failed ({transcript.flags[0]})")
        return passed(not wanted, f"loaded {listing(sorted(loaded)) or 'nothing'}")
