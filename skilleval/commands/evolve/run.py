"""Split the suite, run the epochs, and test the result on cases that nothing has seen."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from skilleval.analysis.harms import worse_parts
from skilleval.analysis.report import Report, extended
from skilleval.analysis.scores import Scores
from skilleval.commands.evolve import outputs
from skilleval.commands.evolve.editor import Editor
from skilleval.commands.evolve.edits import size_of
from skilleval.commands.evolve.epochs import EpochRules, Epochs
from skilleval.commands.evolve.ledger import Ledger
from skilleval.commands.evolve.plan import estimate_cost, validation_power
from skilleval.commands.evolve.result import EditHistory, Evolution, EvolveReport
from skilleval.commands.evolve.splitting import split_suite
from skilleval.core.errors import CallFailed, InputError, Notice
from skilleval.core.headers import GivenHeaders
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.model_spec import role_spec
from skilleval.core.options import check_range
from skilleval.core.records import replace
from skilleval.core.request_options import GivenBody
from skilleval.core.settings import key_variable_problems
from skilleval.core.text import count
from skilleval.experiment.arms import arm_with, skill_arm
from skilleval.experiment.author import Author, stop_for
from skilleval.experiment.consent import ask_to_spend
from skilleval.experiment.costs import CostEstimate, Spend
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.stats.sizes import fewest_for_significance

_MOST_EPOCHS = 50
_ALPHA = 0.05
# Without --max-chars, the skill may grow by this many characters.
_ROOM_TO_GROW = 2000


@dataclass(frozen=True, kw_only=True)
class EvolveOptions:
    editor_model: str | None = None
    editor_api_base: str | None = None
    editor_api_key_env: str | None = None
    editor_reasoning_effort: str | None = None
    editor_extra_body: GivenBody = None
    editor_header: GivenHeaders = field(default=None, repr=False)
    epochs: int = 4
    max_chars: int | None = None
    replay: bool = True
    carry_over: bool = True
    test_tag: str | None = None

    def __post_init__(self) -> None:
        if problems := key_variable_problems("--editor-api-key-env", self.editor_api_key_env):
            raise InputError(problems)
        check_range("--max-chars", self.max_chars, 1)


class EvolveRun:
    """One `evolve` command. Making it checks everything, and spends nothing."""

    def __init__(self, context: RunContext, subject: Subject, options: EvolveOptions) -> None:
        self._context = context
        self._subject = subject
        skill = subject.skill
        if skill.members:
            raise InputError("`evolve` works on one skill. Name that skill, not a folder of them.")
        check_range("--epochs", options.epochs, 1, _MOST_EPOCHS)
        parts = split_suite(subject.suite, context.settings.seed, options.test_tag)
        training, validation, self._test_cases = parts
        if not options.editor_model:
            raise InputError("Name the model that writes the edits: --editor-model MODEL.")
        editor = role_spec(
            "editor", options.editor_model, options.editor_api_base, options.editor_api_key_env
        )
        editor = editor.with_requests(
            options.editor_reasoning_effort, options.editor_extra_body, options.editor_header
        )
        self._author = Author(context, editor)
        self._rules = _epoch_rules(training, validation, options)
        self._ledger = Ledger(skill, options.max_chars or size_of(skill) + _ROOM_TO_GROW)
        if context.settings.out:
            outputs.check_out_folder(Path(context.settings.out), skill)

    def plan(self) -> CostEstimate:
        estimate, _ = self._estimate()
        return estimate

    def _estimate(self) -> tuple[CostEstimate, Spend]:
        return estimate_cost(
            self._context,
            self._subject,
            self._author,
            self._rules,
            self._test_cases,
            self._ledger.max_chars,
        )

    def run(self) -> Report:
        context = self._context
        estimate, spend = self._estimate()
        context.observer.say(estimate.text)
        context.ready_for(self._design_test(self._subject.skill, None), self._subject.scorer)
        self._author.get_ready()
        ask_to_spend(context, spend)
        experiment = Experiment(context, self._subject, context.settings.out)
        experiment.reserve("evolve")
        outputs.set_aside_earlier_results(experiment.folder.path)
        report = experiment.conduct(lambda: self._evolve(experiment))
        if report.complete or not self._ledger.promotions:
            return report
        edits = count(len(self._ledger.promotions), "edit")
        warning = Notice(
            "untested_edits",
            f"Validation had confirmed {edits}, but the final test did not finish. The skill as "
            f"it stood is in {experiment.folder.path / outputs.VALIDATED}.",
        )
        return replace(report, warnings=(*report.warnings, warning))

    def _evolve(self, experiment: Experiment) -> Report:
        ledger = self._ledger
        original = self._subject.skill
        editor = Editor(self._author, self._subject.suite)
        epochs = Epochs(self._context, self._subject, experiment, editor, ledger, self._rules)
        writer = outputs.SkillWriter(original, experiment.folder.path)
        skill_path, diff_path = self._run_epochs(epochs, writer)

        working = ledger.settle_working_skill()
        unconfirmed = None
        unconfirmed_path = None
        if ledger.pending:
            unconfirmed = working
            unconfirmed_path, _ = writer.write(working, outputs.UNCONFIRMED)
        if working.layout != "markdown" and working.source.count("#") < original.source.count("#"):
            warning = "The skill's file was written anew, which may have lost comments."
            experiment.warn("comments_lost", warning)

        manifest = self._design_test(ledger.validated, unconfirmed)
        test = experiment.run(manifest)
        scores = Scores(self._test_cases, test.trials)
        edits = tuple(ledger.history.values())
        revised = [entry for entry in edits if _was_revised(entry)]
        provisional = [entry for entry in edits if entry.provisional_in]
        evolution = Evolution(
            promoted=len(ledger.promotions),
            test_cases=tuple(case.id for case in self._test_cases),
            training_cases=tuple(case.id for case in self._rules.training),
            validation_cases=tuple(case.id for case in self._rules.validation),
            editor=editor.name,
            epochs=epochs.epoch,
            power=validation_power(self._rules, self._context.settings.repeats),
            no_change=None if ledger.promotions else self._why_no_change(editor, epochs),
            edits=edits,
            validations=tuple(epochs.validations),
            steps=epochs.replayer.savings,
            reflections=len(revised),
            repaired=sum(_passed_a_replay(entry) for entry in revised),
            provisional=len(provisional),
            promoted_later={
                entry.id: entry.promoted_in for entry in provisional if entry.promoted_in
            },
            diff=tuple(outputs.diff_by_edit(original, ledger.promotions)),
            skill=skill_path,
            diff_file=diff_path,
            unconfirmed=unconfirmed_path,
            harms=worse_parts(test.report, scores, manifest.question, "skill", "previous"),
        )
        return extended(test.report, EvolveReport, evolve=evolution)

    def _run_epochs(self, epochs: Epochs, writer: outputs.SkillWriter) -> tuple[str, str]:
        """Run the epochs, and return the paths of the validated skill and of its diff."""
        # The skill is saved before and after each epoch, so that a stop leaves what was validated.
        paths = writer.write(self._ledger.validated, outputs.VALIDATED)
        for _ in range(self._rules.epochs):
            try:
                worth_going_on = epochs.run_next()
            except CallFailed as failure:
                raise stop_for(failure, f"The editor {self._author.name} failed") from None
            writer.write(self._ledger.validated, outputs.VALIDATED)
            if not worth_going_on:
                break
        return paths

    def _design_test(self, validated: Skill, unconfirmed: Skill | None) -> Manifest:
        suite = self._subject.suite
        settings = self._context.settings
        arms = [
            arm_with("bare", "", suite),
            skill_arm("previous", self._subject.skill, suite, settings),
            skill_arm("skill", validated, suite, settings),
        ]
        pairs = [("skill", "previous"), ("skill", "bare")]
        if unconfirmed:
            arms.append(skill_arm("unconfirmed", unconfirmed, suite, settings))
            pairs.append(("unconfirmed", "previous"))
        subject = replace(self._subject, skill=validated)
        return design_stage(self._context, subject, "evolve", arms, pairs, cases=self._test_cases)

    def _why_no_change(self, editor: Editor, epochs: Epochs) -> str:
        if epochs.skill_never_loaded:
            return (
                "the model never loaded the skill, so no edit could help. Improve its description "
                "with `trigger`, or give --delivery inject"
            )
        edits = self._ledger.history.values()
        undecided = sum(entry.fate == "too few cases to tell" for entry in edits)
        if undecided:
            verb = "helps" if undecided == 1 else "help"
            return (
                f"{self._rules.validation_units} validation cases are too few to tell whether "
                f"{count(undecided, 'edit')} {verb}"
            )
        if edits:
            return f"of {count(len(edits), 'edit')}, none proved itself"
        if not epochs.failed_trials:
            return "the skill passes every training case, so there is nothing to learn from"
        if not editor.faults:
            return "the editor returned nothing usable: it proposed no edit"
        commonest_fault, _ = Counter(editor.faults).most_common(1)[0]
        return f"the editor returned nothing usable: {commonest_fault}"


def _epoch_rules(
    training: list[Case], validation: list[Case], options: EvolveOptions
) -> EpochRules:
    # Only one side of each two-sided test promotes, and all epochs together may err by _ALPHA.
    alpha = min(_ALPHA, 2 * _ALPHA / options.epochs)
    rules = EpochRules(
        training, validation, options.epochs, alpha, options.replay, options.carry_over
    )
    if rules.validation_units < fewest_for_significance(alpha):
        raise InputError(
            f"With {options.epochs} epochs, {rules.validation_units} validation cases are too few "
            "to confirm any edit. Lower --epochs, or add cases."
        )
    return rules


def _was_revised(entry: EditHistory) -> bool:
    return bool(entry.checks) and entry.checks[0].verdict == "reflect"


def _passed_a_replay(entry: EditHistory) -> bool:
    return any(check.verdict == "accept" for check in entry.checks)
