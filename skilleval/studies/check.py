"""Validate skills and suites, with no model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.inputs.discover import Kind, distinct, evals_of, files_in, kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.lint import warn_of_leaks, warn_of_strata
from skilleval.inputs.matrix import load_layout
from skilleval.inputs.skill import load_skill
from skilleval.inputs.skill_lint import lint_skill
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer


@dataclass(frozen=True)
class Rating:
    """A judge's reading, from 0 to 4. It is a hint that only a run can confirm."""

    dimension: str
    level: int
    quote: str


@dataclass(frozen=True)
class CheckedFile:
    path: str
    kind: Kind
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    cases: int | None
    rubric_hint: tuple[Rating, ...] = ()


def check(
    paths: Sequence[Path],
    conflicts: Callable[[Skill, Suite], list[str]] | None = None,
    rate: Callable[[Skill], tuple[Rating, ...]] | None = None,
) -> list[CheckedFile]:
    read: list[tuple[Findings, Kind, Skill | Suite | None]] = []
    for path in distinct(file for given in paths for file in files_in(given)):
        findings = Findings(path)
        kind = kind_of(path) or ("suite" if "suite" in path.name else "skill")
        loaded: Skill | Suite | None = None
        with suppress(InputError):
            if kind == "skill":
                loaded = load_skill(findings)
                lint_skill(loaded, findings)
            elif kind == "matrix":
                load_layout(findings)
            else:
                loaded = load_suite(findings, Scorer(path.parent), may_be_empty=True)
                if loaded.environment:
                    from skilleval.environments.catalog import check_world

                    check_world(loaded, findings)
        read.append((findings, kind, loaded))
    skills = [loaded for *_, loaded in read if isinstance(loaded, Skill)]
    for findings, _, loaded in read:
        if isinstance(loaded, Suite):
            warn_of_strata(loaded, findings)
            own = [s for s in skills if evals_of(Path(s.path)) == findings.path]
            for skill in own or skills:
                warn_of_leaks(skill, loaded, findings)
                for text in conflicts(skill, loaded) if conflicts and loaded.system else ():
                    findings.warn(None, text)
    return [
        CheckedFile(
            str(findings.path),
            kind,
            tuple(map(str, findings.failure().problems)),
            tuple(map(str, findings.warnings)),
            len(loaded.cases) if isinstance(loaded, Suite) else None,
            rate(loaded) if rate and isinstance(loaded, Skill) else (),
        )
        for findings, kind, loaded in read
    ]
