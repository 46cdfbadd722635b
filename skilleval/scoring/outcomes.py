"""Metrics on what an agent did and left behind, whatever it then said."""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.calls import ToolCall
from skilleval.core.contents import Files, changed, is_binary, pack
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import BOOLEAN, TEXT, TEXTS, about, record
from skilleval.core.text import listing, shorten
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import as_text
from skilleval.scoring.rule import Rule, passed
from skilleval.scoring.spelling import nfc
from skilleval.scoring.text import VERBATIM, Contains, Exact, Regex
from skilleval.tools.sandbox import Ran, SandboxCommand

# So that one suite can run in our loop and in real agents.
_SAME_TOOL = {
    "bash": "shell",
    "read": "read_file",
    **dict.fromkeys(("write", "edit", "file_change"), "write_file"),
}
_WILD = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_READS = re.compile(r"(\S*sh -l?c )?['\"]?(cat|sed -n|head|tail|nl)\b[^>]*")
_SCRIPTS = (".py", ".sh", ".pl", ".rb", ".js", ".mjs")
_VERIFIER_SECONDS = 60


class Reward(Rule):
    needs_answer = False

    async def score(self, case: Case, transcript: Transcript) -> Score:
        if transcript.reward is None:
            return Score(None, "the suite names no environment")
        return Score(transcript.reward, shorten(transcript.ending, 200) * (transcript.reward < 1))


