"""Split the suite, run the epochs, and test the result on cases that nothing has seen."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from skilleval.analysis.harms import worse_parts
from skilleval.analysis.report import Report, extended
from skilleval.analysis.scores import Scores
from skilleval.commands.evolve import outputs
from skilleval.commands.evolve.editor import Editor
from skilleval.commands.evolve.edits import size_of
from skilleval.commands.evolve.epochs import FAILURES, GUARDS, WINDOWS, EpochRules, Epochs
from skilleval.commands.evolve.ledger import Ledger
from skilleval.commands.evolve.replay import RANGES
from skilleval.commands.evolve.result import Evolution, EvolveReport
from skilleval.core.errors import CallFailed, InputError, Notice, Problem, RunStopped
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest
from skilleval.core.model_spec import role_spec
from skilleval.core.options import check_range
from skilleval.core.settings import key_variable_problems
from skilleval.core.text import count
from skilleval.experiment.arms import arm_with, skill_arm
from skilleval.experiment.author import Author
from skilleval.experiment.controls import placebo_text
from skilleval.experiment.costs import ASSUMED_NOISE, CostEstimate, CostEstimator
from skilleval.experiment.design import design_stage
from skilleval.experiment.sampling import regrouped, split
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.stats.power import chance_to_detect
from skilleval.stats.sizes import fewest_for_significance

FEWEST_CASES = 30
_SHARES = (0.4, 0.3, 0.3)
_ALPHA = 0.05
_ROOM_TO_GROW = 2000


@dataclass(frozen=True, kw_only=True)
class EvolveOptions:
    editor_model: str | None = None
    editor_api_base: str | None = None
    editor_api_key_env: str | None = None
    epochs: int = 4
    max_chars: int | None = None
    replay: bool = True
    carry_over: bool = True

    def __post_init__(self) -> None:
        if problems := key_variable_problems("--editor-api-key-env", self.editor_api_key_env):
            raise InputError(problems)
        check_range("--max-chars", self.max_chars, 1)


class Evolving:
    def __init__(self, context: RunContext, subject: Subject, options: EvolveOptions) -> None:
        """Checks everything, and spends nothing."""
        suite, skill = subject.suite, subject.skill
        if skill.members:
            raise InputError("`evolve` takes one skill. Name it, not a folder of them.")
        if not 1 <= options.epochs <= 50:
            raise InputError(f"--epochs is {options.epochs}. Give 1 to 50.")
        training, validation, self._test = parts = split(
            suite.cases, _SHARES, context.settings.seed
        )
        if (units := len({case.unit for case in regrouped(suite.cases)})) < FEWEST_CASES or not all(
            parts
        ):
            message = f"`evolve` needs at least {FEWEST_CASES} cases, and this has {units}."
            fix = (
                "A group, or copies of a case, count as one. `skilleval init --draft` writes more."
            )
            raise InputError(Problem(message, fix, suite.path))
        if not options.editor_model:
            raise InputError("Name the model that writes the edits: --editor-model MODEL.")
        self._context, self._subject, self._options = context, subject, options
        editor = role_spec(
            "editor", options.editor_model, options.editor_api_base, options.editor_api_key_env
        )
        self._author = Author(context, editor)
        # Only one side of each test promotes, and all epochs together may err by alpha.
        level = min(_ALPHA, 2 * _ALPHA / options.epochs)
        self._rules = EpochRules(training, validation, level, options.replay, options.carry_over)
        self._units = len({case.unit for case in validation})
        if self._units < fewest_for_significance(level):
            raise InputError(
                f"Over {options.epochs} epochs, {self._units} validation cases could confirm no "
                "edit at all. Lower --epochs, or add cases."
            )
        self._power = chance_to_detect(
            0.1, self._units, context.settings.repeats, ASSUMED_NOISE, level
        )
        self._ledger = Ledger(skill, options.max_chars or size_of(skill) + _ROOM_TO_GROW)
        if out := context.settings.out:
            outputs.check_out(Path(out), skill)

    def plan(self) -> CostEstimate:
        context, subject, rules, epochs = (
            self._context,
            self._subject,
            self._rules,
            self._options.epochs,
        )
        # Edited skills are not known yet. Text of the budget's length stands in for them.
        arm = arm_with("any", placebo_text("x" * self._ledger.most_chars), subject.suite)
        estimator, edits = CostEstimator(), 2 * WINDOWS
        for cases, repeats, times in (
            (rules.training, 1, epochs),
            (rules.training[:RANGES], 1, epochs * edits * 4 * rules.replay),
            (rules.training[:GUARDS], 1, epochs * edits * rules.replay),
            (rules.validation, context.settings.repeats, 2 * epochs),
            (self._test, context.settings.repeats, 3),
        ):
            estimator.add_run(
                context,
                design_stage(context, subject, "plan", [arm], cases=cases, repeats=repeats),
                times,
            )
        estimator.add_calls(epochs * (FAILURES + 1 + WINDOWS + 2 * edits), self._author.prices())
        sizes = f"{len(rules.training)} training, {len(rules.validation)} validation"
        sizes += f" and {len(self._test)} test cases"
        plan = estimator.told(f"{count(epochs, 'epoch')}, on {sizes}", about=True)
        power = (
            f" With a noisy model, a validation confirms a true gain of 10 points about "
            f"{self._power:.0%} of the time."
        )
        if (size := size_of(subject.skill)) >= self._ledger.most_chars:
            power += (
                f" The skill has {size:,} characters, so --max-chars allows no edit to add any."
            )
        return replace(plan, text=plan.text + power, power=self._power)

    def run(self) -> Report:
        context, subject = self._context, self._subject
        context.observer.say(self.plan().text)
        context.ready_for(self._test_run(subject.skill, None), subject.scorer)
        self._author.get_ready()
        experiment = Experiment(context, subject, context.settings.out)
        experiment.reserve("evolve")
        outputs.set_aside(experiment.folder.path)
        report = experiment.conduct(lambda: self._evolve(experiment))
        if not report.complete and (promoted := len(self._ledger.lineage)):
            where = experiment.folder.path / outputs.VALIDATED
            note = (
                f"Validation had confirmed {count(promoted, 'edit')}, not yet tested: see {where}."
            )
            report = replace(report, warnings=(*report.warnings, Notice("untested_edits", note)))
        return report

    def _test_run(self, validated: Skill, working: Skill | None) -> Manifest:
        context, suite = self._context, self._subject.suite
        versions = {"previous": self._subject.skill, "skill": validated, "unconfirmed": working}
        arms = [arm_with("bare", "", suite)]
        arms += [
            skill_arm(n, skill, suite, context.settings) for n, skill in versions.items() if skill
        ]
        pairs = [("skill", "previous"), ("skill", "bare")]
        pairs += [("unconfirmed", "previous")] * bool(working)
        subject = replace(self._subject, skill=validated)
        return design_stage(context, subject, "evolve", arms, pairs, cases=self._test)

    def _evolve(self, experiment: Experiment) -> Report:
        ledger, original, folder = self._ledger, self._subject.skill, experiment.folder.path
        editor = Editor(self._author, self._subject.suite)
        epochs = Epochs(self._context, self._subject, experiment, editor, ledger, self._rules)
        epoch, more, files = 0, True, outputs.Outputs(original, folder)
        while True:
            # At each step, so that a stop leaves what was validated by then.
            path, diff = files.write(ledger.validated, outputs.VALIDATED)
            if not more or epoch == self._options.epochs:
                break
            try:
                more = epochs.run(epoch := epoch + 1)
            except CallFailed as failure:
                raise RunStopped(f"The editor {editor.name} failed: {failure}.") from None
        working = ledger.working()
        unconfirmed = working if ledger.pending else None
        other = files.write(working, outputs.UNCONFIRMED)[0] if unconfirmed else None
        if working.source.count("#") < original.source.count("#") and working.layout != "markdown":
            experiment.warn(
                "comments_lost", "The skill's file was written anew, which may have lost comments."
            )
        manifest = self._test_run(ledger.validated, unconfirmed)
        last = experiment.run(manifest)
        report, scores = last.report, Scores(self._test, last.trials)
        edits = list(ledger.history.values())
        revised = [e for e in edits if e.checks and e.checks[0].verdict == "reflect"]
        held = [each for each in edits if each.provisional_in]
        result = Evolution(
            promoted=len(ledger.lineage),
            test_cases=tuple(case.id for case in self._test),
            training_cases=tuple(case.id for case in self._rules.training),
            validation_cases=tuple(case.id for case in self._rules.validation),
            editor=editor.name,
            epochs=epoch,
            power=self._power,
            no_change=None if ledger.lineage else self._cause(editor, epochs),
            edits=tuple(edits),
            validations=tuple(epochs.validations),
            steps=epochs.replayer.savings,
            reflections=len(revised),
            repaired=sum(any(check.verdict == "accept" for check in e.checks) for e in revised),
            provisional=len(held),
            promoted_later={each.id: each.promoted_in for each in held if each.promoted_in},
            diff=tuple(outputs.blamed(original, ledger.lineage)),
            skill=path,
            diff_file=diff,
            unconfirmed=other,
            harms=worse_parts(report, scores, manifest.question, "skill", "previous"),
        )
        return extended(report, EvolveReport, evolve=result)

    def _cause(self, editor: Editor, epochs: Epochs) -> str:
        if epochs.never_loaded:
            return (
                "the model never loaded the skill, so no edit could help. Mend its description "
                "with `trigger`, or give --delivery inject"
            )
        fates = Counter(each.fate for each in self._ledger.history.values())
        if open_ := fates["too few cases to tell"]:
            return (
                f"{self._units} validation cases are too few to tell whether "
                f"{count(open_, 'edit')} help{'s' * (open_ == 1)}"
            )
        if fates:
            return f"of {count(fates.total(), 'edit')}, none proved itself"
        if not epochs.failures:
            return "the skill passes every training case, so there is nothing to learn from"
        fault = Counter(editor.faults).most_common(1)
        return (
            f"the editor returned nothing usable: {fault[0][0] if fault else 'it proposed no edit'}"
        )
