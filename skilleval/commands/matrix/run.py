"""For whom does a skill work? Domains x targets x (extractors, or given skills)."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from skilleval.analysis.report import Pinned, Report, with_stop
from skilleval.commands.extract.distil import Distilled, NoSkill, distil
from skilleval.commands.extract.pool import mixes
from skilleval.commands.extract.run import ExtractOptions, divided
from skilleval.commands.extract.written import Taken, Target
from skilleval.commands.matrix.cells import Row, measured
from skilleval.commands.matrix.pairwise import calls_for, check_pairs, with_discovery, with_judging
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.model_spec import tested_spec
from skilleval.core.options import check_choice
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.core.trials import Arm
from skilleval.core.values import digest
from skilleval.experiment.arms import arm_with, skill_arm
from skilleval.experiment.attempts import attempts_in
from skilleval.experiment.author import Author
from skilleval.experiment.controls import placebo_text
from skilleval.experiment.costs import CostEstimate, CostEstimator
from skilleval.experiment.design import design_stage
from skilleval.experiment.entry import open_context
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject, load_subject
from skilleval.inputs.discover import kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.matrix import Layout, load_layout
from skilleval.inputs.matrix_models import extractor_spec, target_in_flag, target_spec
from skilleval.runs.context import RunContext
from skilleval.runs.folder import slug
from skilleval.stats.sizes import fewest_for_significance

MatrixStudy = Literal["transfer", "judge", "rubric"]


@dataclass(frozen=True)
class _Domain:
    name: str
    subject: Subject
    given: dict[str, Skill]
    pool: Sequence[Case]
    test: Sequence[Case]


def layout_of(paths: Sequence[Path], targets: Sequence[str]) -> Layout:
    """A matrix file; or with `targets`, a skill and perhaps its suite."""
    names = list(dict.fromkeys(filter(None, map(str.strip, targets))))
    if not paths or len(paths) > 1 + bool(names) or (not names and paths[0].is_dir()):
        raise InputError(
            "Give a matrix file; or SKILL [SUITE] --targets MODEL,MODEL; or --from TABLE."
        )
    if not names and paths[0].is_file() and kind_of(paths[0]) == "skill":
        raise InputError("Name the models to try this skill on: --targets MODEL,MODEL.")
    if not names:
        return load_layout(Findings(paths[0]))
    models = [target_in_flag(name) for name in names]
    return Layout({"": (paths[1] if paths[1:] else None, [paths[0]])}, models)


class MatrixRun:
    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        options: ExtractOptions,
        study: MatrixStudy | None = None,
        sample: int | None = None,
    ) -> None:
        """Read and check everything, and spend nothing."""
        check_choice("--study", study, get_args(MatrixStudy))
        self._options, self._study, self._recipe = options, study, options.recipe()
        # The command's own context tests no model. Each target has a context that shares it.
        unused = replace(tested_spec(settings), model=settings.model or "(none)", agent=None)
        self._context = open_context(settings, unused)
        self._contexts = {
            target.name: self._context.on(target_spec(target, settings))
            for target in layout.targets
        }
        self._target_notices = [target.notice for target in layout.targets if target.notice]
        self._authors = {
            each.name: Author(self._context, extractor_spec(each, options.extractor_api_key_env))
            for each in layout.extractors
        }
        # Cases must suit a target that has no workspace of its own, if there is one.
        strictest = min(
            self._contexts.values(), key=lambda each: each.capabilities.has_own_workspace
        ).settings
        self._domains = [
            self._domain(name, suite, skills, strictest, sample)
            for name, (suite, skills) in layout.domains.items()
        ]
        if len({domain.name for domain in self._domains}) < len(self._domains):
            raise InputError("Two domains have one name. Rename one under `domains`.")
        if study == "transfer" and not (self._authors and len(self._contexts) > 1):
            raise InputError("--study transfer needs `extractors`, and two or more targets.")
        if study in ("judge", "rubric"):
            sizes = [len(domain.given) + len(self._authors) for domain in self._domains]
            check_pairs(study, settings, sizes, len(self._contexts) if self._authors else 1)

    def _domain(
        self,
        name: str,
        suite: Path | None,
        paths: list[Path],
        settings: Settings,
        sample: int | None,
    ) -> _Domain:
        subjects = [load_subject(path, suite, settings) for path in paths]
        subjects = subjects or [load_subject(None, suite, settings)]
        subjects = [each.sampled(sample, settings.seed) for each in subjects]
        if len({each.suite.hash for each in subjects}) > 1:
            raise InputError("These skills have different evals. Name one `suite` for them all.")
        names = [each.skill.name for each in subjects if paths]
        taken = [*names, *self._authors, "bare"]
        given = {
            f"{each.skill.name}-{n}"
            if taken.count(each.skill.name) > 1
            else each.skill.name: each.skill
            for n, each in enumerate(subjects if paths else (), 1)
        }
        warnings = tuple(dict.fromkeys(text for each in subjects for text in each.warnings))
        subject, cases = replace(subjects[0], warnings=warnings), subjects[0].suite.cases
        for skill in given.values():
            self._context.hide(subject.secret, skill)
        pool, test = (
            divided(cases, self._options.held_out, settings.seed) if self._authors else ([], cases)
        )
        return _Domain(name or subject.suite.name, subject, given, pool, test)

    def _pool_run(self, context: RunContext, domain: _Domain) -> Manifest:
        repeats = 1 if self._options.success_ratio is None else context.settings.repeats
        bare = [arm_with("bare", "", domain.subject.suite)]
        return design_stage(
            context, domain.subject, "pool", bare, cases=domain.pool, repeats=repeats
        )

    def _test_run(self, context: RunContext, domain: _Domain, arms: Sequence[Arm]) -> Manifest:
        """One baseline serves every column."""
        every = [arm_with("bare", "", domain.subject.suite), *arms]
        pairs = [(arm.name, "bare") for arm in arms]
        return design_stage(context, domain.subject, "compare", every, pairs, cases=domain.test)

    def plan(self) -> CostEstimate:
        """A skill that is yet to be written is taken to fill its budget."""
        estimator, cells, filler = CostEstimator(), 0, placebo_text("x" * self._recipe.max_chars)
        pairs = 0
        unwritten = len(self._authors) * (len(self._contexts) if self._study == "transfer" else 1)
        for domain in self._domains:
            suite = domain.subject.suite
            for context in self._contexts.values():
                arms = [skill_arm(n, s, suite, context.settings) for n, s in domain.given.items()]
                arms += [arm_with(str(n), filler, suite) for n in range(unwritten)]
                estimator.add_run(context, self._test_run(context, domain, arms))
                cells, pairs = cells + len(arms), pairs + len(arms) * (len(arms) - 1) // 2
                if self._authors:
                    estimator.add_run(context, self._pool_run(context, domain))
                for author in self._authors.values():
                    size = min(len(domain.pool), self._options.pool_size)
                    estimator.add_calls(size + size // 9 + 2, author.prices())
        if calls := calls_for(self._study, pairs):
            estimator.add_calls(calls, self._context.judge().prices())
        sizes = (count(len(self._domains), "domain"), count(len(self._contexts), "target"))
        plan = estimator.told(f"{count(cells, 'cell')}, in {sizes[0]} and on {sizes[1]}")
        fewest = fewest_for_significance(0.05 / cells)
        small = [d.name for d in self._domains if len({case.unit for case in d.test}) < fewest]
        note = f" A verdict takes at least {fewest} test cases, and {listing(small)} has fewer."
        return replace(plan, text=plan.text + note * bool(small))

    def run(self) -> Report:
        self._context.observer.say(self.plan().text)
        # A missing key or program for the last target must not cost the first one's calls.
        for domain in self._domains:
            for context in self._contexts.values():
                context.ready_for(self._test_run(context, domain, ()), domain.subject.scorer)
        for author in self._authors.values():
            author.get_ready()
        out = self._context.settings.out
        experiment = Experiment(self._context, self._domains[0].subject, out)
        experiment.reserve("matrix")
        for notice in self._target_notices:
            experiment.warn(notice.kind, notice)
        for domain in self._domains:
            for warning in domain.subject.warnings:
                experiment.warn(warning.kind, warning)
        return experiment.conduct(lambda: self._fill(experiment))

    def _fill(self, experiment: Experiment) -> Report:
        rows, skills = list[Row](), dict[str, Skill]()
        for domain in self._domains:
            made = {name: self._extracted(experiment, domain, name) for name in self._contexts}
            for target, context in self._contexts.items():
                columns = {**domain.given, **made[target]}
                if self._study == "transfer":
                    every = {f"{n} from {t}": s for t in made for n, s in made[t].items()}
                    columns = {**domain.given, **every}
                if not columns:
                    continue
                suite = domain.subject.suite
                arms = [skill_arm(name, s, suite, context.settings) for name, s in columns.items()]
                self._context.observer.say(f"Testing {target} on {domain.name}.")
                name, manifest = _label(domain.name, target), self._test_run(context, domain, arms)
                stage = experiment.stage(
                    name,
                    manifest,
                    context=context,
                    subject=domain.subject,
                    where=f"For the target {target}",
                )
                for text in stage.report.warnings:
                    experiment.warn(text.kind, f"{target} on {domain.name}: {text}")
                paths = {name: skill.path for name, skill in columns.items()}
                skills |= {skill.path: skill for skill in columns.values()}
                where = str(stage.folder.path)
                rows.append(Row(domain.name, target, domain.test, stage.trials, paths, where))
        if not rows:
            raise RunStopped("No extractor wrote a skill, so there is no cell to measure.")
        question = experiment.manifest.question
        extractors = [] if self._study == "transfer" else list(self._authors)
        report = measured(experiment.report(), rows, question, extractors)
        try:
            if self._study == "judge":
                report = with_judging(report, self._context, skills, self._recipe.rubric)
            elif self._study == "rubric":
                report = with_discovery(report, self._context, skills, experiment.folder.path)
        except RunStopped as stop:
            # The cells stand without it.
            report = with_stop(report, f"The study did not finish: {stop}", stop.kind)
            report = replace(report, comparisons=())
        # Again, since a study makes calls.
        final, cases = experiment.report(), [c for d in self._domains for c in d.test]
        return replace(
            report,
            calls=final.calls,
            spent=final.spent,
            seconds=final.seconds,
            prompt_cache=final.prompt_cache,
            cases=len(cases),
            units=sum(len({case.unit for case in domain.test}) for domain in self._domains),
            controls=report.controls and replace(report.controls, model=", ".join(self._contexts)),
            skill=None,
            suite=Pinned("matrix", digest([d.subject.suite.hash for d in self._domains])),
        )

    def _extracted(self, experiment: Experiment, domain: _Domain, target: str) -> dict[str, Skill]:
        if not self._authors:
            return {}
        context, options, made = self._contexts[target], self._options, {}
        name = _label(domain.name, target, "pool")
        stage = experiment.stage(
            name,
            self._pool_run(context, domain),
            context=context,
            subject=domain.subject,
            where=f"For the target {target}",
        )
        pool = attempts_in(stage.folder, stage.trials, domain.pool, context.settings.seed)
        if options.success_ratio is not None:
            try:
                (pool,) = mixes(pool, [options.success_ratio], options.pool_size, self._recipe)
            except InputError as error:
                experiment.warn(
                    "no_skill", f"Nothing was extracted for {target} on {domain.name}. {error}"
                )
                return {}
        for name, author in self._authors.items():
            where = f"{name}, for {target} on {domain.name}"
            context.observer.say(f"Extracting with {where}.")
            try:
                skill = distil(
                    author, domain.subject.suite, pool[: options.pool_size], self._recipe, True
                )
            except NoSkill as failure:
                experiment.warn("no_skill", f"No cell for {where}. {failure}")
                continue
            for text in skill.warnings:
                experiment.warn("extraction", f"{where}: {text}")
            home = experiment.folder.path / "skills" / _label(domain.name, target, name)
            folder = f"{slug(domain.name).lower()}-skill"
            made[name] = _kept_apart(skill, home, folder, str(stage.folder.path))
        return made


def _kept_apart(skill: Distilled, home: Path, name: str, run: str) -> Skill:
    """Beside any other skill that an earlier run left there, which its user may have edited."""
    for n in itertools.count(1):
        with suppress(Taken):
            place = home.with_name(home.name + f"-{n}" * (n > 1)) / name
            return Target(place, digest(skill), False).write(skill, run=run)
    raise AssertionError


def _label(*names: str) -> str:
    """A folder's name. The hash keeps apart names that differ only in what a path cannot hold."""
    return "-".join([*map(slug, names), digest(names)[:4]])
