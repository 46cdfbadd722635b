"""The skill and suite under study, read and checked together."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from skilleval.core.attachments import attachment_of, attachments_in
from skilleval.core.capabilities import capabilities_of
from skilleval.core.contents import (
    MOST_BYTES,
    MOST_FILES,
    TooLarge,
    check_size,
    is_binary,
    plain_files,
)
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.inputs import Case, Skill, Suite
from skilleval.core.invocation import current_invocation, drafting_for
from skilleval.core.left_out import cases_with_no_check
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.core.values import digest
from skilleval.environments.catalog import check_environment
from skilleval.experiment.instructions import what_the_agent_misses, without_copies
from skilleval.experiment.plugin_parts import stand_in_warning
from skilleval.experiment.sampling import sample
from skilleval.inputs.discover import as_named, is_pack, suite_in
from skilleval.inputs.findings import Findings
from skilleval.inputs.foreign import files_of_suite
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.lint import warn_of_leaks
from skilleval.inputs.pack import load_pack
from skilleval.inputs.skill import load_skill
from skilleval.inputs.skill_files import warn_of_withheld, withholding
from skilleval.inputs.suite import load_suite
from skilleval.inputs.suite_finder import SuiteFinder
from skilleval.runs.case_files import obstacles_before_setup, refusal_of
from skilleval.scoring.scorer import Scorer


class NothingToScore(InputError):
    """The suite is sound, but it has no case that can be run and scored."""


class Subject(Struct, frozen=True):
    skill: Skill
    suite: Suite
    scorer: Scorer
    warnings: tuple[Notice, ...]
    # Cases that say only whether the skill should be loaded.
    queries: tuple[Case, ...] = ()
    # The files that hold the suite and its metrics. The model under test must not see them.
    secret: frozenset[Path] = frozenset()
    # Each names a critical case that was left out, and says why.
    skipped_critical: tuple[str, ...] = ()

    def with_warning(self, kind: str, text: str) -> "Subject":
        return replace(self, warnings=(*self.warnings, Notice(kind, text)))

    def without_copies_of(self, other: Skill | None) -> "Subject":
        """Keep another version of an instructions file out of the cases' files, as this one is."""
        if other is None or other.kind != "instructions":
            return self
        suite, notices = without_copies(other, self.suite)
        warnings = tuple(dict.fromkeys([*self.warnings, *notices]))
        return replace(self, suite=suite, warnings=warnings)

    def noting_skip(self, case: Case, cause: str) -> "Subject":
        """Remember why a case was left out if it is critical, since a gate must then stop."""
        if not case.critical:
            return self
        return replace(self, skipped_critical=(*self.skipped_critical, f"{case.id} ({cause})"))

    def sampled(self, cases: int | None, seed: int) -> "Subject":
        if cases is not None and cases < 1:
            raise InputError(f"--sample is {cases}. Give 1 or more.")
        if cases is None:
            return self
        suite = sample(self.suite, cases, seed)
        warnings = self.warnings
        if not any(case.drafted for case in (*suite.cases, *self.queries)):
            warnings = tuple(each for each in warnings if each.kind != "drafted_cases")
        return replace(self, suite=suite, warnings=warnings)


def load_subject(
    skill_at: str | Path | None,
    suite_at: str | Path | None,
    settings: Settings,
    scored: bool = True,
) -> Subject:
    """Read a skill and its suite. With no suite named, the skill's own evals are used.

    With `scored`, the suite keeps only the cases that a metric can score.
    """
    skill_path = Path(skill_at) if skill_at else None
    suite_path = suite_in(Path(suite_at)) if suite_at else None
    of_skill = Findings(skill_path or Path())
    if skill_path and not suite_path:
        suite_path = _own_suite(of_skill)
    of_suite = Findings(suite_path or skill_path or Path())
    scorer = Scorer(of_suite.path.parent, settings.metrics)
    # Both are read before either's errors are raised.
    with suppress(InputError):
        if skill_path:
            skill = load_pack(of_skill) if is_pack(skill_path) else load_skill(of_skill)
    if suite_path:
        with suppress(InputError):
            suite = load_suite(of_suite, scorer, may_be_empty=True, scored=scored)
            check_environment(suite, of_suite, settings.environments)
    elif not of_skill.errors:
        suite = _evals_of_pack(skill, of_suite, scorer)
    if errors := (*of_skill.failure().problems, *of_suite.failure().problems):
        raise InputError(errors)
    if not suite.cases:
        # The warnings say which cases were left out, and why.
        reasons = [problem for problem in of_suite.warnings if problem.kind != "no_cases"]
        empty = Problem(
            "The suite is empty: it has no cases that can be run.", "Add some.", suite.path
        )
        raise NothingToScore([empty, *reasons])
    files = scorer.file_hashes()
    suite = with_metrics_in_hash(suite, scorer)
    secret = frozenset(path.resolve() for path in (*of_suite.opened, *map(Path, files)))
    if suite_path:
        secret |= files_of_suite(suite_path)
    if skill_path:
        warn_of_withheld(skill, secret, of_skill)
        skill = withholding(skill, secret)
    else:
        skill = no_skill(suite)
    for each in skill.each:
        warn_of_leaks(each, suite, of_suite)
    warnings = tuple(map(Notice.of, of_skill.warnings + of_suite.warnings))
    if skill.kind == "instructions":
        suite, of_copies = without_copies(skill, suite)
        warnings += (*of_copies, *what_the_agent_misses(skill, settings))
    warnings += tuple(stand_in_warning(skill, settings))
    subject = Subject(skill, suite, scorer, warnings, secret=secret)
    if skill_path and skill.kind != "instructions":
        subject = _with_own_cases(subject)
    subject = _with_usable_files(subject, settings)
    if scored:
        subject = _with_queries_apart(subject)
    if not subject.suite.cases:
        fix = "Add assertions; or for queries with `should_trigger`, use `skilleval trigger`."
        message = "No case is left that can be scored."
        for warning in of_suite.warnings:
            if warning.kind == "skipped_cases":
                message += f" {warning.message}"
                fix = ""
        raise NothingToScore(Problem(message, fix, suite.path))
    return subject


