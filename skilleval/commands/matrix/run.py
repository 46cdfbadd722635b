"""Run a matrix: extract the skills, test each row, and carry out any study."""

from collections.abc import Mapping
from pathlib import Path

from skilleval.analysis.report import Pinned, Report, with_stop
from skilleval.commands.extract.distil import Distilled, NoSkill, distil
from skilleval.commands.extract.pool import mixed_pools
from skilleval.commands.extract.written import Destination, WouldOverwrite
from skilleval.commands.matrix.cells import RowTrials, measure_cells
from skilleval.commands.matrix.gaps import Gaps
from skilleval.commands.matrix.grid import DomainInputs, MatrixGrid
from skilleval.commands.matrix.pairwise import with_judge_study, with_rubric_study
from skilleval.commands.matrix.plan import estimate_cost
from skilleval.commands.matrix.result import MatrixReport
from skilleval.core.errors import InputError, RunStopped, StopKind
from skilleval.core.inputs import Skill
from skilleval.core.judge_proof import least_favourable
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.values import digest
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.attempts import Attempt, attempts_in
from skilleval.experiment.consent import ask_to_spend
from skilleval.experiment.judge_proofs import proof_to_cite
from skilleval.experiment.stages import Experiment, Stage
from skilleval.runs.folder import slug


def run_matrix(grid: MatrixGrid) -> Report:
    estimate, spend = estimate_cost(grid)
    grid.context.observer.say(estimate.text)
    # A missing key or program for the last target must not cost the first one's calls.
    for domain in grid.domains:
        for target in grid.targets.values():
            target.set_up(domain.subject.suite)
            target.ready_for(grid.design_test(target, domain, ()), domain.subject.scorer)
    for extractor in grid.extractors.values():
        extractor.get_ready()
    ask_to_spend(grid.context, spend)
    experiment = Experiment(grid.context, grid.domains[0].subject, grid.context.settings.out)
    experiment.reserve("matrix")
    for warning in grid.warnings:
        experiment.warn(warning.kind, warning)
    return experiment.conduct(_MatrixRun(grid, experiment).run)


