"""The fresh folder in which an agent works, and what is kept of its work there."""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skilleval.core.calls import Action, Trace
from skilleval.core.contents import (
    Changes,
    Files,
    TooLarge,
    changed,
    changes_between,
    cut,
    read_files,
    write_files,
)
from skilleval.core.errors import CallFailed
from skilleval.core.records import replace
from skilleval.core.text import encodable
from skilleval.models.keys import keys_set
from skilleval.models.programs.base import Reading
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.programs.repositories import prepare_repositories, what_git_would_run

_LONGEST_RESULT = 20_000
# A shorter secret may be an ordinary word, and blanking that would change an answer's score.
_SHORTEST_IN_AN_ANSWER = 12
# A program's sandbox leaves these empty folders behind.
_PLACEHOLDER = re.compile(r"\.git/|\.(claude|agents|codex)/(.*/)?")
# The programs read their settings from these.
_SETTINGS = re.compile(
    r"(^|/)(\.(claude|agents|codex|gemini|opencode|mcp\.json)|opencode\.jsonc?"
    r"|\.github/(copilot|extensions|hooks|lsp\.json|mcp\.json))(/|$)",
    re.IGNORECASE,
)


def blankable(secrets: Sequence[str], shortest: int) -> list[str]:
    """Return the secrets that are long enough to blank, longest first."""
    tokens = [re.sub(r"(?i)^(Bearer|Basic) +", "", secret) for secret in secrets]
    return sorted((token for token in tokens if len(token) >= shortest), key=len, reverse=True)


class Cleaner:
    """Takes keys out of a text, and the folder's random name, which would make answers differ."""

    def __init__(self, work: Path, task_texts: Sequence[str], secrets: Sequence[str] = ()) -> None:
        self.found_a_key = False
        self._work = str(work)
        keys = [*blankable(secrets, _SHORTEST_IN_AN_ANSWER), *keys_set()]
        # What stands in the task is no secret, and may be the right answer.
        self._keys = [key for key in keys if not any(key in text for text in task_texts)]

    def clean(self, text: str) -> str:
        in_json = json.dumps(self._work)[1:-1]
        text = text.replace(self._work, ".").replace(in_json, ".")
        return encodable(self.without_keys(text))

    def without_keys(self, text: str) -> str:
        for key in self._keys:
            if key in text:
                text = text.replace(key, "[key]")
                self.found_a_key = True
        return text


class TrialFolder:
    def __init__(self, root: Path, given: Files, skills_folder: str, off_limits: OffLimits) -> None:
        self.work = root / "work"
        self.scratch = root / "tmp"
        self._given = given
        self._skills_folder = skills_folder
        self._off_limits = off_limits
        self.work.mkdir()
        self.scratch.mkdir()
        write_files(self.work, given)
        prepare_repositories(self.work, given)
        self._before = self._files()

    def outcome(
        self,
        reading: Reading,
        prompts: Sequence[str],
        secrets: Sequence[str] = (),
    ) -> tuple[str, Trace]:
        """Return the agent's answer and the trace of what it did, both free of keys."""
        cleaner = Cleaner(self.work, [*prompts, *self._given.values()], secrets)
        answer = cleaner.clean(reading.answer)
        trace = _trace(reading, self.changes_in(self._files()), cleaner)
        if breach := self._off_limits.breach(trace.actions, self._given):
            raise CallFailed(f"the trial is contaminated: the agent {breach}")
        return answer, trace

    def _files(self) -> dict[str, str]:
        try:
            return read_files(self.work, self._given)
        except TooLarge as error:
            raise CallFailed(str(error)) from None

    def changes_in(self, files: Files) -> Changes:
        """Leave out what a sandbox left, and skills' folders, which would tell a judge the arm."""
        skills = tuple(
            "/".join(name.split("/")[:3]) + "/"
            for name in self._given
            if name.startswith(self._skills_folder)
        )
        return {
            name: text
            for name, text in changes_between(self._before, files).items()
            if not name.startswith(skills) and not _PLACEHOLDER.fullmatch(name)
        }

    def setting_among(self, files: Files, changes: Changes) -> str | None:
        """Name a change through which a program could run outside the agent's sandbox."""
        for name in changes:
            if _SETTINGS.search(name):
                return name
        if changes and what_git_would_run(files) is None:
            return what_git_would_run(changed(files, changes))
        return None


@contextmanager
def trial_folder(given: Files, skills_folder: str, off_limits: OffLimits) -> Iterator[TrialFolder]:
    with tempfile.TemporaryDirectory(prefix="task-", ignore_cleanup_errors=True) as name:
        yield TrialFolder(Path(name).resolve(), given, skills_folder, off_limits)


def _kept_result(action: Action, cleaner: Cleaner) -> str:
    result = cleaner.clean(action.result)
    # Our own record is JSON, which is read again.
    return result if action.served else cut(result, _LONGEST_RESULT)


def _trace(reading: Reading, changes: Changes, cleaner: Cleaner) -> Trace:
    actions = tuple(
        replace(
            action,
            arguments=cleaner.clean(action.arguments),
            result=_kept_result(action, cleaner),
        )
        for action in reading.actions
    )
    files = {name: text and cleaner.without_keys(text) for name, text in changes.items()}
    notes = [f"Contamination: the agent had {each}." for each in dict.fromkeys(reading.foreign)]
    if reading.denied:
        notes.append(
            "The agent's permissions refused a tool call; `show` has the reason. On Linux, Claude "
            "Code refuses most commands unless bubblewrap and socat are installed."
        )
    if cleaner.found_a_key:
        notes.append(
            "The agent wrote one of your keys, which was replaced by [key] before scoring."
        )
    return Trace(actions, files, reading.step_limit, tuple(notes))