class File(Rule):
    needs_answer, needs_workspace = False, True
    OPTIONS = record(
        ["path"],
        path=about(TEXT, "In the working folder. * matches within a name, and ** across."),
        equals=TEXT,
        contains=TEXTS,
        pattern=TEXT,
        verbatim=VERBATIM,
        absent=about(BOOLEAN, "Passes if there is no such file."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        kinds = {"equals": (Exact, "value"), "contains": (Contains, "value")}
        self._checks = [
            kind({name: options[key], "verbatim": options.get("verbatim")}, folder)
            for key, (kind, name) in {**kinds, "pattern": (Regex, "pattern")}.items()
            if key in options
        ]
        path = str(PurePosixPath(nfc(options["path"]).replace("\\", "/")))
        parts = re.split(r"(\*\*/|\*\*|\*|\?)", path.lstrip("/"))
        # A folder matches by anything in it.
        self._path = re.compile("".join(_WILD.get(p) or re.escape(p) for p in parts) + "(/.*)?")
        if self._checks and options.get("absent"):
            raise InputError("A file that is `absent` has no content to check.")

    async def score(self, case: Case, transcript: Transcript) -> Score:
        left = changed(case.files, transcript.files)
        names = [name for name in left if self._path.fullmatch(nfc(name))]
        if self.options.get("absent"):
            return passed(not names, f"{listing(names[:1])} exists")
        worst = Score(0.0, f"there is no {self.options['path']}")
        for name in names:
            text = "" if is_binary(left[name]) else left[name].replace("\r\n", "\n").strip()
            failed = [s for check in self._checks if (s := check.grade(case, text)).value != 1]
            if not failed:
                return Score(1.0)
            worst = Score(failed[0].value and 0.0, f"{name}: {failed[0].evidence}")
        return worst


class ToolUsed(Rule):
    needs_answer, needs_calls = False, True
    OPTIONS = record(
        ["tools"],
        tools=about(TEXTS, "Names; `name:text` asks that its arguments hold the text."),
        in_order=about(BOOLEAN, "In this order, with any other calls between."),
        negate=about(BOOLEAN, "Passes if none of them was called."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        if not options["tools"]:
            raise InputError("`tools` is empty, so anything would pass.")

    async def score(self, case: Case, transcript: Transcript) -> Score:
        every = [call for step in transcript.steps for call in step.reply.tool_calls]
        # Fetching the skill is no work on the task, and the baseline could not do it.
        calls = [c for c in every if not c.malformed and (not c.loads or c.name == "Skill")]
        start = 0
        for wanted in self.options["tools"]:
            name, _, text = (part.strip() for part in wanted.partition(":"))
            places = [n for n, c in enumerate(calls) if n >= start and _fits(c, _same(name), text)]
            if self.options.get("negate"):
                if places:
                    return Score(0.0, f"it called {wanted}")
            elif not places:
                made = listing([call.name for call in calls], 10) or "none"
                return Score(0.0, f"no call of {wanted}{' in turn' * bool(start)}; calls: {made}")
            elif self.options.get("in_order"):
                start = places[0] + 1
        return Score(1.0)


def _fits(call: ToolCall, tool: str, text: str) -> bool:
    arguments = call.arguments
    with suppress(ValueError, AttributeError, RecursionError):
        arguments = " ".join(map(as_text, json.loads(arguments).values()))
    # Codex has no tool for reading but its shell.
    reads = tool == "read_file" and _same(call.name) == "shell" and _READS.fullmatch(arguments)
    return bool(reads or _same(call.name) == tool) and (text in arguments or text in call.arguments)


def _same(tool: str) -> str:
    return _SAME_TOOL.get(tool.lower(), tool.lower())


class Verifier(Rule):
    needs_answer, needs_workspace, needs_sandbox = False, True, True
    OPTIONS = record(
        ["command"],
        command=about(TEXT, "Exit code 0 passes. It gets `expected` on standard input."),
        files=about(TEXTS, "Relative to the suite. Those that the command names need no listing."),
        timeout=about({"type": "integer", "minimum": 1}, "In seconds; 60 if left out."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        try:
            words = shlex.shlex(options["command"], posix=True, punctuation_chars=True)
            words.whitespace_split = True
            self._words = [str(PurePosixPath(word)) for word in words if len(word) < 200]
        except ValueError as error:
            raise InputError(f"The command cannot be read: {error}.") from None
        self._listed = [str(PurePosixPath(name)) for name in options.get("files", ())]
        self._own: dict[str, str] = {}
        for name in [*self._listed, *self._words]:
            path = folder / name.replace("\0", "")
            if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                self.files.append(path)
                self._own[name] = pack(path.read_bytes()).replace("\r\n", "\n")
            elif name in self._listed:
                raise InputError(f"There is no file '{name}' in the suite's folder.")

    async def score(self, case: Case, transcript: Transcript) -> Score:
        # The agent is gone by now, so it never saw these files, and cannot have changed them.
        # But what the case hands out or asks for is the agent's work, unless `files` lists it.
        own = {n: t for n, t in self._own.items() if n in self._listed or not _is_asked(n, case)}
        files = {**changed(case.files, transcript.files), **own}
        stdin = "" if case.expected is None else as_text(case.expected)
        seconds = self.options.get("timeout", _VERIFIER_SECONDS)
        words = ("bash", "-c", self.options["command"])
        ran = await self.services.tool_runner.run(
            SandboxCommand(words, files, stdin, True, seconds=seconds)
        )
        if ran.code and self._is_broken(ran, case, transcript, files):
            # Else every arm would fail alike, and seem equivalent.
            more = "; `timeout` allows more" * ("ran past" in ran.fault)
            return Score(None, f"the verifier cannot run: {ran.fault}{more}")
        return passed(not ran.code, ran.fault if ran.err else _last(ran.out))

    def _is_broken(self, ran: Ran, case: Case, transcript: Transcript, files: Files) -> bool:
        frames = re.findall(r'File "(?:/workspace/)?([^"]+)"', ran.err)
        if frames and frames[-1] in transcript.files:
            return False
        lacking = re.findall(r"No module named '?(\w+)", ran.err)
        lacking += [
            w for w in self._words if w.endswith(_SCRIPTS) and w not in files and w in ran.err
        ]
        lacking += re.findall(r"(\S+): [^:]*$", f"?: {ran.err}") if ran.code == 127 else []
        return bool(ran.stopped) or any(not _is_asked(name, case) for name in lacking)


def _is_asked(name: str, case: Case) -> bool:
    name = name.removeprefix("./")
    return name in case.files or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", case.input))


def _last(out: str) -> str:
    return shorten(out.strip().rpartition("\n")[2], 300) or "the verifier failed"
