"""Make a skill from an agent's own trials, and test it on cases that it did not come from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from skilleval.analysis.report import Report, extended
from skilleval.analysis.scores import Scores
from skilleval.commands.extract.distil import Recipe, distil
from skilleval.commands.extract.formats import FORMATS, formats_differ, rewrites
from skilleval.commands.extract.options import ExtractOptions
from skilleval.commands.extract.plan import extractor_calls
from skilleval.commands.extract.pool import first_cases, hold_out, mixed_pools
from skilleval.commands.extract.result import Extracted, Extraction, ExtractReport
from skilleval.commands.extract.source import Source
from skilleval.commands.extract.written import Destination
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Case, Section, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.model_spec import role_spec
from skilleval.core.records import replace
from skilleval.core.text import count, suggest
from skilleval.core.values import digest
from skilleval.experiment.arms import arm_names, arm_with, build_arms, skill_arm
from skilleval.experiment.attempts import Attempt, attempts_in
from skilleval.experiment.author import Author
from skilleval.experiment.consent import announce
from skilleval.experiment.controls import placebo_text
from skilleval.experiment.costs import Spend, estimate_spend, spend_on_writing
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import no_skill
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill
from skilleval.runs.context import RunContext
from skilleval.runs.folder import slug

# These are the arms of the mix study, each with its pool's share of successes.
_MIXES = {"mix-0": 0.0, "mix-25": 0.25, "mix-50": 0.5, "mix-75": 0.75, "mix-100": 1.0}
# One case has only its repeats for evidence, and fewer could not show anything.
_SECOND_TRY_REPEATS = 10


class ExtractRun:
    """One `extract` command. Making it checks everything that can be checked at no cost."""

    def __init__(self, context: RunContext, source: Source, options: ExtractOptions) -> None:
        if not options.extractor_model:
            raise InputError("Name the model that writes the skill: --extractor-model MODEL.")
        self._context = context
        self._source = source
        self._options = options
        self._suite = source.subject.suite
        self._recipe = options.recipe()
        extractor = role_spec(
            "extractor",
            options.extractor_model,
            options.extractor_api_base,
            options.extractor_api_key_env,
        )
        extractor = extractor.with_requests(
            options.extractor_reasoning_effort,
            options.extractor_extra_body,
            options.extractor_header,
        )
        self._author = Author(context, extractor)
        self._given_skill = load_skill(Findings(options.skill)) if options.skill else None
        self._arm_names = arm_names(options.arms)
        # A skill that is learnt from one case is tested by a second try at that same case.
        has_one_case = bool(options.case) or len(self._suite.cases) == 1
        self._second_try = has_one_case and not options.study
        self._pool_cases, self._test_cases = self._divide_cases()
        self._check_paths()
        self._author.get_ready()
        self._written: list[Extracted] = []
        self._experiment = Experiment(context, source.subject, context.settings.out)

    def run(self) -> Report:
        announce(self._context, self._most_spend(), at_most=True)
        self._experiment.reserve("extract")
        return self._experiment.conduct(self._write_and_test)

    def _most_spend(self) -> Spend:
        """Estimate every stage. A skill that is yet to be written counts at its full length."""
        context = self._context
        filler = Section("unwritten", placebo_text("x" * self._recipe.max_chars), (0, 0))
        skill = self._given_skill or replace(no_skill(self._suite), sections=(filler,))
        arms = self._arms_to_write()
        calls = 0
        if self._options.study == "format":
            arms = list(FORMATS)
            calls = len(FORMATS)
        spend = estimate_spend(context, self._design_test(skill, dict.fromkeys(arms, skill)))
        if not self._given_skill:
            attempts = len(self._source.trials)
            if self._source.folder is None:
                gathering = estimate_spend(context, self._design_pool())
                attempts = gathering.total
                spend += gathering
            skills = 1 if self._options.study == "format" else len(arms)
            calls += skills * extractor_calls(min(attempts, self._options.pool_size))
        return spend + spend_on_writing(calls, self._author.prices())

    def _divide_cases(self) -> tuple[list[Case], list[Case]]:
        """Return the cases to learn from, and the cases to test on."""
        cases = self._suite.cases
        if self._second_try:
            case = _case_named(self._options.case or cases[0].id, cases)
            return [case], [case]
        if self._given_skill:
            return [], list(cases)
        return hold_out(cases, self._options.held_out, self._context.settings.seed)

    def _check_paths(self) -> None:
        out = self._context.settings.out
        to = self._options.to
        source_run = self._source.folder
        if out and source_run and Path(out).resolve() in _run_and_parents(source_run.path):
            problem = Problem("This is the run to learn from.", "Name another --out.", str(out))
            raise InputError(problem)
        if out and to and Path(out).resolve().is_relative_to(to.resolve()):
            raise InputError(
                "--out cannot lie inside --to, because the run folder holds the answers and the "
                "model can read the skill's folder. Name another --out."
            )
        if out or to:
            for arm in self._arms_to_write():
                # This raises if something is in the way.
                self._destination(arm, Path(out or ""))

    def _arms_to_write(self) -> list[str]:
        study = self._options.study
        if study == "guidance":
            return ["guided", "unguided"]
        if study == "mix":
            return list(_MIXES)
        if study == "format":
            return list(FORMATS) if self._given_skill else ["skill", *FORMATS]
        return ["skill"]

    def _destination(self, arm: str, run_folder: Path) -> Destination:
        folder = run_folder / "skills"
        if arm != "skill":
            folder /= arm
        # Every variant has one name, or the name would be a second difference between the arms.
        name = f"{slug(self._suite.name).lower().replace('_', '-')}-skill"
        path = self._options.to or folder / name
        return Destination(path, self._recipe_digest(arm), self._options.force)

    def _recipe_digest(self, arm: str) -> str:
        """Hash all that decides an arm's skill, so that a rerun knows its own file."""
        options = replace(self._options, force=False, to=None, rubric=None, skill=None, arms="")
        # A header is a secret, and the extra body is hashed below in its parsed form.
        options = replace(options, extractor_header=None, extractor_extra_body=None)
        settings = self._context.settings
        sampling = (self._context.model.name, settings.seed, settings.temperature, settings.repeats)
        trials = sorted(trial.keys for trial in self._source.trials)
        added = self._context.request_options(is_judged=True)
        return digest(options, self._recipe, self._suite.hash, sampling, trials, arm, *added)

    def _write_and_test(self) -> Report:
        is_format_study = self._options.study == "format"
        skills = {"skill": self._given_skill} if self._given_skill else self._extract_skills()
        # The report is about this skill, even where a study tests only variants of it.
        main_skill = next(iter(skills.values()))
        if is_format_study:
            skills = self._rewrite_in_each_format(main_skill)
        test = self._experiment.run(self._design_test(main_skill, skills))
        friedman = None
        if is_format_study and test.report.complete:
            friedman = formats_differ(Scores(self._test_cases, test.trials))
        extraction = Extraction(
            extractor=self._author.name,
            skills=tuple(self._written),
            pool_cases=tuple(case.id for case in self._pool_cases),
            test_cases=tuple(case.id for case in self._test_cases),
            second_try=self._second_try,
            friedman=friedman,
        )
        return extended(test.report, ExtractReport, extract=extraction)

    def _design_test(self, main_skill: Skill, skills: Mapping[str, Skill]) -> Manifest:
        context = self._context
        if self._options.study:
            arms = [arm_with("bare", "", self._suite)]
            for name, skill in skills.items():
                arms.append(skill_arm(name, skill, self._suite, context.settings))
            pairs = [(name, "bare") for name in skills]
            if self._options.study == "guidance":
                pairs.append(("guided", "unguided"))
        else:
            arms = list(build_arms(self._arm_names, main_skill, self._suite, context.settings))
            pairs = [("skill", name) for name in self._arm_names if name != "skill"]
        salt = ""
        repeats = context.settings.repeats
        if self._second_try:
            salt = "second try"
            repeats = max(repeats, _SECOND_TRY_REPEATS)
        subject = replace(self._source.subject, skill=main_skill)
        cases = self._test_cases
        return design_stage(
            context, subject, "extract", arms, pairs, cases=cases, salt=salt, repeats=repeats
        )

    def _rewrite_in_each_format(self, skill: Skill) -> dict[str, Skill]:
        skills = {}
        for form, rewritten in rewrites(self._author, skill).items():
            destination = self._destination(form, self._experiment.folder.path)
            skills[form] = destination.write(rewritten)
            self._written.append(Extracted(form, str(destination.path), None, len(rewritten.body)))
        return skills

    def _extract_skills(self) -> dict[str, Skill]:
        """Extract one skill, or one for each arm of a study. Return them by their arms' names."""
        ratios = self._success_ratios()
        attempts, run = self._gather_attempts()
        if not attempts:
            raise InputError("There is no scored trial to learn from. Name a finished run.")
        pools = self._pools(attempts, ratios)
        if self._options.study == "mix":
            return {
                arm: self._extract(arm, pool, self._recipe, run)
                for arm, pool in zip(_MIXES, pools, strict=True)
            }
        if self._options.study == "guidance":
            no_rubric = replace(self._recipe, rubric="")
            return {
                "guided": self._extract("guided", pools[0], self._recipe, run),
                "unguided": self._extract("unguided", pools[0], no_rubric, run),
            }
        return {"skill": self._extract("skill", pools[0], self._recipe, run)}

    def _success_ratios(self) -> list[float]:
        """Return the share of successes that each pool must have, or nothing if any will do."""
        if self._options.study == "mix":
            return list(_MIXES.values())
        if self._second_try or self._options.success_ratio is None:
            return []
        return [self._options.success_ratio]

    def _design_pool(self) -> Manifest:
        context = self._context
        cases = first_cases(self._pool_cases, self._options.pool_size, context.settings.seed)
        repeats = 1
        if self._success_ratios():
            # A set share of successes needs more attempts to choose from.
            cases = self._pool_cases
            repeats = context.settings.repeats
        arms = [arm_with("bare", "", self._suite)]
        subject = self._source.subject
        return design_stage(context, subject, "pool", arms, cases=cases, repeats=repeats)

    def _gather_attempts(self) -> tuple[list[Attempt], str]:
        """Return the attempts at the pool's cases, and the path of the run that they are from."""
        context = self._context
        cases = self._pool_cases
        folder = self._source.folder
        trials = self._source.trials
        if folder is None:
            stage = self._experiment.stage("pool", self._design_pool())
            folder = stage.folder
            trials = stage.trials
        return attempts_in(folder, trials, cases, context.settings.seed), str(folder.path)

    def _pools(self, attempts: list[Attempt], ratios: Sequence[float]) -> list[list[Attempt]]:
        largest = 1 if self._second_try else self._options.pool_size
        if not ratios:
            return [attempts[:largest]]
        pools = mixed_pools(attempts, ratios, largest, self._recipe)
        size = len(pools[0])
        if size < min(largest, len(attempts)) / 2:
            self._experiment.warn(
                "small_pool",
                f"To keep to the share of successes, only {size} of the {len(attempts)} "
                "trajectories could be used. More --repeats would give more.",
            )
        return pools

    def _extract(self, arm: str, pool: list[Attempt], recipe: Recipe, run: str) -> Skill:
        trajectories = count(len(pool), "trajectory", "trajectories")
        self._context.observer.say(f"Extracting from {trajectories}.")
        # A second try at the same case must not be handed its answer.
        with_answers = not self._second_try
        distilled = distil(self._author, self._suite, pool, recipe, with_answers)
        for warning in distilled.warnings:
            self._experiment.warn("extraction", warning)
        destination = self._destination(arm, self._experiment.folder.path)
        skill = destination.write(distilled, extractor=self._author.name, run=run)
        successes = sum(recipe.succeeded(attempt) for attempt in pool)
        self._written.append(
            Extracted(
                arm=arm,
                path=str(destination.path),
                trace=str(destination.trace),
                characters=distilled.size,
                successes=successes,
                failures=len(pool) - successes,
                patterns=len(distilled.patterns),
            )
        )
        return skill


def _run_and_parents(run: Path) -> list[Path]:
    """Return a run's folder, and the folder of each run that it is a stage of."""
    run = run.resolve()
    return [run, *(folder.parent for folder in run.parents if folder.name == "stages")]


def _case_named(name: str, cases: Sequence[Case]) -> Case:
    for case in cases:
        if case.id == name:
            return case
    raise InputError(f"There is no case '{name}'. {suggest(name, [case.id for case in cases])}")
