"""Read and check what a matrix is to run: its domains, targets and columns. Nothing is spent."""

from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from skilleval.commands.extract.distil import Recipe
from skilleval.commands.extract.options import ExtractOptions
from skilleval.commands.extract.pool import first_cases, hold_out
from skilleval.commands.matrix.pairwise import check_study
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.inputs import Case, Skill, Suite
from skilleval.core.manifest import Manifest
from skilleval.core.model_spec import tested_spec
from skilleval.core.options import check_choice
from skilleval.core.records import replace
from skilleval.core.request_options import RequestOptions
from skilleval.core.settings import Settings
from skilleval.core.trials import Arm
from skilleval.experiment.arms import arm_with
from skilleval.experiment.author import Author
from skilleval.experiment.design import design_stage
from skilleval.experiment.entry import open_context
from skilleval.experiment.readable import readable_by
from skilleval.experiment.sampling import sample as sample_of
from skilleval.experiment.subject import Subject, load_subject
from skilleval.experiment.tagged import tagged_for_test
from skilleval.inputs.discover import kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.matrix import DomainEntry, Layout, load_layout
from skilleval.inputs.matrix_models import extractor_spec, target_in_flag, target_spec
from skilleval.runs.context import RunContext

MatrixStudy = Literal["transfer", "judge", "rubric"]
_USAGE = "Give a matrix file; or SKILL [SUITE] --targets MODEL,MODEL; or --table FILE."


class DomainInputs(Struct, frozen=True):
    """A domain's suite, the skills that were given for it, and the division of its cases."""

    name: str
    subject: Subject
    # The keys are the names of their columns.
    given_skills: Mapping[str, Skill]
    # Extractors learn from these cases. Without extractors, there are none.
    pool_cases: Sequence[Case]
    test_cases: Sequence[Case]

    @property
    def test_units(self) -> int:
        """The number of test cases, where a group counts as one."""
        return len({case.unit for case in self.test_cases})


class MatrixGrid(Struct, frozen=True):
    """Everything that a matrix is to run."""

    # This context tests no model. Each target has one of its own, which shares its budget.
    context: RunContext
    targets: Mapping[str, RunContext]
    extractors: Mapping[str, Author]
    domains: Sequence[DomainInputs]
    options: ExtractOptions
    recipe: Recipe
    study: MatrixStudy | None
    warnings: Sequence[Notice]

    def request_options(self) -> tuple[RequestOptions, ...]:
        """Return what the user added to each model's requests. Targets go by their rows' names."""
        found = []
        for name, target in self.targets.items():
            if options := target.model.request_options:
                found.append(replace(options, role="model", model=name))
        return (*found, *self.context.request_options(is_judged=True))

    def design_pool(self, target: RunContext, domain: DomainInputs) -> Manifest:
        """Design the run with no skill that the extractors learn from."""
        cases = first_cases(domain.pool_cases, self.options.pool_size, target.settings.seed)
        repeats = 1
        if self.options.success_ratio is not None:
            # A set share of successes needs more attempts to choose from.
            cases = list(domain.pool_cases)
            repeats = target.settings.repeats
        arms = [arm_with("bare", "", domain.subject.suite)]
        return design_stage(target, domain.subject, "pool", arms, cases=cases, repeats=repeats)

    def design_test(
        self, target: RunContext, domain: DomainInputs, columns: Sequence[Arm]
    ) -> Manifest:
        """Design the run of one row, in which one baseline serves every column."""
        arms = [arm_with("bare", "", domain.subject.suite), *columns]
        pairs = [(arm.name, "bare") for arm in columns]
        return design_stage(target, domain.subject, "compare", arms, pairs, cases=domain.test_cases)


def layout_of(paths: Sequence[Path], targets: Sequence[str]) -> Layout:
    """Read a matrix file. With `targets`, the paths are a skill and perhaps its suite instead."""
    names = list(dict.fromkeys(name.strip() for name in targets if name.strip()))
    if names:
        if len(paths) not in (1, 2):
            raise InputError(_USAGE)
        suite = paths[1] if len(paths) == 2 else None
        return Layout(
            {"": DomainEntry(suite, [paths[0]])}, [target_in_flag(name) for name in names]
        )
    if len(paths) != 1 or paths[0].is_dir():
        raise InputError(_USAGE)
    if paths[0].is_file() and kind_of(paths[0]) == "skill":
        raise InputError("Name the models to try this skill on: --targets MODEL,MODEL.")
    return load_layout(Findings(paths[0]))


