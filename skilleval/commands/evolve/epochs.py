"""The epochs. Nothing here is given a test case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skilleval.analysis.harms import worse_parts
from skilleval.analysis.report import STRATUM_DROP
from skilleval.analysis.scores import Scores
from skilleval.commands.evolve.editor import Editor, Ruling
from skilleval.commands.evolve.edits import Answers, Refused, size_of
from skilleval.commands.evolve.ledger import Ledger
from skilleval.commands.evolve.replay import Replayer
from skilleval.commands.evolve.result import Card, ReplayCheck, Validation
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.text import count, listing, points
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.attempts import Attempt, attempts_in
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext

# In one epoch.
FAILURES, WINDOWS, GUARDS = 16, 3, 12
_REFLECTIONS = 2
_MOST_CARDS = 48


@dataclass(frozen=True)
class EpochRules:
    training: Sequence[Case]
    validation: Sequence[Case]
    # What stands in for alpha in each epoch's validation.
    level: float
    replay: bool
    carry_over: bool


class Epochs:
    def __init__(
        self,
        context: RunContext,
        subject: Subject,
        experiment: Experiment,
        editor: Editor,
        ledger: Ledger,
        rules: EpochRules,
    ) -> None:
        self._context, self._subject, self._experiment = context, subject, experiment
        self._editor, self._ledger, self._rules = editor, ledger, rules
        self._answers = Answers(subject.suite, rules.training, subject.skill)
        self.replayer = Replayer(context, subject, experiment)
        self.validations: list[Validation] = []
        self.failures, self.never_loaded = 0, False
        self._epoch = self._cards_written = 0
        # Evidence that no standing edit answers.
        self._pool: list[Card] = []
        self._passed: list[Case] = []

    def run(self, epoch: int) -> bool:
        """Whether another could do anything."""
        self._epoch, ledger, faults = epoch, self._ledger, len(self._editor.faults)
        if not self._rules.carry_over:
            self._pool, ledger.pending = [], []
        working = ledger.working()
        failed = self._train(working)
        if self.never_loaded:
            return False
        new = self._editor.cards(working, failed, epoch)
        self._pool = [*map(self._numbered, new), *self._pool][:_MOST_CARDS]
        windows, proposed = self._editor.windows(self._pool)[:WINDOWS], len(ledger.history)
        standing, accepted = list(ledger.pending), list[str]()
        for window in windows:
            room = max(0, ledger.most_chars - size_of(working))
            for edit, cards in self._editor.edits(working, window, self._tried(), room):
                if self._proves_itself(
                    name := ledger.record(epoch, edit, cards), standing, working
                ):
                    accepted.append(name)
        for name in accepted:
            ledger.admit(name)
        if ledger.working() is not ledger.validated:
            self._validate()
        # The cards of a rejected edit stay in the pool.
        made = list(ledger.history.values())[proposed:]
        answered = {card for each in made if each.fate != "rejected" for card in each.cards}
        spent = {card for window in windows if answered & set(window) for card in window}
        self._pool = [card for card in self._pool if card not in spent]
        mute = len(self._editor.faults) > faults and len(ledger.history) == proposed
        return bool(ledger.pending and self._rules.carry_over) or (bool(failed) and not mute)

    def _train(self, working: Skill) -> list[Attempt]:
        context, subject, name = self._context, self._subject, f"{self._epoch}-train"
        arms, cases = (
            [skill_arm("working", working, subject.suite, context.settings)],
            self._rules.training,
        )
        manifest = design_stage(context, subject, "train", arms, cases=cases, salt=name, repeats=1)
        stage = self._experiment.stage(name, manifest)
        tools = stage.report.arms["working"].tools
        self.never_loaded = arms[0].delivery == "offer" and tools is not None and not tools.fired
        attempts = attempts_in(
            stage.folder, stage.trials, cases, context.settings.seed + self._epoch
        )
        failed = [each for each in attempts if (each.trial.score or 0) < 1 - 1e-9]
        best = sorted(attempts, key=lambda each: -(each.trial.score or 0))
        self._passed = [each.case for each in best if each.trial.score][:GUARDS]
        self.replayer.recorded |= {(self._epoch, a.case.id): a for a in failed[:FAILURES]}
        self.failures += len(failed)
        context.observer.say(
            f"Epoch {self._epoch}: {len(failed)} of {len(cases)} training cases fall short."
        )
        return failed[:FAILURES]

    def _numbered(self, card: Card) -> Card:
        self._cards_written += 1
        return replace(card, id=f"C{self._cards_written}")

    def _tried(self) -> list[dict[str, str]]:
        lost = [
            {"text": each.edit.text or each.edit.old, "failed": each.reason}
            for each in self._ledger.history.values()
            if each.fate in ("rejected", "dropped") and each.reason
            if self._rules.carry_over or each.epoch == self._epoch
        ]
        return lost[-8:]

    def _proves_itself(self, name: str, standing: Sequence[str], working: Skill) -> bool:
        ledger = self._ledger
        for attempt in range(_REFLECTIONS + 1):
            entry = ledger.history[name]
            try:
                if not entry.cards:
                    raise Refused("it cites no card")
                self._answers.check(entry.edit)
                edited = ledger.with_edits([*standing, name])
            except Refused as refusal:
                ledger.close(name, "rejected", str(refusal))
                return False
            if not self._rules.replay:
                return True
            ruling = self._replayed(name, working, edited, f"replay{attempt + 1}")
            if ruling.revised is None or attempt == _REFLECTIONS:
                break
            ledger.note(name, edit=ruling.revised)
        if ruling.verdict != "accept":
            ledger.close(
                name,
                "rejected",
                f"{'no revision mended it: ' if ruling.revised else 'in replay, '}{ruling.reason}",
            )
        return ruling.verdict == "accept"

    def _replayed(self, name: str, before: Skill, after: Skill, step: str) -> Ruling:
        entry, stage = self._ledger.history[name], f"{self._epoch}-{name}-{step}"
        again = step == "again"
        self._context.observer.say(f"Epoch {self._epoch}: replaying {name}.")
        replays = self.replayer.replay(stage, before, after, entry.cards, again)
        if not again and all(each.same for each in replays):
            # Three ties can be chance, of the seeds or of the cases.
            replays = self.replayer.replay(f"{stage}b", before, after, entry.cards, latest=True)
        if not all(each.same for each in replays):
            ruling = self._editor.judge(before, entry.edit, entry.cards, replays)
        elif again:
            ruling = Ruling("accept", "this replay showed no difference, and the first did")
        else:
            ruling = Ruling("reject", "the agent acted just as it did without the edit")
        check = ReplayCheck(self._epoch, entry.edit, ruling.verdict, ruling.reason, tuple(replays))
        self._ledger.note(name, checks=(*entry.checks, check))
        return ruling

    def _validate(self) -> None:
        context, subject, ledger, epoch = self._context, self._subject, self._ledger, self._epoch
        versions = {"validated": ledger.validated, "candidate": ledger.working()}
        arms = [
            skill_arm(n, skill, subject.suite, context.settings) for n, skill in versions.items()
        ]
        name, pairs = f"{epoch}-validate", [("candidate", "validated")]
        # On fresh seeds, or one lucky baseline would decide every epoch.
        manifest = design_stage(
            context, subject, "validate", arms, pairs, cases=self._rules.validation, salt=name
        )
        manifest = replace(manifest, question=replace(manifest.question, alpha=self._rules.level))
        context.observer.say(f"Epoch {epoch}: validating {listing(ledger.pending)}.")
        stage = self._experiment.stage(name, manifest)
        result = _outcome(stage, manifest, epoch, ledger.pending)
        self.validations.append(result)
        change = f"{points(result.delta)} points"
        change += f", but a fall in {listing(result.harms, 3)}" * bool(result.harms)
        context.observer.say(
            f"Epoch {epoch}: {count(len(result.edits), 'edit')}, {change}: {result.outcome}."
        )
        if result.outcome == "promoted":
            ledger.promote(epoch)
            return
        rejected = result.outcome == "rejected"
        suspects = [n for n in ledger.pending if rejected or ledger.history[n].epoch == epoch]
        alone = len(ledger.pending) == 1
        for each in suspects:
            if rejected and (alone or not self._rules.replay):
                ledger.close(each, "rejected", f"validation showed {change}")
            elif self._rules.replay:
                self._second_look(each)
        said = "its batch was rejected" if rejected else "validation could not tell"
        ledger.hold(epoch, result.delta > 0, f"{said} ({change}), and it stays unconfirmed")

    def _second_look(self, name: str) -> None:
        """On top of the survivors before it, so that of two edits that say the same, one stays."""
        ledger = self._ledger
        ledger.working()
        if name not in ledger.pending:
            return
        earlier = ledger.pending[: ledger.pending.index(name)]
        before, after = ledger.with_edits(earlier), ledger.with_edits([*earlier, name])
        if (ruling := self._replayed(name, before, after, "again")).verdict == "reject":
            ledger.close(name, "rejected", f"replayed again, {ruling.reason}")
        # An edit can mend its own steps and break other tasks, which its ranges cannot show.
        elif self._passed:
            # Twice, since one look at a dozen trials can mislead.
            stages = (f"{self._epoch}-{name}-guard{n}" for n in (1, 2))
            falls = (self.replayer.harm(stage, before, after, self._passed) for stage in stages)
            if all(fall >= STRATUM_DROP for fall in falls):
                cases = count(len(self._passed), "training case")
                least = points(STRATUM_DROP, sign=False)
                ledger.close(
                    name, "rejected", f"it costs {least} points or more on {cases} that went well"
                )


def _outcome(stage: Stage, manifest: Manifest, epoch: int, edits: Sequence[str]) -> Validation:
    """What would block a gate blocks a promotion. Only a significant harm rejects."""
    report, scores = stage.report, Scores(manifest.suite.cases, stage.trials)
    row = report.headline[0]
    harms = worse_parts(report, scores, manifest.question, row.arm, row.baseline)
    result = Validation(
        epoch, tuple(edits), "too few cases to tell", row.delta, row.ci, row.p, harms
    )
    if row.verdict == "better" and not harms:
        return replace(result, outcome="promoted")
    worse = any(each.verdict == "worse" for each in report.comparisons)
    no_gain = row.verdict != "better" and row.ci_filled[1] <= report.margin
    return replace(result, outcome="rejected") if worse or no_gain else result
