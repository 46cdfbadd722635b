"""Make a skill from an agent's own trials, and test it on cases that it did not come from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from skilleval.analysis.report import Report, extended
from skilleval.analysis.scores import Scores
from skilleval.commands.extract.distil import Recipe, distil
from skilleval.commands.extract.formats import FORMATS, formats_differ, rewrites
from skilleval.commands.extract.pool import mixes
from skilleval.commands.extract.result import Extracted, Extraction, ExtractReport
from skilleval.commands.extract.source import Source
from skilleval.commands.extract.written import Target
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Case, Skill
from skilleval.core.model_spec import role_spec
from skilleval.core.options import check_choice
from skilleval.core.settings import key_variable_problems
from skilleval.core.text import count, suggest
from skilleval.core.values import digest
from skilleval.experiment.arms import DEFAULT_ARMS, arm_names, arm_with, build_arms, skill_arm
from skilleval.experiment.attempts import Attempt, attempts_in
from skilleval.experiment.author import Author
from skilleval.experiment.design import design_stage
from skilleval.experiment.rubric import read_rubric
from skilleval.experiment.sampling import split
from skilleval.experiment.stages import Experiment
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill
from skilleval.runs.context import RunContext
from skilleval.runs.folder import slug

Study = Literal["mix", "guidance", "format"]
_MIXES = (0.0, 0.25, 0.5, 0.75, 1.0)
# One case has only its repeats for evidence, and fewer could not show anything.
_SECOND_TRIES = 10


@dataclass(frozen=True, kw_only=True)
class ExtractOptions:
    extractor_model: str | None = None
    extractor_api_base: str | None = None
    extractor_api_key_env: str | None = None
    to: Path | None = None
    force: bool = False
    rubric: Path | None = None
    guided: bool = True
    success_ratio: float | None = None
    success_at: float = 1.0
    pool_size: int = 50
    held_out: float = 0.5
    max_chars: int = 3000
    case: str | None = None
    arms: str | Sequence[str] = DEFAULT_ARMS
    study: Study | None = None
    # For the format study, in place of an extracted one.
    skill: Path | None = None

    def __post_init__(self) -> None:
        ranges = {"success_ratio": (0, 1), "success_at": (0.01, 1), "held_out": (0.05, 0.95)}
        for name, (low, high) in {
            **ranges,
            "pool_size": (1, 10**4),
            "max_chars": (100, 10**5),
        }.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"--{name.replace('_', '-')} is {value}. Give {low} to {high}.")
        if problems := key_variable_problems("--extractor-api-key-env", self.extractor_api_key_env):
            raise InputError(problems)
        check_choice("--study", self.study, get_args(Study))
        if self.study and (self.to or self.case):
            raise InputError("--study writes several skills, in its run folder, from many cases.")
        if self.skill and self.study != "format":
            raise InputError("--skill goes with --study format.")
        if self.study == "guidance" and not self.guided:
            raise InputError("--study guidance needs a rubric. Leave out --no-rubric.")

    def recipe(self) -> Recipe:
        return Recipe(read_rubric(self.rubric, self.guided), self.max_chars, self.success_at)


def extract_skill(context: RunContext, source: Source, options: ExtractOptions) -> Report:
    extraction = _Extraction(context, source, options)
    return extraction.experiment.conduct(extraction.run)


def divided(cases: Sequence[Case], held_out: float, seed: int) -> list[list[Case]]:
    """The pool, and the held-out cases."""
    if not all(parts := split(cases, [1 - held_out, held_out], seed)):
        raise InputError(
            "The suite has too few cases or groups to hold some out. Add cases, change --held-out, "
            "or learn from one with --case ID."
        )
    return parts


class _Extraction:
    def __init__(self, context: RunContext, source: Source, options: ExtractOptions) -> None:
        """Whatever can fail for free fails here."""
        if not options.extractor_model:
            raise InputError("Name the model that writes the skill: --extractor-model MODEL.")
        self._context, self._source, self._options = context, source, options
        self._subject, self._recipe = source.subject, options.recipe()
        extractor = role_spec(
            "extractor",
            options.extractor_model,
            options.extractor_api_base,
            options.extractor_api_key_env,
        )
        self._author = Author(context, extractor)
        self._given = load_skill(Findings(options.skill)) if options.skill else None
        self._arms = arm_names(options.arms)
        cases, self._done = self._subject.suite.cases, list[Extracted]()
        self._second_try = not options.study and bool(options.case or len(cases) == 1)
        if self._second_try:
            self._pool = self._test = [_named(cases, options.case or cases[0].id)]
        elif self._given:
            self._pool, self._test = [], list(cases)
        else:
            self._pool, self._test = divided(cases, options.held_out, context.settings.seed)
        out = context.settings.out
        if source.folder and out and Path(out).resolve() in _and_above(source.folder.path):
            raise InputError(
                Problem("This is the run to learn from.", "Name another --out.", str(out))
            )
        if options.to and out and Path(out).resolve().is_relative_to(options.to.resolve()):
            raise InputError(
                "The run holds the answers, so --out cannot lie in --to. Name another."
            )
        for arm in self._names() if options.to or out else ():
            self._target(arm, Path(out or ""))
        self._author.get_ready()
        self.experiment = Experiment(context, self._subject, out)
        self.experiment.reserve("extract")

    def _names(self) -> list[str]:
        return {
            None: ["skill"],
            "guidance": ["guided", "unguided"],
            "mix": [f"mix-{100 * ratio:.0f}" for ratio in _MIXES],
            "format": [*["skill"] * (not self._given), *FORMATS],
        }[self._options.study]

    def _target(self, arm: str, folder: Path) -> Target:
        # One name for every variant, or the name would be a second difference between the arms.
        name = f"{slug(self._subject.suite.name).lower().replace('_', '-')}-skill"
        usual = folder / "skills" / ("" if arm == "skill" else arm) / name
        facts = replace(self._options, force=False, to=None, rubric=None, skill=None, arms="")
        settings, trials = self._context.settings, sorted(t.keys for t in self._source.trials)
        sampling = (self._context.model.name, settings.seed, settings.temperature, settings.repeats)
        recipe = digest(facts, self._recipe, self._subject.suite.hash, sampling, trials, arm)
        return Target(self._options.to or usual, recipe, self._options.force)

    def run(self) -> Report:
        context, study = self._context, self._options.study
        skills = {"skill": self._given} if self._given else self._extracted()
        subject = replace(self._subject, skill=next(iter(skills.values())))
        if study == "format":
            forms = rewrites(self._author, skills.pop("skill"))
            for name, made in forms.items():
                target = self._target(name, self.experiment.folder.path)
                skills[name] = target.write(made)
                self._done.append(Extracted(name, str(target.path), None, len(made.body)))
        if study:
            arms = [
                skill_arm(n, skill, subject.suite, context.settings) for n, skill in skills.items()
            ]
            pairs = [(arm.name, "bare") for arm in arms]
            pairs += [("guided", "unguided")] * (study == "guidance")
            arms.insert(0, arm_with("bare", "", subject.suite))
        else:
            arms = list(build_arms(self._arms, subject.skill, subject.suite, context.settings))
            pairs = [("skill", name) for name in self._arms if name != "skill"]
        manifest = design_stage(
            context,
            subject,
            "extract",
            arms,
            pairs,
            cases=self._test,
            salt="second try" * self._second_try,
            repeats=max(context.settings.repeats, _SECOND_TRIES * self._second_try),
        )
        last = self.experiment.run(manifest)
        compared = study == "format" and last.report.complete
        result = Extraction(
            self._author.name,
            tuple(self._done),
            tuple(case.id for case in self._pool),
            tuple(case.id for case in self._test),
            self._second_try,
            formats_differ(Scores(self._test, last.trials)) if compared else None,
        )
        return extended(last.report, ExtractReport, extract=result)

    def _extracted(self) -> dict[str, Skill]:
        options, recipe = self._options, self._recipe
        ratios = _MIXES if options.study == "mix" else [options.success_ratio]
        wanted = [ratio for ratio in ratios if ratio is not None and not self._second_try]
        attempts, run = self._attempts(self._context.settings.repeats if wanted else 1)
        if not attempts:
            raise InputError("The pool has no scored trial to learn from. Name a finished run.")
        size = 1 if self._second_try else options.pool_size
        pools = mixes(attempts, wanted, size, recipe) if wanted else [attempts[:size]]
        if wanted and len(pools[0]) < min(size, len(attempts)) / 2:
            some = f"{len(pools[0])} of the {len(attempts)} trajectories"
            self.experiment.warn(
                "small_pool", f"The mix allows only {some}. More --repeats would give more."
            )
        plans = [(pool, recipe) for pool in pools]
        plans += [(pools[0], replace(recipe, rubric=""))] * (options.study == "guidance")
        return {
            name: self._one(name, *plan, run)
            for name, plan in zip(self._names(), plans, strict=False)
        }

    def _attempts(self, repeats: int) -> tuple[list[Attempt], str]:
        context, source = self._context, self._source
        folder, trials = source.folder, source.trials
        if folder is None:
            bare = [arm_with("bare", "", self._subject.suite)]
            manifest = design_stage(
                context, self._subject, "pool", bare, cases=self._pool, repeats=repeats
            )
            stage = self.experiment.stage("pool", manifest)
            folder, trials = stage.folder, stage.trials
        return attempts_in(folder, trials, self._pool, context.settings.seed), str(folder.path)

    def _one(self, arm: str, pool: list[Attempt], recipe: Recipe, run: str) -> Skill:
        self._context.observer.say(
            f"Extracting from {count(len(pool), 'trajectory', 'trajectories')}."
        )
        # A second try at the same case must not be handed its answer.
        made = distil(self._author, self._subject.suite, pool, recipe, not self._second_try)
        for warning in made.warnings:
            self.experiment.warn("extraction", warning)
        target = self._target(arm, self.experiment.folder.path)
        skill = target.write(made, extractor=self._author.name, run=run)
        won, size = sum(map(recipe.succeeded, pool)), len(made.description + made.body)
        paths = (str(target.path), str(target.trace))
        self._done.append(Extracted(arm, *paths, size, won, len(pool) - won, len(made.patterns)))
        return skill


def _and_above(path: Path) -> list[Path]:
    real = path.resolve()
    return [real, *(folder.parent for folder in real.parents if folder.name == "stages")]


def _named(cases: Sequence[Case], name: str) -> Case:
    if (case := next((case for case in cases if case.id == name), None)) is None:
        raise InputError(f"There is no case '{name}'. {suggest(name, [c.id for c in cases])}")
    return case