def build_grid(
    layout: Layout,
    settings: Settings,
    options: ExtractOptions,
    study: MatrixStudy | None = None,
    sample: int | None = None,
    only_plans: bool = False,
) -> MatrixGrid:
    check_choice("--study", study, get_args(MatrixStudy))
    recipe = options.recipe()
    if settings.header and not settings.api_base:
        message = "In a matrix, --header goes only to the server of --api-base, and none is named."
        raise InputError(Problem(message, "Give --api-base too."))
    no_model = tested_spec(settings).as_stand_in(settings.model or "(none)")
    context = open_context(settings, no_model)
    targets = {target.name: context.on(target_spec(target, settings)) for target in layout.targets}
    extractors = {
        extractor.name: Author(context, extractor_spec(extractor, options.extractor_api_key_env))
        for extractor in layout.extractors
    }
    # Cases must suit a target that has no workspace of its own, if there is one.
    strictest = min(targets.values(), key=lambda target: target.capabilities.has_own_workspace)

    domains = []
    for name, entry in layout.domains.items():
        subject, skills = _load_domain(entry, strictest.settings, sample)
        for target in targets.values():
            subject = readable_by(target, subject, only_plans=only_plans)
        for skill in skills:
            context.hide(subject.secret, skill)
        pool_cases: Sequence[Case] = []
        test_cases: Sequence[Case] = subject.suite.cases
        if entry.test_tag is not None:
            test_cases = tagged_for_test(subject.suite, entry.test_tag, "`test_tag`")
            if extractors:
                pool_cases = _untagged(subject.suite, entry.test_tag)
        elif extractors:
            pool_cases, test_cases = hold_out(test_cases, options.held_out, settings.seed)
        given = _by_column_name(skills, taken=[*extractors, "bare"])
        domains.append(
            DomainInputs(name or subject.suite.name, subject, given, pool_cases, test_cases)
        )

    warnings = [target.notice for target in layout.targets if target.notice]
    for domain in domains:
        warnings += domain.subject.warnings
    grid = MatrixGrid(context, targets, extractors, domains, options, recipe, study, warnings)
    _check(grid, settings)
    return grid


def _untagged(suite: Suite, tag: str) -> list[Case]:
    cases = [case for case in suite.cases if tag not in case.tags]
    if not cases:
        message = f"Every case has the `test_tag` '{tag}', so none is left to learn from."
        raise InputError(Problem(message, "Add cases without it, or remove that key.", suite.path))
    return cases


def _sampled(subject: Subject, test_tag: str | None, size: int | None, seed: int) -> Subject:
    """Sample a suite. Where a tag marks the test cases, each side gives half of the sample."""
    whole = subject.sampled(size, seed)
    if size is None or test_tag is None:
        return whole
    suite = subject.suite
    tagged = tuple(case for case in suite.cases if test_tag in case.tags)
    others = tuple(case for case in suite.cases if test_tag not in case.tags)
    cases: list[Case] = []
    for side in (tagged, others):
        cases += sample_of(replace(suite, cases=side), ceil(size / 2), seed).cases
    return replace(subject, suite=replace(suite, cases=tuple(cases)))


def _load_domain(
    entry: DomainEntry, settings: Settings, sample: int | None
) -> tuple[Subject, list[Skill]]:
    """Return a domain's suite, with the warnings about all of its files, and its given skills."""
    if not entry.skills:
        subjects = [load_subject(None, entry.suite, settings)]
    else:
        subjects = [load_subject(path, entry.suite, settings) for path in entry.skills]
    subjects = [_sampled(subject, entry.test_tag, sample, settings.seed) for subject in subjects]
    if len({subject.suite.hash for subject in subjects}) > 1:
        raise InputError("These skills have different evals. Name one `suite` for them all.")
    warnings = dict.fromkeys(warning for subject in subjects for warning in subject.warnings)
    skills = [subject.skill for subject in subjects] if entry.skills else []
    return replace(subjects[0], warnings=tuple(warnings)), skills


def _by_column_name(skills: Sequence[Skill], taken: Sequence[str]) -> dict[str, Skill]:
    """Name each skill's column. A name that is not unique gets the skill's number added."""
    names = [*(skill.name for skill in skills), *taken]
    columns = {}
    for number, skill in enumerate(skills, 1):
        if names.count(skill.name) > 1:
            columns[f"{skill.name}-{number}"] = skill
        else:
            columns[skill.name] = skill
    return columns


def _check(grid: MatrixGrid, settings: Settings) -> None:
    if len({domain.name for domain in grid.domains}) < len(grid.domains):
        raise InputError("Two domains have the same name. Rename one under `domains`.")
    if grid.study == "transfer" and (not grid.extractors or len(grid.targets) < 2):
        raise InputError("--study transfer needs `extractors`, and two or more targets.")
    if grid.study in ("judge", "rubric"):
        columns = [len(domain.given_skills) + len(grid.extractors) for domain in grid.domains]
        # Given skills are the same for every target, and extracted ones are not.
        rows = len(grid.targets) if grid.extractors else 1
        check_study(grid.study, settings, columns, rows)
