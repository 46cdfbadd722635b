"""Run the cases' set-up commands in the sandbox, and keep the files that they leave.

Each result is cached. Otherwise a command that reads the clock, as `git commit` does, would give
each arm other files, and each rerun other cache keys.
"""

from collections.abc import Iterable

from skilleval.cache.store import Entries
from skilleval.core.contents import Changes, changed, cut
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Case, SetupCommand
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.core.values import digest
from skilleval.tools.sandbox import Sandbox
from skilleval.tools.sandbox_records import Ran, SandboxCommand

_LONGEST_COMMAND = 200
_LONGEST_OUTPUT = 1500
_NOT_FOUND = ": command not found"
_IGNORED = ".setup-scripts"
_IGNORING = (
    "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.excludesFile "
    f'GIT_CONFIG_VALUE_0="$PWD/{_IGNORED}"; '
)


class SetupFailed(InputError):
    """A set-up command failed, which is a fault of the suite and of no arm."""


class Setups:
    def __init__(self, sandbox: Sandbox, store: Entries, offline: bool) -> None:
        self._sandbox = sandbox
        self._store = store
        self._offline = offline
        # These are the changes that each command made, by its cache key.
        self._changes: dict[str, Changes] = {}
        # Each case that was asked for stands beside its prepared self, which keeps its id() alive.
        self._cases: dict[int, tuple[Case, Case]] = {}

    async def run(self, cases: Iterable[Case]) -> None:
        """Run each command whose result is not cached, or raise SetupFailed."""
        for case in cases:
            files = case.files
            for command in case.setup:
                key = _key(command, files)
                # Reading the cache also lists the entry among those of the current run.
                changes = self._cached(key)
                if changes is None:
                    changes = await self._run(command, replace(case, files=files), key)
                files = changed(files, changes)

    def prepared(self, case: Case) -> Case | None:
        """Return the case with the files that its set-up left, or None if that has not run."""
        if not case.setup:
            return case
        if id(case) not in self._cases:
            files = case.files
            for command in case.setup:
                changes = self._cached(_key(command, files))
                if changes is None:
                    return None
                files = changed(files, changes)
            self._cases[id(case)] = (case, replace(case, files=dict(sorted(files.items()))))
        return self._cases[id(case)][1]

    def _cached(self, key: str) -> Changes | None:
        """Return a command's changes. Once known, they hold whatever another process stores."""
        if ran := self._store.get(key, Ran):
            self._changes.setdefault(key, ran.changes)
        return self._changes.get(key)

    async def _run(self, command: SetupCommand, case: Case, key: str) -> Changes:
        await self._sandbox.check()
        script = encodable(command.command)
        lent = {name: text for name, text in command.scripts.items() if name not in case.files}
        if lent:
            # Otherwise `git add -A` would commit the scripts, and the model could read them.
            lent[_IGNORED] = "".join(f"/{name}\n" for name in [*lent, _IGNORED])
            script = _IGNORING + script
        words = ("bash", "-e", "-c", script)
        files = {**case.files, **lent}
        ran = await self._sandbox.run(
            SandboxCommand(words, files, writable=True, seconds=command.seconds, whole=True)
        )
        # A pipe or a `$(...)` would hide the failure of a program that is missing.
        if ran.code or _NOT_FOUND in ran.err:
            raise SetupFailed(_failure(command, case, ran))
        kept = {name: text for name, text in ran.changes.items() if name not in lent}
        ran = Ran(0, "", "", changes=kept)
        # An offline result would stand in the way of the one that `cache import` may yet bring.
        if not self._offline:
            self._store.set(key, ran)
        self._changes[key] = ran.changes
        return ran.changes


def _key(command: SetupCommand, files: Changes) -> str:
    return "setup:" + digest(command.command, command.scripts, files)


def _failure(command: SetupCommand, case: Case, ran: Ran) -> Problem:
    cause = ran.stopped or f"it exited with code {ran.code}"
    if not ran.code:
        cause = "a program is missing"
    shown = shorten(command.command, _LONGEST_COMMAND)
    message = f"The set-up of case '{case.id}' failed at `{shown}`: {cause}."
    if output := (ran.out + ran.err).strip():
        message += f" It printed: {cut(output, _LONGEST_OUTPUT).rstrip('.')}."
    fix = "Correct it. It has no network, and sees only the case's `files` and its own script."
    if ran.timed_out:
        fix = "To allow more, write it as `{command: ..., timeout: SECONDS}`."
    return Problem(message, fix, command.path, command.line, kind="setup_failed")