def _own_suite(of_skill: Findings) -> Path | None:
    """Return the suite that the skill is run on when none is named, and name any others."""
    suites = SuiteFinder().suites_of(of_skill.path)
    if len(suites) > 1:
        others = listing([str(path) for path in suites[1:]])
        message = f"It has {len(suites)} suites. This run is on {suites[0]}, and not on {others}."
        of_skill.warn(
            None, message, "To run another, name it after the skill.", kind="other_suites"
        )
    return suites[0] if suites else None


def _is_for(case: Case, skills: Sequence[Skill]) -> bool:
    """Tell whether a case is for one of these skills, by its name or by that of its folder."""
    if not case.for_skills:
        return True
    names = {each.name for each in skills}
    names |= {Path(each.path).resolve().parent.name for each in skills}
    return not names.isdisjoint(case.for_skills)


def _with_own_cases(subject: Subject) -> Subject:
    """Leave out the cases that a shared suite has for other skills. They would hide an effect."""
    cases = subject.suite.cases
    own = tuple(case for case in cases if _is_for(case, subject.skill.each))
    if len(own) == len(cases):
        return subject
    names = {name for case in cases for name in case.for_skills}
    others = listing(sorted(names.difference(*(case.for_skills for case in own))))
    if not own:
        message = f"Every case is for another skill: {others}."
        raise NothingToScore(Problem(message, "Add some for this one.", subject.suite.path))
    subject = replace(subject, suite=replace(subject.suite, cases=own))
    text = f"Left out {count(len(cases) - len(own), 'case')} written for other skills: {others}."
    return subject.with_warning("cases_of_other_skills", text)


def with_metrics_in_hash(suite: Suite, scorer: Scorer) -> Suite:
    """Add the metrics' code and schemas to the hash. They are as much the suite as its cases."""
    hashes = scorer.content_hashes()
    return replace(suite, hash=digest(suite.hash, hashes)) if hashes else suite


def _with_usable_files(subject: Subject, settings: Settings) -> Subject:
    """Refuse the cases whose files the model cannot be given, or with --skip-missing, skip them."""
    suite = subject.suite
    if suite.workspace or capabilities_of(settings.agent).has_own_workspace:
        _check_workspace_sizes(suite)
        subject = _with_attachable_files(subject, settings, has_folder=True)
        suite = subject.suite
    else:
        subject = _with_attachable_files(subject, settings, has_folder=False)
        cases = (_without_binary_files(case, suite) for case in subject.suite.cases)
        suite = replace(suite, cases=tuple(cases))
    missing = [case for case in suite.cases if case.missing]
    if not missing:
        return subject
    if not settings.skip_missing:
        fix = (
            "Add it, or give --skip-missing. A binary file needs `workspace: true` or --agent, "
            "unless it is a whole PNG, JPEG, GIF, WebP or PDF. "
            f"A file of over {MAX_BYTES // 10**6} MB counts as missing."
        )
        texts = [f"Case '{c.id}' needs {listing(c.missing)}, missing or not text." for c in missing]
        raise InputError(Problem(text, fix, suite.path) for text in texts)
    subject = replace(
        subject,
        suite=suite.keeping([case for case in suite.cases if not case.missing]),
        warnings=tuple(each for each in subject.warnings if each.kind != "missing_files"),
    )
    for case in missing:
        subject = subject.noting_skip(
            case, f"it needs {listing(case.missing)}, missing or not text"
        )
    ids = listing([f"{case.id} ({', '.join(case.missing)})" for case in missing], 50)
    text = f"Skipped {count(len(missing), 'case')} whose files are missing or not text: {ids}."
    return subject.with_warning("skipped_cases", text)


