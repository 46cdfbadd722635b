"""A command line, kept in its parts, so that advice can repeat it or make another from it.

Every command that skilleval prints for the user to run is written by `Invocation.line`.
"""

import os
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Self

from msgspec import Struct

from skilleval.core.records import replace
from skilleval.core.settings import OPTIONS, flag_of, type_of
from skilleval.core.text import listing

Word = str | Path | int | float
# An author can review so many drafted cases at one sitting.
_DRAFTS = 10


def _shared_flags() -> frozenset[str]:
    flags = {flag_of(name) for name in OPTIONS}
    switches = [name for name in OPTIONS if type_of(name) is bool]
    flags |= {flag_of(f"no_{name}") for name in switches}
    # Another command needs a folder of its own, and the user has yet to agree to its cost.
    return frozenset(flags - {"--out", "--yes", "--offline"})


_CARRIED_OVER = _shared_flags()
# Drafting runs no trial, and a limit that suits an answer would cut its cases short.
_ONLY_FOR_TRIALS = frozenset({"--max-tokens", "--max-steps", "--repeats"})


class Invocation(Struct, frozen=True):
    command: str
    arguments: tuple[str, ...] = ()
    # Each is a flag and its value. A switch has None.
    options: tuple[tuple[str, str | None], ...] = ()
    # These flags were given with a secret, which is not kept.
    withheld: tuple[str, ...] = ()
    # It was typed in this folder. None stands for the working folder.
    folder: str | None = None

    def has(self, flag: str) -> bool:
        return any(name == flag for name, _ in self.options)

    def value_of(self, flag: str) -> str | None:
        return dict(self.options).get(flag)

    def without(self, *flags: str) -> Self:
        return replace(self, options=tuple(each for each in self.options if each[0] not in flags))

    def with_flag(self, flag: str, value: Word | None = None) -> Self:
        """Return the command with this flag, in place of any value that it had."""
        option = (flag, None if value is None else str(value))
        return replace(self, options=(*self.without(flag).options, option))

    def for_command(self, command: str, *paths: Word, keep: Collection[str] = ()) -> Self:
        """Return another command, with the same model, judge and other shared flags.

        Of the first command's own flags, it has only those in `keep`.
        """
        carried = _CARRIED_OVER.union(keep)
        if command == "init":
            carried -= _ONLY_FOR_TRIALS
        return replace(
            self,
            command=command,
            arguments=tuple(map(str, paths)),
            options=tuple(each for each in self.options if each[0] in carried),
            withheld=tuple(flag for flag in self.withheld if flag in carried),
        )

    def path(self, given: str | Path) -> Path:
        """Return where a path that this command names is found from the working folder."""
        return Path(self.folder or "", given)

    def is_elsewhere(self) -> bool:
        return self.folder is not None and Path(self.folder) != Path.cwd()

    def line(self) -> str:
        """Write the command for a shell that stands in the working folder."""
        words = ["skilleval", self.command]
        # After `--`, no word is read as a flag. So the flags must then come first.
        if any(word.startswith("-") for word in self.arguments):
            words += [*self._option_words(), "--", *self.arguments]
        else:
            words += [*self.arguments, *self._option_words()]
        line = shlex.join(words)
        if not self.is_elsewhere():
            return line
        # Its paths, its skilleval.toml and its git repository all depend on the folder.
        return f"(cd {shlex.quote(_way_to(Path(str(self.folder))))} && {line})"

    def _option_words(self) -> Iterator[str]:
        for flag, value in self.options:
            yield flag
            if value is not None:
                yield value

    def reminder(self) -> str:
        """Say what the user must put back into the command, if anything."""
        if not self.withheld:
            return ""
        return f"Give {listing(self.withheld)} again as you did before: a secret is never shown."


def _way_to(folder: Path) -> str:
    # A shell takes `..` back through a link, so only a way down is written as a relative path.
    if folder.is_relative_to(Path.cwd()):
        return os.path.join(os.curdir, folder.relative_to(Path.cwd()))  # noqa: PTH118 (keeps ./)
    return str(folder)


def plain_command(command: str, *arguments: Word) -> Invocation:
    """Return a command that needs none of the user's flags."""
    return Invocation(command, tuple(map(str, arguments)))


def drafting_for(skill: Word, typed: Invocation | None) -> Invocation:
    """Return the command that drafts a few cases for a skill, with the model that was `typed`."""
    command = typed.for_command("init", skill) if typed else plain_command("init", skill)
    return command.without("--margin").with_flag("--cases", _DRAFTS)


_current: ContextVar[Invocation | None] = ContextVar("invocation", default=None)


@contextmanager
def invoked_as(invocation: Invocation) -> Iterator[None]:
    """Tell all that runs within the block what the user typed."""
    token = _current.set(invocation)
    try:
        yield
    finally:
        _current.reset(token)


def current_invocation() -> Invocation | None:
    """Return what the user typed. A call from Python has none."""
    return _current.get()
