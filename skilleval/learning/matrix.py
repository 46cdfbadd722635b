"""For whom does a skill work? Domains x targets x (extractors, or given skills)."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from skilleval.analysis.matrix import Row, measured
from skilleval.analysis.plan import Budgeting
from skilleval.analysis.report import Pinned, Report
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.core.trials import Arm
from skilleval.core.values import digest
from skilleval.inputs.discover import kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.matrix import Layout, Reach, load_layout, reach
from skilleval.learning.author import Author
from skilleval.learning.distil import Distilled, NoSkill, distil
from skilleval.learning.extract import ExtractOptions, divided
from skilleval.learning.pairwise import calls_for, check_pairs, with_discovery, with_judging
from skilleval.learning.pool import attempts_in, mixes
from skilleval.learning.written import Taken, Target
from skilleval.models.key_notices import TESTED, Role
from skilleval.models.programs.model import program_in
from skilleval.runs.folder import slug
from skilleval.runs.lab import Lab
from skilleval.stats.sizes import fewest_for_significance
from skilleval.studies.arms import arm_with, skill_arm
from skilleval.studies.campaign import Campaign, staged
from skilleval.studies.controls import placebo_text
from skilleval.studies.plan import Outlay
from skilleval.studies.subject import Subject, load_subject

MatrixStudy = Literal["transfer", "judge", "rubric"]
_KEY_IN_FILE = "`api_key_env` in the matrix file"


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
    models = [{"agent" if n in ("claude-code", "codex") else "model": n} for n in names]
    return Layout({"": (paths[1] if paths[1:] else None, [paths[0]])}, list(map(reach, models)))


def _reached(settings: Settings, target: Reach) -> Settings:
    own: dict[str, Any] = {"model": None, "agent": None, "agent_command": None, **target.settings}
    if own["agent"] and "api_base" not in own:
        own["api_base"] = None
    if "api_base" in own:
        own.setdefault("api_key_env", None)
    if own["agent"] == "command":
        own["agent_command"] = settings.agent_command
    return replace(settings, **own)


def _role_of(target: Reach) -> Role:
    """The flag --api-key-env does not reach a target that names its own server or key."""
    if target.settings.keys() & {"agent", "api_base", "api_key_env"}:
        return Role(f"target {target.name}", _KEY_IN_FILE)
    return Role(f"target {target.name}", TESTED.key_option)


class MatrixRun:
    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        open_lab: Callable[[Settings], Lab],
        options: ExtractOptions,
        study: MatrixStudy | None = None,
        sample: int | None = None,
    ) -> None:
        """Reads and checks everything. It spends nothing."""
        self._options, self._study, self._recipe = options, study, options.recipe()
        reached = {each.name: _reached(settings, each) for each in layout.targets}
        self._lab = open_lab(
            replace(settings, model=settings.model or "(none)", agent=None, agent_command=None)
        )
        self._labs = {
            target.name: self._lab.on(reached[target.name], _role_of(target))
            for target in layout.targets
        }
        self._authors = {each.name: self._author(**each.settings) for each in layout.extractors}
        strictest = min(reached.values(), key=lambda each: bool(each.agent))
        self._domains = [
            self._domain(name, suite, skills, strictest, sample)
            for name, (suite, skills) in layout.domains.items()
        ]
        if len({domain.name for domain in self._domains}) < len(self._domains):
            raise InputError("Two domains have one name. Rename one under `domains`.")
        if study == "transfer" and not (self._authors and len(self._labs) > 1):
            raise InputError("--study transfer needs `extractors`, and two or more targets.")
        if study in ("judge", "rubric"):
            sizes = [len(domain.given) + len(self._authors) for domain in self._domains]
            check_pairs(study, settings, sizes, len(self._labs) if self._authors else 1)

    def _author(
        self, model: str, api_base: str | None = None, api_key_env: str | None = None, **more: Any
    ) -> Author:
        key_option = _KEY_IN_FILE if api_key_env else None
        # An agent program at its usual address keeps its own login.
        if not api_key_env and (api_base or not program_in(model)):
            api_key_env = self._options.extractor_api_key_env
        return Author(
            self._lab, model, api_base, "extractor", api_key_env, key_option=key_option, **more
        )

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
            self._lab.hide(subject.secret, skill)
        pool, test = (
            divided(cases, self._options.held_out, settings.seed) if self._authors else ([], cases)
        )
        return _Domain(name or subject.suite.name, subject, given, pool, test)

    def _pool_run(self, lab: Lab, domain: _Domain) -> Manifest:
        repeats = 1 if self._options.success_ratio is None else lab.settings.repeats
        bare = [arm_with("bare", "", domain.subject.suite)]
        return staged(lab, domain.subject, "pool", bare, cases=domain.pool, repeats=repeats)

    def _test_run(self, lab: Lab, domain: _Domain, arms: Sequence[Arm]) -> Manifest:
        """One baseline serves every column."""
        every = [arm_with("bare", "", domain.subject.suite), *arms]
        pairs = [(arm.name, "bare") for arm in arms]
        return staged(lab, domain.subject, "compare", every, pairs, cases=domain.test)

    def plan(self) -> Budgeting:
        """A skill that is yet to be written is taken to fill its budget."""
        outlay, cells, filler = Outlay(), 0, placebo_text("x" * self._recipe.max_chars)
        pairs = 0
        unwritten = len(self._authors) * (len(self._labs) if self._study == "transfer" else 1)
        for domain in self._domains:
            suite = domain.subject.suite
            for lab in self._labs.values():
                arms = [skill_arm(n, s, suite, lab.settings) for n, s in domain.given.items()]
                arms += [arm_with(str(n), filler, suite) for n in range(unwritten)]
                outlay.add_run(lab, self._test_run(lab, domain, arms))
                cells, pairs = cells + len(arms), pairs + len(arms) * (len(arms) - 1) // 2
                if self._authors:
                    outlay.add_run(lab, self._pool_run(lab, domain))
                for author in self._authors.values():
                    size = min(len(domain.pool), self._options.pool_size)
                    outlay.add_calls(size + size // 9 + 2, author.prices())
        if calls := calls_for(self._study, pairs):
            outlay.add_calls(calls, self._lab.judge().prices())
        sizes = (count(len(self._domains), "domain"), count(len(self._labs), "target"))
        plan = outlay.told(f"{count(cells, 'cell')}, in {sizes[0]} and on {sizes[1]}")
        fewest = fewest_for_significance(0.05 / cells)
        small = [d.name for d in self._domains if len({case.unit for case in d.test}) < fewest]
        note = f" A verdict takes at least {fewest} test cases, and {listing(small)} has fewer."
        return replace(plan, text=plan.text + note * bool(small))

    def run(self) -> Report:
        self._lab.observer.say(self.plan().text)
        # A missing key or program for the last target must not cost the first one's calls.
        for domain in self._domains:
            for lab in self._labs.values():
                lab.ready_for(self._test_run(lab, domain, ()), domain.subject.scorer)
        for author in self._authors.values():
            author.get_ready()
        campaign = Campaign(self._lab, self._domains[0].subject, "matrix")
        for text in (text for domain in self._domains for text in domain.subject.warnings):
            campaign.warn(text)
        return campaign.conduct(lambda: self._fill(campaign))

    def _fill(self, campaign: Campaign) -> Report:
        rows, skills = list[Row](), dict[str, Skill]()
        for domain in self._domains:
            made = {name: self._extracted(campaign, domain, name) for name in self._labs}
            for target, lab in self._labs.items():
                columns = {**domain.given, **made[target]}
                if self._study == "transfer":
                    every = {f"{n} from {t}": s for t in made for n, s in made[t].items()}
                    columns = {**domain.given, **every}
                if not columns:
                    continue
                suite = domain.subject.suite
                arms = [skill_arm(name, s, suite, lab.settings) for name, s in columns.items()]
                self._lab.observer.say(f"Testing {target} on {domain.name}.")
                name, manifest = _label(domain.name, target), self._test_run(lab, domain, arms)
                stage = campaign.stage(
                    lab, domain.subject, manifest, name, f"For the target {target}"
                )
                for text in stage.report.warnings:
                    campaign.warn(f"{target} on {domain.name}: {text}")
                paths = {name: skill.path for name, skill in columns.items()}
                skills |= {skill.path: skill for skill in columns.values()}
                where = str(stage.folder.path)
                rows.append(Row(domain.name, target, domain.test, stage.trials, paths, where))
        if not rows:
            raise RunStopped("No extractor wrote a skill, so there is no cell to measure.")
        question = campaign.manifest.question
        extractors = [] if self._study == "transfer" else list(self._authors)
        report = measured(campaign.without_a_run(), rows, question, extractors)
        try:
            if self._study == "judge":
                report = with_judging(report, self._lab, skills, self._recipe.rubric)
            elif self._study == "rubric":
                report = with_discovery(report, self._lab, skills, campaign.folder.path)
        except RunStopped as stop:
            # The cells stand without it.
            stopped = f"The study did not finish: {stop}"
            warnings = (stopped, *report.warnings)
            report = replace(
                report, complete=False, stopped=stopped, comparisons=(), warnings=warnings
            )
        # Again, since a study makes calls.
        final, cases = campaign.without_a_run(), [c for d in self._domains for c in d.test]
        return replace(
            report,
            calls=final.calls,
            spent=final.spent,
            seconds=final.seconds,
            prompt_cache=final.prompt_cache,
            cases=len(cases),
            units=sum(len({case.unit for case in domain.test}) for domain in self._domains),
            controls=report.controls and replace(report.controls, model=", ".join(self._labs)),
            skill=None,
            suite=Pinned("matrix", digest([d.subject.suite.hash for d in self._domains])),
        )

    def _extracted(self, campaign: Campaign, domain: _Domain, target: str) -> dict[str, Skill]:
        if not self._authors:
            return {}
        lab, options, made = self._labs[target], self._options, {}
        name = _label(domain.name, target, "pool")
        stage = campaign.stage(
            lab, domain.subject, self._pool_run(lab, domain), name, f"For the target {target}"
        )
        pool = attempts_in(stage.folder, stage.trials, domain.pool, lab.settings.seed)
        if options.success_ratio is not None:
            try:
                (pool,) = mixes(pool, [options.success_ratio], options.pool_size, self._recipe)
            except InputError as error:
                campaign.warn(f"Nothing was extracted for {target} on {domain.name}. {error}")
                return {}
        for name, author in self._authors.items():
            where = f"{name}, for {target} on {domain.name}"
            lab.observer.say(f"Extracting with {where}.")
            try:
                skill = distil(
                    author, domain.subject.suite, pool[: options.pool_size], self._recipe, True
                )
            except NoSkill as failure:
                campaign.warn(f"No cell for {where}. {failure}")
                continue
            for text in skill.warnings:
                campaign.warn(f"{where}: {text}")
            home = campaign.folder.path / "skills" / _label(domain.name, target, name)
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
