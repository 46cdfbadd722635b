"""Put each draft to a person, and save each of their decisions at once."""

from typing import Any, Protocol

from skilleval.commands.review.drafts.advice import how_to_get_evidence
from skilleval.commands.review.drafts.form import entry_in, form_of
from skilleval.commands.review.drafts.page import BIAS, draft_lines
from skilleval.commands.review.drafts.session import Session
from skilleval.commands.review.drafts.typing_in import HOW, typed_in
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.inputs import Case
from skilleval.core.text import count
from skilleval.inputs.in_place.suite_editor import ChangedMeanwhile

# A person types the whole word, or its first letter.
_ACTIONS = ("accept", "edit", "type", "drop", "skip", "quit")


class Terminal(Protocol):
    # This is the command that starts the person's editor. It is empty if they have set none.
    editor: str

    def say(self, text: str) -> None: ...

    def ask(self, question: str) -> str | None:
        """Return the line that was typed, or None after Ctrl-D."""

    def edit(self, text: str) -> str:
        """Open the text in the editor, and return what was saved."""


class Dialogue:
    def __init__(self, session: Session, terminal: Terminal) -> None:
        self._session = session
        self._terminal = terminal
        self._skipped: set[str] = set()
        # This is an edit of the present case that could not be saved, as a form.
        self._unsaved: str | None = None

    def hold(self) -> None:
        session = self._session
        drafts = [session.draft_of(case) for case in self._waiting()]
        self._terminal.say(f"{session.editor.file} has {count(len(drafts), 'draft')}.")
        for line in (*session.stops, *how_to_get_evidence(session, drafts), BIAS):
            self._terminal.say(line)
        try:
            while waiting := self._waiting():
                done = len(session.accepted) + len(session.dropped) + len(self._skipped)
                self._terminal.say(f"\n--- {done + 1} of {done + len(waiting)} ---")
                self._terminal.say("\n".join(draft_lines(session.draft_of(waiting[0]))))
                if not self._settle(waiting[0]):
                    break
        finally:
            self._hand_back_the_edit()

    def _waiting(self) -> list[Case]:
        return [case for case in self._session.drafted() if case.id not in self._skipped]

    def _settle(self, case: Case) -> bool:
        """Ask until something is saved or skipped. Return False if the person quits."""
        while (action := self._choice()) != "quit":
            try:
                if self._carry_out(action, case):
                    self._hand_back_the_edit()
                    return True
            except ChangedMeanwhile as error:
                self._terminal.say(f"{error} The review goes on with the file as it is now.")
                self._read_again(case)
                return True
            except InputError as error:
                self._terminal.say(str(error))
                if self._unsaved:
                    self._terminal.say("Your edit is not saved yet. Choose edit to mend it.")
        return False

    def _choice(self) -> str:
        edit = "[e]dit, [t]ype an edit here" if self._terminal.editor else "[e]dit"
        while True:
            reply = self._terminal.ask(f"[a]ccept, {edit}, [d]rop, [s]kip or [q]uit?")
            if reply is None:
                return "quit"
            for action in _ACTIONS:
                if reply.lower() in (action, action[0]):
                    return action

    def _carry_out(self, action: str, case: Case) -> bool:
        """Return False if nothing came of it."""
        if action == "accept":
            self._session.decide(accepted=[case])
        elif action == "drop":
            self._session.decide(dropped=[case])
        elif action == "skip":
            self._skipped.add(case.id)
        else:
            return self._edit(case, in_editor=action == "edit" and bool(self._terminal.editor))
        return True

    def _edit(self, case: Case, in_editor: bool) -> bool:
        old = self._session.editor.entry_of(case)
        if in_editor:
            self._unsaved = self._terminal.edit(self._unsaved or form_of(old))
            new = entry_in(self._unsaved, old)
        else:
            new = self._typed_in(old)
            self._unsaved = form_of(new)
        if new == old:
            self._unsaved = None
            self._terminal.say("Nothing was changed.")
            if in_editor:
                self._terminal.say("If your editor has a window, have it wait: `code --wait`.")
            return False
        edited = self._session.edit(case, new)
        self._unsaved = None
        self._terminal.say("The edit is saved. The case is a draft until you accept it.")
        try:
            self._session.measure([edited])
        except (InputError, RunStopped) as error:
            self._terminal.say(f"The edited case was not tried. {error}")
        return True

    def _typed_in(self, old: dict[str, Any]) -> dict[str, Any]:
        start = entry_in(self._unsaved, old) if self._unsaved else old
        self._terminal.say(HOW)
        return typed_in(start, self._terminal.ask)

    def _read_again(self, case: Case) -> None:
        """Keep an unsaved edit only if it would overwrite nothing of the other person's."""
        self._session.reload()
        if self._waiting()[:1] != [case]:
            self._hand_back_the_edit()
        elif self._unsaved:
            self._terminal.say("Your edit is kept. Choose edit to save it.")

    def _hand_back_the_edit(self) -> None:
        if self._unsaved:
            self._terminal.say(f"This edit was not saved:\n{self._unsaved}")
        self._unsaved = None
