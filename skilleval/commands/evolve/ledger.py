"""The ledger holds the validated skill, the edits that are pending, and every edit's history.

An edit is promoted into the validated skill when a validation confirms it. Until then it is
pending, and once it has outlasted a validation it is called provisional. The working skill is the
validated skill with all pending edits.

The editor is shown the reasons of rejected and dropped edits, so their wording is in cache keys.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from skilleval.commands.evolve.edits import EditRefused, apply_edit, corrected_by, size_of
from skilleval.commands.evolve.result import Card, Edit, EditHistory, Fate
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.inputs.revise import editable

_MOST_PROVISIONAL = 16
# A provisional edit is dropped after this many validations in a row that show no gain.
_MOST_WITHOUT_GAIN = 2


class Ledger:
    def __init__(self, original: Skill, max_chars: int) -> None:
        self.validated = original
        self.max_chars = max_chars
        self.history: dict[str, EditHistory] = {}
        # These ids are in the order in which their edits apply.
        self.pending: list[str] = []
        # This holds the id of each promoted edit, and the skill as that edit left it.
        self.promotions: list[tuple[str, Skill]] = []
        self._validations_without_gain: Counter[str] = Counter()

    def record(self, epoch: int, edit: Edit, cards: Sequence[Card]) -> str:
        """Start the history of a new edit, and return its id."""
        edit_id = f"E{len(self.history) + 1}"
        self.history[edit_id] = EditHistory(edit_id, epoch, edit, tuple(cards))
        return edit_id

    def update(self, edit_id: str, **fields: Any) -> None:
        self.history[edit_id] = replace(self.history[edit_id], **fields)

    def close(self, edit_id: str, fate: Fate, reason: str) -> None:
        """Give an edit its final fate, so that it is no longer pending."""
        self.update(edit_id, fate=fate, reason=reason.rstrip("."))
        self.pending = [other_id for other_id in self.pending if other_id != edit_id]

    def admit(self, edit_id: str) -> None:
        """Make an edit pending: after the others, or in place of a provisional one it corrects."""
        new = self.history[edit_id]
        for position, earlier_id in enumerate(self.pending):
            earlier = self.history[earlier_id]
            if not earlier.provisional_in:
                continue
            merged = corrected_by(earlier.edit, new.edit)
            if merged and self._gives_same_skill(position, merged, edit_id):
                self.pending[position] = edit_id
                self.close(earlier_id, "corrected", f"{edit_id} takes its place")
                self.update(edit_id, edit=merged, cards=(*earlier.cards, *new.cards))
                if not merged.text.strip():
                    self.close(edit_id, "corrected", f"it only takes back {earlier_id}")
                return
        self.pending.append(edit_id)

    def _gives_same_skill(self, position: int, merged: Edit, edit_id: str) -> bool:
        """Tell whether `merged`, in place of a pending edit, gives the skill that was replayed.

        It may not, because the words that the new edit quotes can stand elsewhere too.
        """
        edits = [self.history[pending_id].edit for pending_id in self.pending]
        if merged.text.strip():
            edits[position] = merged
        else:
            del edits[position]
        try:
            replayed = self.with_edits([*self.pending, edit_id])
            return editable(self._apply_all(edits)) == editable(replayed)
        except EditRefused:
            return False

    def with_edits(self, edit_ids: Sequence[str]) -> Skill:
        """Return the validated skill with these edits, or raise EditRefused."""
        skill = self._apply_all(self.history[edit_id].edit for edit_id in edit_ids)
        self._check_size(skill)
        return skill

    def _apply_all(self, edits: Iterable[Edit]) -> Skill:
        skill = self.validated
        for edit in edits:
            skill = apply_edit(skill, edit)
        return skill

    def _check_size(self, skill: Skill) -> None:
        size = size_of(skill)
        # A skill that is over its budget already may still shrink.
        if size > max(self.max_chars, size_of(self.validated)):
            raise EditRefused(
                f"it breaks the size budget: {size:,} of {self.max_chars:,} characters"
            )

    def settle_working_skill(self) -> Skill:
        """Reject pending edits that no longer fit with earlier ones. Return the working skill."""
        skill = self.validated
        for edit_id in list(self.pending):
            try:
                edited = apply_edit(skill, self.history[edit_id].edit)
                self._check_size(edited)
            except EditRefused as refusal:
                self.close(edit_id, "rejected", f"with the other edits, {refusal}")
            else:
                skill = edited
        return skill

    def promote(self, epoch: int) -> None:
        """Make every pending edit a part of the validated skill."""
        for edit_id in list(self.pending):
            self.validated = apply_edit(self.validated, self.history[edit_id].edit)
            self.promotions.append((edit_id, self.validated))
            self.update(edit_id, promoted_in=epoch)
            self.close(edit_id, "promoted", f"validation confirmed it in epoch {epoch}")

    def keep_provisionally(self, epoch: int, gained: bool, reason: str) -> None:
        """Keep the pending edits after a validation that did not confirm them, within limits."""
        without_gain = self._validations_without_gain
        for edit_id in list(self.pending):
            if self.history[edit_id].provisional_in is None:
                self.update(edit_id, provisional_in=epoch)
            elif gained:
                without_gain[edit_id] = 0
            else:
                without_gain[edit_id] += 1
            self.update(edit_id, fate="too few cases to tell", reason=reason)
            if without_gain[edit_id] == _MOST_WITHOUT_GAIN:
                why = f"{_MOST_WITHOUT_GAIN} more validations showed no gain"
                self.close(edit_id, "dropped", why)
        for edit_id in self.pending[_MOST_PROVISIONAL:]:
            self.close(edit_id, "dropped", f"the ledger holds {_MOST_PROVISIONAL} edits")
