"""The `verifier` metric, which runs a command of the suite's on the files that the agent left."""

import json
import re
import shlex
import stat
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.contents import Files, changed, is_executable, pack_script, with_mode
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import BOOLEAN, TEXT, TEXTS, about, record
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import as_text
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric
from skilleval.scoring.suite_files import required_file, suite_file
from skilleval.scoring.text import Regex
from skilleval.tools.sandbox_records import Ran

_SCRIPT_SUFFIXES = (".py", ".sh", ".pl", ".rb", ".js", ".mjs")
_DEFAULT_SECONDS = 60
# A word of the command that is this long is not taken for the name of a file.
_TOO_LONG_FOR_A_NAME = 200
# The shell's exit code for a program that does not exist.
_NOT_FOUND = 127
_NOT_INSTALLED = re.compile(r"^bash: (line \d+: )?[\w+-]+: command not found$", re.MULTILINE)


class Verifier(Metric):
    needs_answer = False
    needs_workspace = True
    needs_sandbox = True
    OPTIONS = record(
        ["command"],
        command=about(TEXT, "Exit code 0 passes. It gets `expected` on standard input."),
        files=about(TEXTS, "Relative to the suite. Those that the command names need no listing."),
        timeout=about({"type": "integer", "minimum": 1}, "In seconds; 60 if left out."),
        exit_code=about({"type": "integer"}, "The exit code that passes, in place of 0."),
        any_exit_code=about(BOOLEAN, "Only what it prints decides."),
        stdout=about(TEXT, "A regular expression that must match in its standard output."),
        stderr=about(TEXT, "A regular expression that must match in its standard error."),
        prints_score=about(BOOLEAN, "If it prints anything, that is JSON with a `score` to 1."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._words = _words_of(options["command"])
        self._uses_our_path = "PATH=" not in options["command"]
        self._listed = [str(PurePosixPath(name)) for name in options.get("files", ())]
        self._patterns = {
            stream: Regex({"pattern": options[stream], "verbatim": True}, folder)
            for stream in ("stdout", "stderr")
            if stream in options
        }
        if options.get("any_exit_code") and not self._patterns:
            raise InputError("With `any_exit_code` and no `stdout` or `stderr`, anything passes.")
        # The contents of the suite's files that are listed, or that the command names.
        self._suite_files: dict[str, str] = {}
        for name in [*self._listed, *self._words]:
            find = required_file if name in self._listed else suite_file
            if path := find(folder, name):
                self.files.append(path)
                text = pack_script(path)
                # Its own files are no part of the task, so one that starts with #! always runs.
                runs = is_executable(text) or bool(path.stat().st_mode & stat.S_IXUSR)
                self._suite_files[name] = with_mode(text, runs)

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        files = self._working_files(case, transcript)
        ran = await context.run(
            self.options["command"],
            files=files,
            stdin="" if case.expected is None else as_text(case.expected),
            writable=True,
            seconds=self.options.get("timeout", _DEFAULT_SECONDS),
        )
        if ran.code and self._is_broken(ran, case, transcript, files):
            # Otherwise every arm would fail alike, and seem equivalent.
            reason = f"the verifier cannot run: {ran.fault}"
            if ran.timed_out:
                reason += "; `timeout` allows more"
            return Score(None, reason)
        return self._score_of(ran, case)

    def _score_of(self, ran: Ran, case: Case) -> Score:
        if ran.code != self.options.get("exit_code", 0) and not self.options.get("any_exit_code"):
            return Score(0.0, ran.fault if ran.err else _last_line(ran.out))
        printed = {"stdout": ran.out, "stderr": ran.err}
        for stream, pattern in self._patterns.items():
            score = pattern.grade(case, printed[stream].replace("\r\n", "\n"))
            if score.value != 1:
                return Score(score.value, f"its {stream}: {score.evidence}")
        if self.options.get("prints_score") and ran.out.strip():
            return _printed_score(ran.out)
        return Score(1.0)

    def _working_files(self, case: Case, transcript: Transcript) -> dict[str, str]:
        """Return the agent's files, with the verifier's own put over them.

        The agent is gone by now, so it never saw the verifier's files, and cannot have changed
        them. But what the case hands out or asks for is the agent's work, unless `files` lists it.
        """
        files = changed(case.files, transcript.files)
        for name, text in self._suite_files.items():
            if name in self._listed or not _belongs_to_task(name, case):
                files[name] = text
        return files

    def _is_broken(self, ran: Ran, case: Case, transcript: Transcript, files: Files) -> bool:
        """Tell whether the command failed through a fault of its own, and not of the agent's."""
        traceback_files = re.findall(r'File "(?:/workspace/)?([^"]+)"', ran.err)
        if traceback_files and traceback_files[-1] in transcript.files:
            return False
        if ran.stopped:
            return True
        if _NOT_INSTALLED.search(ran.err) and ran.code == _NOT_FOUND and self._uses_our_path:
            # The shell does not look in the working folder, so the agent could not have helped it.
            return True
        return any(not _belongs_to_task(name, case) for name in self._missing(ran, files))

    def _missing(self, ran: Ran, files: Files) -> list[str]:
        """Return the modules, scripts and programs that the command did not find."""
        missing = re.findall(r"No module named '?(\w+)", ran.err)
        for word in self._words:
            if word.endswith(_SCRIPT_SUFFIXES) and word not in files and word in ran.err:
                missing.append(word)
        if ran.code == _NOT_FOUND:
            # The shell ends with "name: command not found". If it names nothing, "?" stands in.
            missing += re.findall(r"(\S+): [^:]*$", f"?: {ran.err}")
        return missing


def _words_of(command: str) -> list[str]:
    """Return the words of a command that could be names of files."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return [str(PurePosixPath(word)) for word in words if len(word) < _TOO_LONG_FOR_A_NAME]
    except ValueError as error:
        raise InputError(f"The command cannot be read: {error}.") from None


def _belongs_to_task(name: str, case: Case) -> bool:
    """Tell whether the case hands out this file, or mentions the name in its input."""
    name = name.removeprefix("./")
    return name in case.files or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", case.input))


def _printed_score(output: str) -> Score:
    try:
        result = json.loads(output)
    except ValueError:
        result = None
    value = result.get("score") if isinstance(result, dict) else None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        return Score(None, f"the verifier printed no `score` from 0 to 1: {_last_line(output)}")
    return Score(float(value), encodable(shorten(as_text(result.get("evidence", "")), 300)))


def _last_line(output: str) -> str:
    return shorten(output.strip().rpartition("\n")[2], 300) or "the verifier failed"
