"""Translate those of Vally's graders that need no judge."""

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from skilleval.core.files import read_start
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.dialects import globs
from skilleval.inputs.dialects.javascript import with_flags_to_python
from skilleval.inputs.formats.copilot.checks import (
    Written,
    assertion,
    contains,
    has_answer,
    matches,
)
from skilleval.inputs.formats.copilot.keys import Keys
from skilleval.inputs.formats.copilot.staging import place_of, refuse_network
from skilleval.inputs.formats.copilot.vally_calls import read_tool_calls
from skilleval.inputs.formats.copilot.vally_environment import GradingFiles
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.references import CannotRun
from skilleval.inputs.tree import typed

_BUDGETS = {
    "token-budget": "tokens",
    "tool-call-count": "calls",
    "turn-count": "steps",
}
_COMMAND_SECONDS = 30
_PROGRAM_SECONDS = 60
# Through these variables Vally hands a program what only its own runs have.
_VALLY_S_OWN = re.compile(r"EVALUATE_(GRADER_INPUT|ASSETS|ARTIFACT_DIR)")


class Grader(Struct, frozen=True):
    """One grader of a stimulus, and what it may need to know of its surroundings."""

    kind: str
    config: Keys
    grading_files: GradingFiles
    # These are the files that the model is given, where they lie in the project.
    case_files: Sequence[Path]
    skill_files: Sequence[str]

    def is_negated(self) -> bool:
        return self.config.flag("negate", default="-not-" in self.kind)


def read_grader(grader: Grader) -> list[Written]:
    """Return the assertions whose mean is the grader's score."""
    if grader.kind not in _READERS:
        raise CannotRun("this type of grader is not supported")
    assertions = _READERS[grader.kind](grader)
    grader.config.refuse_rest()
    return assertions


def _text_contains(grader: Grader) -> list[Written]:
    config = grader.config
    value = config.required("value" if "value" in config else "substring")
    ignore_case = not config.flag("case_sensitive")
    metric = contains(value, ignore_case)
    if grader.kind.startswith("transcript"):
        flags = "(?i)" if ignore_case else ""
        metric = {"type": "any_message", "pattern": flags + re.escape(value)}
    return [_negatable(grader, value, metric)]


def _text_matches(grader: Grader) -> list[Written]:
    pattern = grader.config.required("pattern")
    metric = matches(with_flags_to_python(pattern))
    if grader.kind.startswith("transcript"):
        metric = {"type": "any_message", "pattern": metric["pattern"]}
    return [_negatable(grader, pattern, metric)]


def _file(grader: Grader) -> list[Written]:
    path = grader.config.required("path")
    metric = {"type": "any_file", "name": globs.from_picomatch(path)}
    wanted = ""
    if grader.kind.endswith("contains"):
        wanted = grader.config.required("value")
        metric["pattern"] = re.escape(wanted)
    elif grader.kind.endswith("matches"):
        wanted = grader.config.required("pattern")
        metric["pattern"] = with_flags_to_python(wanted)
    return [_negatable(grader, f"{path} {wanted}", metric)]


def _negatable(grader: Grader, wanted: str, metric: Written) -> Written:
    negate = grader.is_negated()
    kind = grader.kind.replace("-not-", "-")
    if negate:
        kind = kind.replace("-", "-not-", 1)
    return assertion(f"{kind} {wanted}", metric, negate)


def _diff_empty(grader: Grader) -> list[Written]:
    return [assertion("It changes no file.", {"type": "any_file", "changed": True}, negate=True)]


def _budget(grader: Grader) -> list[Written]:
    most = grader.config.whole_number("max")
    if most is None:
        raise CannotRun("it has no `max`")
    metric = {"type": "budget", "of": _BUDGETS[grader.kind], "max": most, "gradual": True}
    return [assertion(f"{grader.kind} {most}", metric)]


def _tool_calls(grader: Grader) -> list[Written]:
    text = shorten(as_text(typed(grader.config.rest)), 200)
    return [assertion(f"tool-calls {text}", read_tool_calls(grader.config, grader.skill_files))]


def _run_command(grader: Grader) -> list[Written]:
    """Return an assertion for each thing that is asked, since Vally gives a share for each."""
    config = grader.config
    command = config.required("command")
    if "args" in config:
        command = shlex.join([command, *config.texts("args")])
    run = _verifier(grader, command, _COMMAND_SECONDS)
    label = f"run-command {shorten(command)}"
    code = config.whole_number("expected_exit_code") or 0
    assertions = [assertion(f"{label} exits with {code}", run | {"exit_code": code})]
    for key in ("stdout_contains", "stderr_contains", "stdout_matches", "stdout_not_matches"):
        stream = key.partition("_")[0]
        for wanted in config.texts(key):
            pattern = (
                re.escape(wanted) if key.endswith("contains") else with_flags_to_python(wanted)
            )
            metric = run | {"any_exit_code": True, stream: pattern}
            assertions.append(assertion(f"{label} {key} {wanted}", metric, "_not_" in key))
    return assertions


def _program(grader: Grader) -> list[Written]:
    config = grader.config
    words = [config.required("program"), *config.texts("args")]
    command = " ".join(words) if config.flag("shell") else shlex.join(words)
    if _reads_vally_s_own([*grader.case_files, *grader.grading_files.paths()], command):
        raise CannotRun("it reads Vally's own record of the run")
    start = 'export EVALUATE_WORKSPACE="$PWD"\n'
    run = _verifier(grader, command, _PROGRAM_SECONDS, start)
    return [assertion(f"program {shorten(command)}", run | {"prints_score": True})]


def _reads_vally_s_own(paths: list[Path], command: str) -> bool:
    texts = [command]
    for path in paths:
        with suppress(OSError):
            for file in filter(Path.is_file, [path, *path.rglob("*")]):
                texts.append(read_start(file, MAX_BYTES).decode(errors="replace"))
    return any(map(_VALLY_S_OWN.search, texts))


def _verifier(grader: Grader, command: str, usual_seconds: int, start: str = "") -> Written:
    config = grader.config
    refuse_network(command, "it")
    variables = config.mapping("env")
    for name in list(variables.rest):
        start += f"export {shlex.quote(f'{name}={variables.text(name)}')}\n"
    if folder := config.text("sub_path"):
        start += f"cd {shlex.quote(f'./{place_of(folder)}')} || exit 125\n"
    return {
        "type": "verifier",
        **grader.grading_files.before(start + command),
        "timeout": config.seconds("timeout", usual_seconds),
    }


_READERS: dict[str, Callable[[Grader], list[Written]]] = {
    "output-contains": _text_contains,
    "output-not-contains": _text_contains,
    "transcript-contains": _text_contains,
    "transcript-not-contains": _text_contains,
    "output-matches": _text_matches,
    "output-not-matches": _text_matches,
    "transcript-matches": _text_matches,
    "transcript-not-matches": _text_matches,
    "file-exists": _file,
    "file-not-exists": _file,
    "file-contains": _file,
    "file-not-contains": _file,
    "file-matches": _file,
    "file-not-matches": _file,
    "diff-empty": _diff_empty,
    "completed": lambda grader: [has_answer()],
    "exit-success": lambda grader: [has_answer()],
    "tool-calls": _tool_calls,
    "run-command": _run_command,
    "program": _program,
    **dict.fromkeys(_BUDGETS, _budget),
}
