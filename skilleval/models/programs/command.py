"""Any command that takes a prompt on standard input and answers on standard output."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.values import digest
from skilleval.models.programs.base import Launch, Place, Program, Reading, joined
from skilleval.models.programs.process import Ended

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".ps1", ".jar")
_NEEDS_A_SHELL = re.compile(r"[|&;<>$`*~\n]|^\s*\w+=")
_NOT_FOUND = (126, 127)


class Command(Program):
    NAME = "command"
    INSTALL = "Check --agent-command."

    @property
    def _text(self) -> str:
        return self.settings.agent_command or ""

    def _words(self) -> list[str]:
        """It runs elsewhere, so scripts that are named from here get their whole paths."""
        try:
            words = [word.strip('"') if os.name == "nt" else word for word in self._split()]
        except ValueError as error:
            raise InputError(f"--agent-command cannot be read: {error}.") from None
        return [
            str(Path(word).absolute())
            if word.endswith(_SCRIPTS) and self.SKILLS not in word and os.path.isfile(word)  # noqa: PTH113
            else word
            for word in words
        ]

    def _split(self) -> list[str]:
        return shlex.split(self._text, posix=os.name != "nt")

    def _command(self) -> list[str]:
        words, text = self._words(), self._text
        if not _NEEDS_A_SHELL.search(re.sub(r"'[^']*'", "", text)):
            return [self.locate(words[0]), *words[1:]]
        for typed, whole in zip(self._split(), words, strict=True):
            if typed != whole:
                quoted = shlex.quote(whole).replace("\\", r"\\")
                text = re.sub(rf"(?<!\S){re.escape(typed)}(?!\S)", quoted, text)
        return ["cmd", "/c", text] if os.name == "nt" else ["/bin/sh", "-c", text]

    def version(self) -> str:
        """By the content of the program and of the scripts that the command names."""
        named = [self._command()[0], *(w for w in self._words() if w.endswith(_SCRIPTS))]
        paths = [Path(word) for word in named if os.path.isfile(word)]  # noqa: PTH113
        return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in paths])[:8]

    def options(self) -> list[object]:
        return [self._text]

    @contextmanager
    def launch(self, system: str, prompt: str, place: Place) -> Iterator[Launch]:
        yield Launch(self._command(), self.environment(), joined(system, prompt))

    def read(self, ended: Ended) -> Reading:
        if ended.code in _NOT_FOUND:
            raise InputError(f"The agent's command does not start: {ended.err[-200:].strip()}")
        if ended.code:
            return Reading(error=f"exit code {ended.code}: {ended.err or ended.out}".strip(": "))
        return Reading(answer=ended.out)
