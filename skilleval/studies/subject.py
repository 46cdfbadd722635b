"""The skill and suite under study, read and checked together."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Skill, Suite
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.lint import warn_of_leaks
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer
from skilleval.studies.sample import sample


@dataclass(frozen=True)
class Subject:
    skill: Skill
    suite: Suite
    scorer: Scorer
    warnings: tuple[str, ...]

    def sampled(self, cases: int | None, seed: int) -> "Subject":
        if cases is not None and cases < 1:
            raise InputError(f"--sample is {cases}. Give 1 or more.")
        return self if cases is None else replace(self, suite=sample(self.suite, cases, seed))


def load_subject(skill_path: Path, suite_path: Path) -> Subject:
    of_skill, of_suite = Findings(skill_path), Findings(suite_path)
    scorer = Scorer(suite_path.parent)
    # Both are read before either's errors are raised.
    with suppress(InputError):
        skill = load_skill(of_skill)
    with suppress(InputError):
        suite = load_suite(of_suite, scorer)
    if errors := (*of_skill.failure().problems, *of_suite.failure().problems):
        raise InputError(errors)
    if skill.executor:
        message = "This skill has an `executor`, and runs cannot offer tools."
        raise InputError(Problem(message, "Remove it to test the instructions.", skill.path))
    if files := scorer.file_hashes():
        # A metric's code or schema is as much the suite as its cases are.
        suite = replace(suite, hash=digest(suite.hash, sorted(files.values())))
    warn_of_leaks(skill, suite, of_suite)
    return Subject(skill, suite, scorer, tuple(map(str, of_skill.warnings + of_suite.warnings)))
