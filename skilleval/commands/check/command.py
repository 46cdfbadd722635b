"""Validate skills and suites, with no model unless a judge is asked for."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec import Struct, to_builtins

from skilleval.commands.check.result import Checked, CheckedFile, FileKind, Proof, Proving
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.core.left_out import cases_with_no_check, checks_in, checks_left_out
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.experiment.entry import entry
from skilleval.inputs.discover import distinct, files_in, kind_of, published_evals_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.flags import Flags
from skilleval.inputs.foreign import foreign_suite
from skilleval.inputs.lint import warn_of_leaks, warn_of_strata
from skilleval.inputs.mocks import is_file_of_mocks, load_mocks
from skilleval.inputs.skill import load_skill
from skilleval.inputs.skill_lint import lint_skill
from skilleval.inputs.suite import load_suite
from skilleval.runs.case_files import obstacles_before_setup, refusal_of
from skilleval.scoring.scorer import Scorer

if TYPE_CHECKING:
    from skilleval.commands.check.judge import Judge
    from skilleval.core.json_types import CheckResult


class _File(Struct, frozen=True):
    findings: Findings
    kind: FileKind
    # None for a matrix, for mocks, and for a file with errors.
    loaded: Skill | Suite | None
    scorer: Scorer


@entry
def check(
    *paths: str | Path,
    settings: Settings | Flags | None = None,
    rate: bool = False,
    rubric: bool = False,
    prove: bool = False,
) -> "CheckResult":
    """Validate skills and suites. What is wrong in a file is returned, not raised.

    With a `judge_model` in the settings, it also looks for instructions that conflict with a
    suite's system prompt. With `rate`, that model rates each skill. With `prove`, each suite
    and its judge are tried on answers whose grade is known. `rubric` is another name for `rate`.
    """
    judge = _judge(settings or Settings(), rate or rubric, prove)
    own = settings if isinstance(settings, Settings) else Settings()
    found = [file for path in paths for file in files_in(Path(path))]
    files = [_read(path, own) for path in distinct(found)]
    skills = [file.loaded for file in files if isinstance(file.loaded, Skill)]
    suites = [(file.loaded, file.findings) for file in files if isinstance(file.loaded, Suite)]
    skills_of = _skills_by_suite([of.path for _, of in suites], skills)
    if judge:
        pairs = [(skill, suite) for suite, of in suites for skill in skills_of[of.path]]
        judge.announce(skills, pairs)
    for suite, findings in suites:
        _check_with_skills(suite, skills_of[findings.path], findings, judge)
    proofs: dict[Path, Proof] = {}
    proving = None
    if judge and prove:
        proofs, proving = _prove(files, judge)
    results = [_result(file, judge, proofs.get(file.findings.path)) for file in files]
    checked = Checked(tuple(results), proving)
    # The shared encoder would import the analysis, and `check` must start quickly.
    return cast("CheckResult", json.loads(json.dumps(to_builtins(checked, enc_hook=str))))


def _judge(settings: Settings | Flags, rubric: bool, prove: bool) -> "Judge | None":
    """Return a judge if the caller asked for one. One in skilleval.toml must not cost money."""
    if isinstance(settings, Flags):
        is_named = bool(settings.given.get("judge_model"))
    else:
        is_named = bool(settings.judge_model)
    if not (is_named or rubric or prove):
        return None
    from skilleval.commands.check.judge import Judge

    whole = settings.settings() if isinstance(settings, Flags) else settings
    return Judge(whole, finds_conflicts=is_named, rates=rubric, proves=prove)


def _kind_of(path: Path) -> FileKind:
    if is_file_of_mocks(path):
        return "mocks"
    return kind_of(path) or ("suite" if "suite" in path.name else "skill")


def _read(path: Path, settings: Settings) -> _File:
    findings = Findings(path)
    kind = _kind_of(path)
    loaded: Skill | Suite | None = None
    scorer = Scorer(path.parent, settings.metrics)
    with suppress(InputError):
        if kind == "skill":
            loaded = load_skill(findings)
            lint_skill(loaded, findings)
        elif kind == "mocks":
            load_mocks(findings)
        elif kind == "matrix":
            from skilleval.inputs.matrix import load_layout

            load_layout(findings)
        else:
            loaded = load_suite(findings, scorer, may_be_empty=True)
            _warn_of_unusable_files(loaded, findings)
            if loaded.environment:
                from skilleval.environments.catalog import check_environment

                check_environment(loaded, findings, settings.environments)
    return _File(findings, kind, loaded, scorer)


def _warn_of_unusable_files(suite: Suite, findings: Findings) -> None:
    """These are no errors, since --skip-missing runs the other cases, and --agent may run these."""
    for case in suite.cases:
        for cause, fix in obstacles_before_setup(case, suite, has_folder=suite.workspace):
            problem = refusal_of(case, suite, cause, fix)
            findings.warn(None, problem.message, problem.fix, kind="unusable_files")


def _skills_by_suite(suites: Sequence[Path], skills: Sequence[Skill]) -> dict[Path, list[Skill]]:
    """Return the skills that each suite is about. One that does not say is about every skill."""
    evals = [(skill, published_evals_of(Path(skill.path))) for skill in skills]
    found = {}
    for path in suites:
        if foreign := foreign_suite(path):
            found[path] = [skill for skill in skills if foreign.tests(Path(skill.path))]
        else:
            found[path] = [skill for skill, own in evals if own == path] or list(skills)
    return found


def _check_with_skills(
    suite: Suite, skills: Sequence[Skill], findings: Findings, judge: "Judge | None"
) -> None:
    warn_of_strata(suite, findings)
    for skill in skills:
        warn_of_leaks(skill, suite, findings)
        if judge and suite.system:
            for text in judge.conflicts(skill, suite):
                findings.warn(None, text, kind="conflict")


def _prove(files: Sequence[_File], judge: "Judge") -> tuple[dict[Path, Proof], Proving]:
    from skilleval.commands.check.prove import prove_suites

    suites = {
        file.findings.path: (file.loaded, file.scorer)
        for file in files
        if isinstance(file.loaded, Suite) and not file.findings.errors
    }
    if not suites and not any(file.findings.errors for file in files):
        raise InputError("--prove needs a suite. Name one, or a skill's folder that has evals.")
    return prove_suites(judge.context, suites)


def _result(file: _File, judge: "Judge | None", proof: Proof | None) -> CheckedFile:
    findings = file.findings
    if proof and proof.judge and proof.judge.is_too_lenient:
        findings.error(None, proof.judge.summary, "Name another --judge-model.")
    checked = CheckedFile(
        path=str(findings.path),
        kind=file.kind,
        errors=tuple(map(str, findings.failure().problems)),
        warnings=tuple(map(str, findings.warnings)),
        cases=len(file.loaded.cases) if isinstance(file.loaded, Suite) else None,
        rubric_hint=judge.rate(file.loaded) if judge and isinstance(file.loaded, Skill) else (),
        warning_kinds=tuple(problem.kind for problem in findings.warnings),
        proof=proof,
    )
    if not isinstance(file.loaded, Suite):
        return checked
    return replace(
        checked,
        checks=_checks_that_run(file.loaded, file.scorer),
        checks_left_out=checks_left_out(file.loaded),
        cases_left_out=file.loaded.skipped + len(cases_with_no_check(file.loaded)),
    )


def _checks_that_run(suite: Suite, scorer: Scorer) -> int:
    return checks_in(
        spec
        for case in suite.cases
        for spec in suite.metrics_of(case)
        if scorer.applies(spec, case)
    )
