"""The skill for which cases are drafted, the cases that it has, and the file for the new ones."""

from contextlib import suppress
from pathlib import Path
from typing import Self

import yaml
from msgspec import Struct

from skilleval.commands.init.extend import DraftedCase, extended
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import rewriting
from skilleval.core.inputs import Case, Skill
from skilleval.core.settings import Settings
from skilleval.inputs.discover import published_evals_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.inputs.suite_finder import SuiteFinder
from skilleval.runs.folder import slug
from skilleval.scoring.scorer import Scorer


class Target(Struct, frozen=True):
    skill: Skill
    # This is the suite that commands run for the skill today, and `existing` holds its cases.
    suite: Path | None
    existing: tuple[Case, ...]
    file: Path
    # The file is the skill's evals.json, and not a new suite in our own format.
    is_evals: bool

    @classmethod
    def of(cls, path: Path, settings: Settings, folder: Path, extend: bool) -> Self:
        """Choose the skill's evals with `extend`, and otherwise a new suite in `folder`."""
        return cls._for_skill(_load(path), settings, folder, extend)

    @classmethod
    def beside(cls, path: Path, settings: Settings, extend: bool) -> Self:
        """Choose the skill's evals, unless --out names a file or the skill can have none."""
        skill = _load(path)
        can_have_evals = Path(skill.path).name == "SKILL.md"
        is_evals = extend or (can_have_evals and not settings.out)
        return cls._for_skill(skill, settings, Path(), is_evals)

    @classmethod
    def _for_skill(cls, skill: Skill, settings: Settings, folder: Path, is_evals: bool) -> Self:
        path = Path(skill.path)
        suite = SuiteFinder().evals_of(path)
        evals = published_evals_of(path)
        existing: tuple[Case, ...] = ()
        if evals:
            existing = _cases_in(evals, settings)
        elif suite:
            # Another tool's suite may be one that we cannot run, which is a reason to draft.
            with suppress(InputError):
                existing = _cases_in(suite, settings)
        if is_evals:
            file = evals or path.parent / "evals/evals.json"
        else:
            file = Path(settings.out or folder / f"{slug(skill.name)}-suite.yaml")
        return cls(skill, suite, existing, file, is_evals)

    @property
    def hides(self) -> Path | None:
        """Return the suite of another tool that commands will pass over, once the file exists."""
        if self.is_evals and self.suite and self.suite.resolve() != self.file.resolve():
            return self.suite
        return None

    def check(self) -> None:
        """Refuse a file that could not take the drafts, before anything is spent on them."""
        if not self.skill.description:
            message = "Prompts are drafted from the description."
            raise InputError(Problem(message, "Add one.", self.skill.path))
        if not self.is_evals:
            if self.file.exists():
                fix = "Name another with --out."
                raise InputError(Problem("This file exists.", fix, str(self.file)))
            return
        if self.skill.layout != "markdown":
            raise InputError(
                "--extend is for a SKILL.md folder. Leave it out to write a new suite."
            )
        extended(self.file, self.skill, [])

    def write(self, drafts: list[DraftedCase], model: str) -> None:
        if self.is_evals:
            data = extended(self.file, self.skill, drafts)
        else:
            data = _as_suite(self.skill, drafts, model).encode()
        with rewriting(self.file) as file:
            file.write(data)


def _load(path: Path) -> Skill:
    skill = load_skill(Findings(path))
    if skill.kind == "instructions" and not skill.description:
        message = "Cases can be drafted only for a skill."
        fix = "Write a suite of the tasks that your agent is given. `skilleval init` has a starter."
        raise InputError(Problem(message, fix, skill.path))
    return skill


def _cases_in(suite: Path, settings: Settings) -> tuple[Case, ...]:
    scorer = Scorer(suite.parent, settings.metrics)
    return load_suite(Findings(suite), scorer, may_be_empty=True).cases


def _as_suite(skill: Skill, drafts: list[DraftedCase], model: str) -> str:
    cases = []
    for number, draft in enumerate(drafts, 1):
        case: dict[str, object] = {"id": f"d{number}", "drafted": True, "stratum": draft.stratum}
        if draft.tags:
            case["tags"] = list(draft.tags)
        if draft.group:
            case["group"] = draft.group
        case["input"] = draft.prompt
        case["assertions"] = draft.assertions
        cases.append(case)
    note = f"Model-written by {model}. Review each case, then remove its `drafted`."
    suite = {"format": 1, "name": skill.name, "version": 1, "description": note, "cases": cases}
    return yaml.safe_dump(suite, sort_keys=False, allow_unicode=True, width=100)
