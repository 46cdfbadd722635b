"""Validate skills and suites, with no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.inputs.discover import Kind, files_in, kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.lint import warn_of_leaks, warn_of_strata
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer


@dataclass(frozen=True)
class CheckedFile:
    path: str
    kind: Kind
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    cases: int | None


def check(paths: Sequence[Path]) -> list[CheckedFile]:
    read: list[tuple[Findings, Kind, Skill | Suite | None]] = []
    for path in dict.fromkeys(file for given in paths for file in files_in(given)):
        findings = Findings(path)
        kind = kind_of(path) or ("suite" if "suite" in path.name else "skill")
        loaded: Skill | Suite | None = None
        with suppress(InputError):
            if kind == "skill":
                loaded = load_skill(findings)
            else:
                loaded = load_suite(findings, Scorer(path.parent))
        read.append((findings, kind, loaded))
    skills = [loaded for *_, loaded in read if isinstance(loaded, Skill)]
    for findings, _, loaded in read:
        if isinstance(loaded, Suite):
            warn_of_strata(loaded, findings)
            for skill in skills:
                warn_of_leaks(skill, loaded, findings)
    return [
        CheckedFile(
            str(findings.path),
            kind,
            tuple(map(str, findings.failure().problems)),
            tuple(map(str, findings.warnings)),
            len(loaded.cases) if isinstance(loaded, Suite) else None,
        )
        for findings, kind, loaded in read
    ]
