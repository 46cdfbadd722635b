"""Screen edits one at a time, by replaying the steps that their cards point to.

The editor is shown why an edit was rejected, so the wording of those reasons is in cache keys.
"""

from collections.abc import Sequence

from skilleval.analysis.report import STRATUM_DROP
from skilleval.commands.evolve.editor import Editor, Ruling
from skilleval.commands.evolve.edits import EditRefused
from skilleval.commands.evolve.leaks import LeakCheck
from skilleval.commands.evolve.ledger import Ledger
from skilleval.commands.evolve.replay import Replayer
from skilleval.commands.evolve.result import ReplayCheck, Replayed
from skilleval.core.inputs import Case, Skill
from skilleval.core.text import count, points
from skilleval.runs.context import RunContext

# An edit is replayed as it was written, and after each of up to two revisions.
_MOST_TRIES = 3


class Screening:
    """Checks single edits, and closes in the ledger those that fail."""

    def __init__(
        self,
        context: RunContext,
        editor: Editor,
        ledger: Ledger,
        replayer: Replayer,
        leaks: LeakCheck,
    ) -> None:
        self._observer = context.observer
        self._editor = editor
        self._ledger = ledger
        self._replayer = replayer
        self._leaks = leaks

    def accepts(self, epoch: int, edit_id: str, working: Skill, replay: bool) -> bool:
        """Tell whether a new edit may go on to validation. The editor may revise it on the way."""
        for try_number in range(1, _MOST_TRIES + 1):
            try:
                edited = self._skill_with(edit_id)
            except EditRefused as refusal:
                self._reject(edit_id, str(refusal))
                return False
            if not replay:
                return True
            ruling = self._first_replay(epoch, edit_id, working, edited, try_number)
            if ruling.verdict == "accept":
                return True
            if ruling.revised is None:
                self._reject(edit_id, f"in replay, {ruling.reason}")
                return False
            if try_number < _MOST_TRIES:
                self._ledger.update(edit_id, edit=ruling.revised)
        self._reject(edit_id, f"no revision mended it: {ruling.reason}")
        return False

    def recheck(self, epoch: int, edit_id: str, guard_cases: Sequence[Case]) -> None:
        """Check a pending edit again, after a validation that did not confirm it.

        It is replayed on top of the surviving edits before it, so that of two edits that say the
        same, one stays.
        """
        ledger = self._ledger
        ledger.settle_working_skill()
        if edit_id not in ledger.pending:
            return
        earlier = ledger.pending[: ledger.pending.index(edit_id)]
        before = ledger.with_edits(earlier)
        after = ledger.with_edits([*earlier, edit_id])
        ruling = self._second_replay(epoch, edit_id, before, after)
        if ruling.verdict == "reject":
            self._reject(edit_id, f"replayed again, {ruling.reason}")
        elif guard_cases and self._breaks(guard_cases, f"{epoch}-{edit_id}", before, after):
            cases = count(len(guard_cases), "training case")
            least = points(STRATUM_DROP, sign=False)
            self._reject(edit_id, f"it costs {least} points or more on {cases} that went well")

    def _skill_with(self, edit_id: str) -> Skill:
        """Return the working skill with a new edit, or raise EditRefused."""
        entry = self._ledger.history[edit_id]
        if not entry.cards:
            raise EditRefused("it cites no card")
        self._leaks.check(entry.edit)
        return self._ledger.with_edits([*self._ledger.pending, edit_id])

    def _first_replay(
        self, epoch: int, edit_id: str, before: Skill, after: Skill, try_number: int
    ) -> Ruling:
        self._observer.say(f"Epoch {epoch}: replaying {edit_id}.")
        cards = self._ledger.history[edit_id].cards
        stage = f"{epoch}-{edit_id}-replay{try_number}"
        replays = self._replayer.replay(stage, before, after, cards)
        if _all_same(replays):
            # Three ties can be chance, of the seeds or of the cases.
            replays = self._replayer.replay(f"{stage}b", before, after, cards, latest=True)
        if_same = Ruling("reject", "the agent acted just as it did without the edit")
        return self._rule_on(epoch, edit_id, before, replays, if_same)

    def _second_replay(self, epoch: int, edit_id: str, before: Skill, after: Skill) -> Ruling:
        self._observer.say(f"Epoch {epoch}: replaying {edit_id}.")
        cards = self._ledger.history[edit_id].cards
        stage = f"{epoch}-{edit_id}-again"
        replays = self._replayer.replay(stage, before, after, cards, latest=True)
        if_same = Ruling("accept", "this replay showed no difference, and the first did")
        return self._rule_on(epoch, edit_id, before, replays, if_same)

    def _rule_on(
        self, epoch: int, edit_id: str, before: Skill, replays: Sequence[Replayed], if_same: Ruling
    ) -> Ruling:
        """Record the verdict on some replays. The editor is asked only if they differ."""
        entry = self._ledger.history[edit_id]
        if _all_same(replays):
            ruling = if_same
        else:
            ruling = self._editor.judge(before, entry.edit, entry.cards, replays)
        check = ReplayCheck(epoch, entry.edit, ruling.verdict, ruling.reason, tuple(replays))
        self._ledger.update(edit_id, checks=(*entry.checks, check))
        return ruling

    def _breaks(self, guard_cases: Sequence[Case], stage: str, before: Skill, after: Skill) -> bool:
        """Tell whether an edit breaks cases that went well, which its own replays cannot show."""
        # The score must fall twice, since one look at a dozen trials can mislead.
        for look in (1, 2):
            fall = self._replayer.fall_in_score(f"{stage}-guard{look}", before, after, guard_cases)
            if fall < STRATUM_DROP:
                return False
        return True

    def _reject(self, edit_id: str, reason: str) -> None:
        self._ledger.close(edit_id, "rejected", reason)


def _all_same(replays: Sequence[Replayed]) -> bool:
    return all(replay.same for replay in replays)
