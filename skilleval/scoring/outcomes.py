"""Metrics on what an agent did and left behind, whatever it then said."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.contents import changed, is_binary, pack
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import BOOLEAN, TEXT, TEXTS, about, record
from skilleval.core.text import listing, shorten
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import as_text
from skilleval.environments.sandbox import Command
from skilleval.scoring.rule import Rule, passed
from skilleval.scoring.text import Contains, Exact, Regex

# So that one suite can run in our loop and in real agents.
_SAME_TOOL = {
    "bash": "shell",
    "read": "read_file",
    **dict.fromkeys(("write", "edit", "file_change"), "write_file"),
}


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
        path=about(TEXT, "In the working folder. * matches within a name."),
        equals=TEXT,
        contains=TEXTS,
        pattern=TEXT,
        absent=about(BOOLEAN, "Passes if there is no such file."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        kinds = {"equals": (Exact, "value"), "contains": (Contains, "value")}
        self._checks = [
            kind({name: options[key]}, folder)
            for key, (kind, name) in {**kinds, "pattern": (Regex, "pattern")}.items()
            if key in options
        ]
        self._path = PurePosixPath("/", options["path"].strip().replace("\\", "/"))
        if self._checks and options.get("absent"):
            raise InputError("A file that is `absent` has no content to check.")

    async def score(self, case: Case, transcript: Transcript) -> Score:
        left = changed(case.files, transcript.files)
        names = [n for n in left if self._path in (p := PurePosixPath("/", n), *p.parents)]
        names += [name for name in left if PurePosixPath("/", name).match(str(self._path))]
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
        calls = [call for step in transcript.steps for call in step.reply.tool_calls]
        start = 0
        for wanted in self.options["tools"]:
            name, _, text = (part.strip() for part in wanted.partition(":"))
            places = [
                n
                for n, call in enumerate(calls)
                if n >= start and _same(call.name) == _same(name) and text in call.arguments
            ]
            if self.options.get("negate"):
                if places:
                    return Score(0.0, f"it called {wanted}")
            elif not places:
                made = listing([call.name for call in calls], 10) or "none"
                return Score(0.0, f"no call of {wanted}{' in turn' * bool(start)}; calls: {made}")
            elif self.options.get("in_order"):
                start = places[0] + 1
        return Score(1.0)


def _same(tool: str) -> str:
    return _SAME_TOOL.get(tool.lower(), tool.lower())


class Verifier(Rule):
    needs_answer, needs_workspace, needs_sandbox = False, True, True
    OPTIONS = record(
        ["command"],
        command=about(TEXT, "Exit code 0 passes. It gets `expected` on standard input."),
        files=about(TEXTS, "Relative to the suite. Those that the command names need no listing."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        try:
            words = shlex.split(options["command"])
        except ValueError as error:
            raise InputError(f"The command cannot be read: {error}.") from None
        scripts = [word for word in words if word.endswith((".py", ".sh"))]
        named = [word for word in scripts if ".." not in word and (folder / word).is_file()]
        self._own: dict[str, str] = {}
        for name in [*options.get("files", ()), *(n for n in named if not n.startswith("/"))]:
            path = folder / name
            if not (path.resolve().is_relative_to(folder.resolve()) and path.is_file()):
                raise InputError(f"There is no file '{name}' in the suite's folder.")
            self.files.append(path)
            text = pack(path.read_bytes())
            self._own[str(PurePosixPath(name))] = text.replace("\r\n", "\n")

    async def score(self, case: Case, transcript: Transcript) -> Score:
        # The agent is gone by now, so it never saw these files, and cannot have changed them.
        # But a script that the case hands out is the agent's to mend, unless `files` lists it.
        theirs = case.files.keys() - set(self.options.get("files", ()))
        own = {name: text for name, text in self._own.items() if name not in theirs}
        files = {**changed(case.files, transcript.files), **own}
        stdin = "" if case.expected is None else as_text(case.expected)
        command = Command(("bash", "-c", self.options["command"]), files, stdin, writable=True)
        ran = await self.services.workbench.run(command)
        lacking = re.search(r"No module named '?(\w+)", ran.err)
        # Else every arm would fail alike, and seem equivalent. The agent's own work is fair game.
        if ran.code and (lacking or ran.code == 127):
            what = lacking[1] if lacking else re.findall(r"(\S+): [^:]*$", f"?: {ran.err}")[-1]
            if what.removeprefix("./") not in case.input:
                return Score(None, f"the verifier cannot run: {ran.fault}")
        return passed(not ran.code, ran.fault if ran.err or ran.stopped else _last(ran.out))


def _last(out: str) -> str:
    return shorten(out.strip().rpartition("\n")[2], 300) or "the verifier failed"