class _MatrixRun:
    def __init__(self, grid: MatrixGrid, experiment: Experiment) -> None:
        self._grid = grid
        self._experiment = experiment
        # The keys are the skills' paths, which is how a cell names its skill.
        self._tested_skills: dict[str, Skill] = {}
        self._an_extractor_failed = False
        self._gaps = Gaps(experiment)

    def run(self) -> Report:
        grid = self._grid
        rows = [row for domain in grid.domains for row in self._run_domain(domain)]
        if self._gaps and not rows:
            raise self._gaps.main_stop()
        if not rows:
            # If no extractor failed, no pool had the share of successes that was asked for.
            kind: StopKind = "unusable_replies" if self._an_extractor_failed else "not_comparable"
            raise RunStopped("No extractor wrote a skill, so there is nothing to test.", kind)
        # A column of the transfer study is one skill, and does not stand for its extractor.
        extractors = [] if grid.study == "transfer" else list(grid.extractors)
        question = self._experiment.manifest.question
        report = measure_cells(self._experiment.report(), rows, question, extractors)
        if self._gaps:
            # A study of the skills waits until all of them have been measured.
            return self._with_totals(self._gaps.added_to(report))
        return self._with_totals(self._with_study(report))

    def _run_domain(self, domain: DomainInputs) -> list[RowTrials]:
        """Return the row of each target that has a skill to test, and that does not fail."""
        extracted = {}
        for target in self._grid.targets:
            with self._gaps.noting(domain.name, f"the target {target}"):
                extracted[target] = self._extract_for(target, domain)
        rows = []
        for target in extracted:
            if columns := self._columns(target, domain, extracted):
                with self._gaps.noting(domain.name, f"the target {target}"):
                    rows.append(self._test_row(target, domain, columns))
        return rows

    def _columns(
        self, target: str, domain: DomainInputs, extracted: Mapping[str, Mapping[str, Skill]]
    ) -> dict[str, Skill]:
        """Return the skills to test on a target. The transfer study gives it every target's."""
        if self._grid.study != "transfer":
            return {**domain.given_skills, **extracted[target]}
        columns = dict(domain.given_skills)
        for origin, skills in extracted.items():
            for extractor, skill in skills.items():
                columns[f"{extractor} from {origin}"] = skill
        return columns

    def _test_row(
        self, target: str, domain: DomainInputs, columns: Mapping[str, Skill]
    ) -> RowTrials:
        context = self._grid.targets[target]
        suite = domain.subject.suite
        arms = [skill_arm(name, skill, suite, context.settings) for name, skill in columns.items()]
        self._grid.context.observer.say(f"Testing {target} on {domain.name}.")
        manifest = self._grid.design_test(context, domain, arms)
        stage = self._run_stage(_folder_name(domain.name, target), manifest, target, domain)
        for warning in stage.report.warnings:
            self._experiment.warn(warning.kind, f"{target} on {domain.name}: {warning}")
        for skill in columns.values():
            self._tested_skills[skill.path] = skill
        return RowTrials(
            domain=domain.name,
            target=target,
            cases=domain.test_cases,
            trials=stage.trials,
            skills={name: skill.path for name, skill in columns.items()},
            run=str(stage.folder.path),
            outside_te=tuple(domain.given_skills) if self._grid.extractors else (),
        )

    def _run_stage(self, name: str, manifest: Manifest, target: str, domain: DomainInputs) -> Stage:
        return self._experiment.stage(
            name,
            manifest,
            context=self._grid.targets[target],
            subject=domain.subject,
            where=f"For the target {target} on {domain.name}",
        )

    def _extract_for(self, target: str, domain: DomainInputs) -> dict[str, Skill]:
        """Return each extractor's skill from this target's attempts, if it could write one."""
        grid = self._grid
        if not grid.extractors:
            return {}
        context = grid.targets[target]
        stage_name = _folder_name(domain.name, target, "pool")
        stage = self._run_stage(stage_name, grid.design_pool(context, domain), target, domain)
        attempts = attempts_in(stage.folder, stage.trials, domain.pool_cases, context.settings.seed)
        try:
            pool = self._pool_from(attempts)
        except InputError as error:
            warning = f"Nothing was extracted for {target} on {domain.name}. {error}"
            self._experiment.warn("no_skill", warning)
            return {}

        skills = {}
        for name in grid.extractors:
            distilled = None
            with self._gaps.noting(domain.name, f"the extractor {name}"):
                distilled = self._distil(name, target, domain, pool)
            if distilled is None:
                continue
            home = self._experiment.folder.path / "skills" / _folder_name(domain.name, target, name)
            skill_name = f"{slug(domain.name).lower()}-skill"
            skills[name] = _save_skill(distilled, home, skill_name, str(stage.folder.path))
        return skills

    def _distil(
        self, extractor: str, target: str, domain: DomainInputs, pool: list[Attempt]
    ) -> Distilled | None:
        """Return what one extractor writes, or None if it cannot keep the format."""
        grid = self._grid
        cell = f"{extractor}, for {target} on {domain.name}"
        grid.context.observer.say(f"Extracting with {cell}.")
        author = grid.extractors[extractor]
        try:
            distilled = distil(author, domain.subject.suite, pool, grid.recipe, with_answers=True)
        except NoSkill as failure:
            self._an_extractor_failed = True
            self._experiment.warn("no_skill", f"No cell for {cell}. {failure}")
            return None
        except RunStopped as stop:
            raise RunStopped(f"For the extractor {extractor}: {stop}", stop.kind) from None
        for warning in distilled.warnings:
            self._experiment.warn("extraction", f"{cell}: {warning}")
        return distilled

    def _pool_from(self, attempts: list[Attempt]) -> list[Attempt]:
        options = self._grid.options
        if options.success_ratio is None:
            return attempts[: options.pool_size]
        ratios = [options.success_ratio]
        return mixed_pools(attempts, ratios, options.pool_size, self._grid.recipe)[0]

    def _with_study(self, report: MatrixReport) -> MatrixReport:
        grid = self._grid
        skills = self._tested_skills
        try:
            if grid.study == "judge":
                return with_judge_study(report, grid.context, skills, grid.recipe.rubric)
            if grid.study == "rubric":
                return with_rubric_study(report, grid.context, skills, self._experiment.folder.path)
        except RunStopped as stop:
            # The cells stand without the study, but an incomplete report has no comparisons.
            stopped = with_stop(report, f"The study did not finish: {stop}", stop.kind)
            return replace(stopped, comparisons=())
        return report

    def _with_totals(self, report: MatrixReport) -> MatrixReport:
        """Make the report speak of all domains and targets, and of all calls."""
        domains = self._grid.domains
        # The calls are counted again, because a study makes some.
        final = self._experiment.report()
        proofs = [proof_to_cite(self._grid.context, domain.subject) for domain in domains]
        controls = report.controls
        if controls:
            controls = replace(
                controls,
                model=", ".join(self._grid.targets),
                request_options=self._grid.request_options(),
            )
        return replace(
            report,
            calls=final.calls,
            spent=final.spent,
            seconds=final.seconds,
            prompt_cache=final.prompt_cache,
            cases=sum(len(domain.test_cases) for domain in domains),
            units=sum(domain.test_units for domain in domains),
            controls=controls,
            judge_proof=least_favourable(proofs),
            skill=None,
            suite=Pinned("matrix", digest([domain.subject.suite.hash for domain in domains])),
        )


def _save_skill(skill: Distilled, home: Path, name: str, run: str) -> Skill:
    """Save a skill in `home`, or in `home-2` and so on if a different one is there.

    An earlier run may have left that one, and the user may have edited it.
    """
    folder = home
    number = 1
    while True:
        try:
            return Destination(folder / name, digest(skill), force=False).write(skill, run=run)
        except WouldOverwrite:
            number += 1
            folder = home.with_name(f"{home.name}-{number}")


def _folder_name(*names: str) -> str:
    """Join names into one. The hash keeps apart those that differ in what a path cannot hold."""
    return "-".join([*map(slug, names), digest(names)[:4]])
