"""The validated skill, the provisional edits on top of it, and every edit's history."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from skilleval.commands.evolve.edits import Refused, applied, correcting, size_of
from skilleval.commands.evolve.result import Card, Edit, EditHistory, Fate
from skilleval.core.inputs import Skill
from skilleval.inputs.revise import editable

MOST_PROVISIONAL = 16
_IDLE_ROUNDS = 2


class Ledger:
    def __init__(self, original: Skill, most_chars: int) -> None:
        self.validated, self.most_chars = original, most_chars
        self.history: dict[str, EditHistory] = {}
        # In the order in which they apply. Within an epoch, it also holds the newly accepted.
        self.pending: list[str] = []
        # Each promoted edit, and the skill as it left it.
        self.lineage: list[tuple[str, Skill]] = []
        self._idle: Counter[str] = Counter()

    def record(self, epoch: int, edit: Edit, cards: Sequence[Card]) -> str:
        name = f"E{len(self.history) + 1}"
        self.history[name] = EditHistory(name, epoch, edit, tuple(cards))
        return name

    def note(self, name: str, **facts: Any) -> None:
        self.history[name] = replace(self.history[name], **facts)

    def close(self, name: str, fate: Fate, reason: str) -> None:
        self.note(name, fate=fate, reason=reason.rstrip("."))
        self.pending = [each for each in self.pending if each != name]

    def admit(self, name: str) -> None:
        """After the others; or in place of a provisional edit whose text it corrects."""
        entry = self.history[name]
        for place, other in enumerate(map(self.history.__getitem__, self.pending)):
            merged = correcting(other.edit, entry.edit) if other.provisional_in else None
            if merged and self._stands_for(place, merged, name):
                self.pending[place] = name
                self.close(other.id, "corrected", f"{name} takes its place")
                self.note(name, edit=merged, cards=(*other.cards, *entry.cards))
                if not merged.text.strip():
                    self.close(name, "corrected", f"it only takes back {other.id}")
                return
        self.pending.append(name)

    def _stands_for(self, place: int, merged: Edit, name: str) -> bool:
        """Whether that gives the skill that was replayed. Its words may stand elsewhere too."""
        edits = [self.history[each].edit for each in self.pending]
        edits[place : place + 1] = [merged] * bool(merged.text.strip())
        try:
            replayed = self.with_edits([*self.pending, name])
            return editable(reduce(applied, edits, self.validated)) == editable(replayed)
        except Refused:
            return False

    def with_edits(self, names: Sequence[str]) -> Skill:
        """Raises Refused."""
        skill = self.validated
        for name in names:
            skill = applied(skill, self.history[name].edit)
        # One that is over its budget already may still shrink.
        if (size := size_of(skill)) > max(self.most_chars, size_of(self.validated)):
            raise Refused(f"it breaks the size budget: {size:,} of {self.most_chars:,} characters")
        return skill

    def working(self) -> Skill:
        """First closes any edit that no longer fits with those before it."""
        kept = list[str]()
        for name in self.pending:
            try:
                self.with_edits([*kept, name])
                kept.append(name)
            except Refused as refusal:
                self.close(name, "rejected", f"with the other edits, {refusal}")
        return self.with_edits(kept)

    def promote(self, epoch: int) -> None:
        for name in self.pending:
            self.validated = applied(self.validated, self.history[name].edit)
            self.lineage.append((name, self.validated))
            self.note(name, promoted_in=epoch)
            self.close(name, "promoted", f"validation confirmed it in epoch {epoch}")

    def hold(self, epoch: int, gained: bool, reason: str) -> None:
        """After a validation that did not pass."""
        for name in self.pending:
            if (since := self.history[name].provisional_in) is not None:
                self._idle[name] = 0 if gained else self._idle[name] + 1
            self.note(
                name, provisional_in=since or epoch, fate="too few cases to tell", reason=reason
            )
            if self._idle[name] == _IDLE_ROUNDS:
                self.close(name, "dropped", f"{_IDLE_ROUNDS} more validations showed no gain")
        for name in self.pending[MOST_PROVISIONAL:]:
            self.close(name, "dropped", f"the ledger holds {MOST_PROVISIONAL} edits")