def _with_attachable_files(subject: Subject, settings: Settings, has_folder: bool) -> Subject:
    """Refuse or skip the cases whose files no model could be given or scored on."""
    suite = subject.suite
    kept = []
    problems = []
    for case in suite.cases:
        obstacle = next(obstacles_before_setup(case, suite, has_folder), None)
        if obstacle is None:
            kept.append(case)
            continue
        cause, fix = obstacle
        problems.append(refusal_of(case, suite, cause, f"{fix}, or give --skip-missing"))
        subject = subject.with_warning("skipped_cases", f"Skipped case '{case.id}': {cause}.")
        subject = subject.noting_skip(case, cause)
    if problems and not (settings.skip_missing and kept):
        raise InputError(problems)
    return replace(subject, suite=suite.keeping(kept))


def _check_workspace_sizes(suite: Suite) -> None:
    for case in suite.cases:
        try:
            check_size(case.files)
        except TooLarge:
            limit = f"{MOST_BYTES // 10**6} MB or {MOST_FILES:,} files"
            message = f"The files of case '{case.id}' are over a workspace's {limit}."
            raise InputError(Problem(message, "Make them smaller.", suite.path)) from None


def _with_queries_apart(subject: Subject) -> Subject:
    """Move the cases that no metric can score to `queries`, and name them."""
    suite = subject.suite
    queries = tuple(case for case in suite.cases if not suite.metrics_of(case))
    if not queries:
        return subject
    cases = tuple(case for case in suite.cases if suite.metrics_of(case))
    lost = cases_with_no_check(suite)
    suite = replace(suite, cases=cases, skipped=suite.skipped + len(lost))
    subject = replace(subject, suite=suite, queries=queries)
    for case in lost:
        subject = subject.noting_skip(case, "it has no check that can be run")
    ids = listing([case.id for case in queries], 20)
    text = f"Skipped {count(len(queries), 'case')} with no check that can be run: {ids}."
    return subject.with_warning("skipped_cases", text)


def no_skill(suite: Suite) -> Skill:
    """Return a stand-in, for a suite that is run before there is a skill."""
    return Skill(suite.name, "", (), "sections", "", "", "")


def _without_binary_files(case: Case, suite: Suite) -> Case:
    """Count the binary files that a prompt cannot hold as missing."""
    if case.setup:
        return case  # Its commands may need them, as to unpack an archive.
    binary = [name for name, text in plain_files(case.files).items() if is_binary(text)]
    if not suite.environment:
        binary = [name for name in binary if not attachment_of(name, case.files[name])]
    return replace(case, missing=(*case.missing, *binary)) if binary else case


def _shows_images(case: Case, suite: Suite) -> bool:
    """Tell whether a case's own suite shows it an image or a PDF, which a pack must then do too."""
    return not suite.workspace and bool(attachments_in(case.files))


def _evals_of_pack(skill: Skill, findings: Findings, scorer: Scorer) -> Suite:
    """Join the evals of a pack's skills, and mark each case with the skill that it is about."""
    finder = SuiteFinder()
    found = {each.name: finder.evals_of(Path(each.path)) for each in skill.members}
    files = {name: file for name, file in found.items() if file}
    if not files:
        if skill.kind == "instructions":
            fix = "Name one after it, with tasks that your agent is given."
            raise findings.fatal(None, "No suite is named.", fix)
        message = "No suite is named, and there is no evals/evals.json."
        if hint := finder.hint_for(Path(skill.path)):
            raise findings.fatal(None, message, hint)
        named = as_named(Path(skill.each[0].path))
        fix = "Name a suite, or set one up with `skilleval init`."
        raise findings.fatal(None, message, fix).offering(drafting_for(named, current_invocation()))
    suites = {name: load_suite(findings.about(file), scorer) for name, file in files.items()}
    for suite in suites.values():
        if suite.system or suite.metrics or suite.max_steps:
            message = f"{suite.path} has settings of its own, so it cannot be joined with others."
            raise findings.fatal(None, message, "Name a suite, or use `skilleval audit`.")
    if without := [each.name for each in skill.members if each.name not in files]:
        findings.warn(
            None,
            f"No case is about these skills, which have no evals: {listing(without)}.",
            kind="skills_without_evals",
        )
    members = {each.name: each for each in skill.members}
    has_workspace = any(suite.workspace for suite in suites.values())
    cases = tuple(
        replace(
            case,
            id=f"{name}/{case.id}",
            expected_skill=case.expected_skill or name,
            tools=suite.tools_of(case),
            attach_files=case.attach_files or (has_workspace and _shows_images(case, suite)),
        )
        for name, suite in suites.items()
        for case in suite.cases
        if _is_for(case, [members[name]])
    )
    parts = tuple(suite.hash for suite in suites.values())
    joined = Suite(skill.name, "", cases, path=skill.path, hash=digest(cases), joined_from=parts)
    skipped = sum(suite.skipped for suite in suites.values())
    joined = replace(joined, workspace=has_workspace, skipped=skipped)
    servers = next(iter(suites.values())).mcp_servers
    if any(suite.mcp_servers != servers for suite in suites.values()):
        message = "These skills' evals name different MCP servers, so they cannot be one suite."
        raise findings.fatal(None, message, "Name the same servers in each, or name a suite.")
    if servers:
        return replace(joined, mcp_servers=servers, hash=digest(cases, servers))
    return joined
