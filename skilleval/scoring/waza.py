"""The metrics for those of waza's graders that no other metric can stand in for."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.arguments import faults_in, matches
from skilleval.core.contents import SANDBOX_FOLDER, changed, pack_script, with_mode
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.patterns import PatternTooSlow
from skilleval.core.schema import BOOLEAN, TEXT, TEXTS, about, record
from skilleval.core.text import encodable, listing, shorten
from skilleval.core.trials import Score, Transcript
from skilleval.scoring.answer_metric import passed
from skilleval.scoring.calls import pass_or_fail
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric
from skilleval.scoring.suite_files import required_file
from skilleval.scoring.waza_calls import copilot_calls

# Each prints a line of JSON last: an empty text if the expression holds, and else why it does not.
_RUN_PYTHON = """
import json, re, sys
given = json.load(sys.stdin)
try:
    fault = "" if eval(given.pop("expression").strip(), {"re": re, **given}) else "it is false"
except Exception as error:
    fault = repr(error)
print("\\n" + json.dumps(fault))
"""
_RUN_JAVASCRIPT = """
const {expression, ...given} = JSON.parse(require("fs").readFileSync(0, "utf8"));
let fault;
try {
    const names = {...given, True: true, False: false};
    fault = require("vm").runInNewContext(expression, names) ? "" : "it is false";
} catch (error) {
    fault = String(error);
}
console.log("\\n" + JSON.stringify(fault));
"""
_RUNNERS = {"python": ("python", "-c", _RUN_PYTHON), "javascript": ("node", "-e", _RUN_JAVASCRIPT)}
# The agent's files lie in this folder, apart from the program's own.
_WORK = "waza-workspace"
_PROGRAM_SECONDS = 30
# These are the shell's exit codes for a program that cannot be started, or does not exist.
_NOT_STARTED = (126, 127)
_MISSING = re.compile(
    r"(?:No module named|can't open file|Cannot find (?:module|package)) '?([^'\s]+)"
    r"|([\w+-]+): command not found"
)


class WazaCode(Metric):
    """Passes if an expression about the answer and the tool calls is true. An error fails it."""

    needs_sandbox = True
    OPTIONS = record(
        ["expression"],
        expression=about(TEXT, "It may use `output` and `tool_calls`, and in Python also `re`."),
        language=about({"type": "string", "enum": list(_RUNNERS)}, "python if left out."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self.needs_calls = "tool_calls" in options["expression"]

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        given = {
            "expression": self.options["expression"],
            "output": transcript.answer,
            "tool_calls": copilot_calls(case, transcript) if self.needs_calls else [],
        }
        runner = _RUNNERS[self.options.get("language", "python")]
        ran = await context.run(runner, files={}, stdin=json.dumps(given))
        if ran.code or not ran.out.strip():
            return Score(None, f"the expression cannot be run: {ran.fault}")
        fault = json.loads(ran.out.strip().rpartition("\n")[2])
        return passed(not fault, encodable(shorten(fault, 200)))


class WazaProgram(Metric):
    """Passes if a program exits with 0. It gets the answer on its standard input."""

    needs_sandbox = True
    needs_workspace = True
    OPTIONS = record(
        ["command"],
        command=about(TEXTS, "The program and its arguments. $WAZA_WORKSPACE_DIR has the files."),
        files=about(TEXTS, "The program's own files, relative to the suite."),
        under=about(TEXT, "The folder in which the command expects those files."),
        timeout=about({"type": "integer", "minimum": 1}, "In seconds; 30 if left out."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._own_files: dict[str, str] = {}
        for name in options.get("files", ()):
            path = required_file(folder, name)
            self.files.append(path)
            place = PurePosixPath(options.get("under", ""), name)
            self._own_files[str(place)] = with_mode(pack_script(path), executable=True)

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        work = changed(case.files, transcript.files)
        files = {f"{_WORK}/": ""} | {f"{_WORK}/{name}": text for name, text in work.items()}
        ran = await context.run(
            ["env", f"WAZA_WORKSPACE_DIR={SANDBOX_FOLDER}/{_WORK}", *self.options["command"]],
            files=files | self._own_files,
            stdin=transcript.answer,
            writable=True,
            seconds=self.options.get("timeout", _PROGRAM_SECONDS),
        )
        if ran.code and (ran.stopped or _lacks_its_own(ran.code, ran.err, case, transcript)):
            # Otherwise every arm would fail alike, and seem equivalent.
            return Score(None, f"the program cannot run: {ran.fault}")
        return passed(not ran.code, ran.fault)


def _lacks_its_own(code: int, errors: str, case: Case, transcript: Transcript) -> bool:
    """Tell whether a program lacks a module or a command that was not the agent's to write."""
    missing = [module or command for module, command in _MISSING.findall(errors)]
    if not missing:
        return code in _NOT_STARTED and _WORK not in errors
    task = " ".join([case.input, *case.files, *transcript.files])
    return any(PurePosixPath(name).stem not in task for name in missing)


class WazaCalls(Metric):
    """Checks the tool calls, which go by the names `bash`, `view`, `create` and `edit`."""

    needs_answer = False
    needs_calls = True
    OPTIONS = record(
        expected=about(TEXTS, "The score is the F1 of these names and those of the calls."),
        match=about({"type": "object"}, "The `name` and `arguments` of the calls that count."),
        min=about({"type": "integer", "minimum": 1}, "So many calls must count; 1 if left out."),
        negate=about(BOOLEAN, "Passes if no call counts."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self.needs_ending = bool(options.get("negate"))
        if "expected" in options and (len(options) > 1 or not options["expected"]):
            raise InputError("`expected` needs some names, and takes no other option.")
        for fault in faults_in(options.get("match")):
            raise InputError(fault)

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        calls = copilot_calls(case, transcript)
        names = [call["name"] for call in calls]
        evidence = encodable(f"calls: {listing(names, 10) or 'none'}")
        if expected := self.options.get("expected"):
            shared = (Counter(expected) & Counter(names)).total()
            return Score(2 * shared / (len(expected) + len(names)), evidence)
        try:
            counted = sum(matches(self.options.get("match", {}), call) for call in calls)
        except PatternTooSlow as error:
            return Score(None, str(error))
        if not self.options.get("negate"):
            return passed(counted >= self.options.get("min", 1), evidence)
        return pass_or_fail(evidence if counted else None, transcript, self.needs_ending)
