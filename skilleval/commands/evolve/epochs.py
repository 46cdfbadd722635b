"""Run the epochs, each of which trains, writes edits, replays them and validates them.

Nothing here is given a test case.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skilleval.analysis.harms import worse_parts
from skilleval.analysis.scores import Scores
from skilleval.commands.evolve.editor import Editor
from skilleval.commands.evolve.edits import size_of
from skilleval.commands.evolve.leaks import LeakCheck
from skilleval.commands.evolve.ledger import Ledger
from skilleval.commands.evolve.replay import Replayer
from skilleval.commands.evolve.result import Card, Validation
from skilleval.commands.evolve.screening import Screening
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.text import count, listing, points
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.attempts import Attempt, attempts_in
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext

# One epoch uses at most this many failed trials, windows of cards, and guard cases. A guard case
# is a training case that went well, and that an edit must not break.
MOST_FAILURES = 16
MOST_WINDOWS = 3
MOST_GUARD_CASES = 12
_MOST_OPEN_CARDS = 48
_MOST_FAILED_EDITS_SHOWN = 8


class EpochRules(Struct, frozen=True):
    """The settings that hold for every epoch of one command."""

    training: Sequence[Case]
    validation: Sequence[Case]
    # At most this many epochs are run.
    epochs: int
    # This is the significance level of each epoch's validation.
    alpha: float
    replay: bool
    carry_over: bool

    @property
    def validation_units(self) -> int:
        """The number of validation cases, where a group counts as one."""
        return len({case.unit for case in self.validation})


class Epochs:
    """Runs one epoch after another, and keeps what they hand on to each other."""

    def __init__(
        self,
        context: RunContext,
        subject: Subject,
        experiment: Experiment,
        editor: Editor,
        ledger: Ledger,
        rules: EpochRules,
    ) -> None:
        self._context = context
        self._subject = subject
        self._experiment = experiment
        self._editor = editor
        self._ledger = ledger
        self._rules = rules
        self.replayer = Replayer(context, subject, experiment)
        leaks = LeakCheck(subject.suite, rules.training, subject.skill)
        self._screening = Screening(context, editor, ledger, self.replayer, leaks)
        # This is the number of the latest epoch, from 1.
        self.epoch = 0
        self.validations: list[Validation] = []
        self.failed_trials = 0
        self.skill_never_loaded = False
        self._cards_written = 0
        # No edit has dealt with these cards yet, so they go on to the next epoch.
        self._open_cards: list[Card] = []
        self._guard_cases: list[Case] = []

    def run_next(self) -> bool:
        """Run one epoch, and tell whether another could achieve anything."""
        self.epoch += 1
        ledger = self._ledger
        faults_before = len(self._editor.faults)
        edits_before = len(ledger.history)
        if not self._rules.carry_over:
            self._open_cards = []
            ledger.pending = []

        working = ledger.settle_working_skill()
        failures = self._train(working)
        if self.skill_never_loaded:
            return False
        self._add_cards(working, failures)
        windows = self._editor.group_into_windows(self._open_cards)[:MOST_WINDOWS]
        for edit_id in self._write_and_screen_edits(working, windows):
            ledger.admit(edit_id)
        candidate = ledger.settle_working_skill()
        if ledger.pending:
            self._validate(candidate)
        self._close_cards(windows)

        if ledger.pending and self._rules.carry_over:
            return True
        editor_had_faults = len(self._editor.faults) > faults_before
        if editor_had_faults and len(ledger.history) == edits_before:
            return False
        return bool(failures)

    def _train(self, working: Skill) -> list[Attempt]:
        """Run the training cases with the working skill, and return the failures to learn from."""
        context = self._context
        cases = self._rules.training
        name = f"{self.epoch}-train"
        arm = skill_arm("working", working, self._subject.suite, context.settings)
        manifest = design_stage(
            context, self._subject, "train", [arm], cases=cases, salt=name, repeats=1
        )
        stage = self._experiment.stage(name, manifest)
        tools = stage.report.arms["working"].tools
        self.skill_never_loaded = arm.delivery == "offer" and tools is not None and not tools.fired

        seed = context.settings.seed + self.epoch
        attempts = attempts_in(stage.folder, stage.trials, cases, seed)
        best_first = sorted(attempts, key=lambda attempt: -attempt.score)
        went_well = [attempt.case for attempt in best_first if attempt.score]
        self._guard_cases = went_well[:MOST_GUARD_CASES]

        failures = [attempt for attempt in attempts if not attempt.reaches(1)]
        self.failed_trials += len(failures)
        self._say(f"{len(failures)} of {len(cases)} training cases did not get a full score.")
        failures = failures[:MOST_FAILURES]
        self.replayer.remember(self.epoch, failures)
        return failures

    def _add_cards(self, working: Skill, failures: Sequence[Attempt]) -> None:
        new_cards = []
        for card in self._editor.write_cards(working, failures, self.epoch):
            self._cards_written += 1
            new_cards.append(replace(card, id=f"C{self._cards_written}"))
        self._open_cards = [*new_cards, *self._open_cards][:_MOST_OPEN_CARDS]

    def _close_cards(self, windows: Sequence[Sequence[Card]]) -> None:
        """Close each window that led to an edit. The cards of a rejected edit stay open."""
        cited: set[Card] = set()
        for entry in self._ledger.history.values():
            if entry.epoch == self.epoch and entry.fate != "rejected":
                cited.update(entry.cards)
        closed: set[Card] = set()
        for window in windows:
            if cited.intersection(window):
                closed.update(window)
        self._open_cards = [card for card in self._open_cards if card not in closed]

    def _write_and_screen_edits(
        self, working: Skill, windows: Sequence[Sequence[Card]]
    ) -> list[str]:
        """Have edits written for each window, and return the ids of those that pass screening."""
        characters_left = max(0, self._ledger.max_chars - size_of(working))
        accepted = []
        for window in windows:
            proposed = self._editor.write_edits(
                working, window, self._failed_edits(), characters_left
            )
            for edit, cards in proposed:
                edit_id = self._ledger.record(self.epoch, edit, cards)
                if self._screening.accepts(self.epoch, edit_id, working, self._rules.replay):
                    accepted.append(edit_id)
        return accepted

    def _failed_edits(self) -> list[dict[str, str]]:
        """Return the latest edits that failed, so that the editor does not write them again."""
        failed = []
        for entry in self._ledger.history.values():
            is_remembered = self._rules.carry_over or entry.epoch == self.epoch
            if is_remembered and entry.fate in ("rejected", "dropped") and entry.reason:
                failed.append({"text": entry.edit.text or entry.edit.old, "failed": entry.reason})
        return failed[-_MOST_FAILED_EDITS_SHOWN:]

    def _validate(self, candidate: Skill) -> None:
        """Test the pending edits together, and then promote, reject or keep them."""
        ledger = self._ledger
        name = f"{self.epoch}-validate"
        manifest = self._design_validation(name, candidate)
        self._say(f"validating {listing(ledger.pending)}.")
        stage = self._experiment.stage(name, manifest)
        validation = _validation_of(stage, manifest, self.epoch, ledger.pending)
        self.validations.append(validation)

        # The editor may be shown these words, so they are in cache keys.
        change = f"{points(validation.delta)} points"
        if validation.harms:
            change += f", but a fall in {listing(validation.harms, 3)}"
        self._say(f"{count(len(validation.edits), 'edit')}, {change}: {validation.outcome}.")

        if validation.outcome == "promoted":
            ledger.promote(self.epoch)
            return
        if validation.outcome == "rejected":
            self._sift_rejected_edits(change)
            finding = "its batch was rejected"
        else:
            self._recheck_new_edits()
            finding = "validation could not tell"
        reason = f"{finding} ({change}), and it stays unconfirmed"
        ledger.keep_provisionally(self.epoch, validation.delta > 0, reason)

    def _design_validation(self, name: str, candidate: Skill) -> Manifest:
        suite = self._subject.suite
        settings = self._context.settings
        arms = [
            skill_arm("validated", self._ledger.validated, suite, settings),
            skill_arm("candidate", candidate, suite, settings),
        ]
        manifest = design_stage(
            self._context,
            self._subject,
            "validate",
            arms,
            [("candidate", "validated")],
            cases=self._rules.validation,
            # The salt gives fresh seeds. Otherwise one lucky baseline would decide every epoch.
            salt=name,
        )
        return replace(manifest, question=replace(manifest.question, alpha=self._rules.alpha))

    def _sift_rejected_edits(self, change: str) -> None:
        """Look for good edits among those that failed together, if replays can tell them apart."""
        batch = list(self._ledger.pending)
        for edit_id in batch:
            if self._rules.replay and len(batch) > 1:
                self._screening.recheck(self.epoch, edit_id, self._guard_cases)
            else:
                self._ledger.close(edit_id, "rejected", f"validation showed {change}")

    def _recheck_new_edits(self) -> None:
        if not self._rules.replay:
            return
        for edit_id in list(self._ledger.pending):
            if self._ledger.history[edit_id].epoch == self.epoch:
                self._screening.recheck(self.epoch, edit_id, self._guard_cases)

    def _say(self, text: str) -> None:
        self._context.observer.say(f"Epoch {self.epoch}: {text}")


def _validation_of(
    stage: Stage, manifest: Manifest, epoch: int, edit_ids: Sequence[str]
) -> Validation:
    """Decide a validation.

    Whatever would block a gate blocks a promotion. The edits are rejected only if they are shown
    to do harm, or shown to gain no more than the margin.
    """
    report = stage.report
    row = report.headline[0]
    scores = Scores(manifest.suite.cases, stage.trials)
    harms = worse_parts(report, scores, manifest.question, row.arm, row.baseline)
    shown_worse = any(comparison.fell() for comparison in report.comparisons)
    shown_no_gain = row.verdict != "better" and row.ci_filled[1] <= report.margin
    outcome: Literal["promoted", "too few cases to tell", "rejected"]
    if row.verdict == "better" and not harms:
        outcome = "promoted"
    elif shown_worse or shown_no_gain:
        outcome = "rejected"
    else:
        outcome = "too few cases to tell"
    return Validation(epoch, tuple(edit_ids), outcome, row.delta, row.ci, row.p, harms)
