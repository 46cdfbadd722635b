"""The version that a gate compares with: at a git ref, at a path, or in a saved run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Case, MetricSpec, Skill, Suite
from skilleval.core.schema import Schema
from skilleval.core.text import count, listing, shorten
from skilleval.inputs.discover import is_pack, kind_of, skill_file
from skilleval.inputs.findings import Findings
from skilleval.inputs.pack import load_pack
from skilleval.inputs.skill import load_skill
from skilleval.inputs.sources import Commit
from skilleval.inputs.suite import load_suite
from skilleval.runs.folder import RunFolder
from skilleval.studies.subject import Subject

T = TypeVar("T", Skill, Suite)


@dataclass(frozen=True)
class Previous:
    # None where the skill is new.
    skill: Skill | None
    suite: Suite | None = None
    # Of a saved run.
    model: str | None = None
    warnings: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    # Files in the skill's folder that git ignores: no part of the change.
    ignored: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _AnyMetric:
    """The old suite is read for its cases. Its metrics may name files that are gone."""

    schemas: Mapping[str, Schema]

    def metric(self, spec: MetricSpec) -> None:
        return None

    def applies(self, spec: MetricSpec, case: Case) -> bool:
        return True

    def check_against(self, spec: MetricSpec, cases: Sequence[Case]) -> None:
        return None


def find_previous(against: str, subject: Subject) -> Previous:
    path = Path(against)
    if (path / "manifest.json").is_file() or (path.is_file() and path.name in RunFolder.FILES):
        return _from_run(RunFolder.open(path), subject)
    if skill_file(path).is_file():
        return Previous(load_skill(Findings(path)))
    if subject.skill.members and is_pack(path):
        return Previous(load_pack(Findings(path)))
    commit = Commit(against, Path(subject.skill.path))
    previous = previous_skill(commit, against, subject.skill)
    if is_pack(Path(subject.suite.path)):
        return replace(
            previous, warnings=("Cases removed from a pack's own evals are not put back.",)
        )
    rules, now = _AnyMetric(subject.scorer.schemas), subject.suite
    try:
        return replace(
            previous, suite=_at(commit, now, lambda findings: load_suite(findings, rules, True))
        )
    except InputError as error:
        text = f"The suite at {against} does not load, so cases that were removed are not tested"
        return replace(
            previous, untested=(*previous.untested, f"{text}: {shorten(str(error), 200)}")
        )


def previous_skill(commit: Commit, against: str, skill: Skill) -> Previous:
    folder, bare = Path(skill.path).parent, "so it is gated against bare"
    try:
        if skill.members:
            there = commit.files(Path(skill.path))
            old = load_pack(Findings(Path(skill.path), source=commit)) if there else None
        else:
            old = _at(commit, skill, load_skill)
    except InputError as error:
        cause = shorten(str(error), 200)
        return Previous(None, untested=(f"The skill does not load at {against}, {bare}: {cause}",))
    if old:
        added = skill.file_hashes.keys() - old.file_hashes.keys()
        return Previous(old, ignored=frozenset(n for n in added if commit.ignores(folder / n)))
    # It may be one of these under a new name, and beating bare is a lower bar.
    gone = [path for suffix in (".yaml", ".yml", ".md") for path in commit.gone(suffix)]
    gone = [
        p
        for p in gone
        if p.name == "SKILL.md" or (p.suffix != ".md" and kind_of(p, commit) == "skill")
    ]
    names = listing([f"{path.parent.name}/{path.name}" for path in gone])
    return Previous(
        None,
        warnings=(f"The skill is new since {against}, {bare}.",),
        untested=(f"It may replace {names}, which is gone. Gate it against that too.",)
        * bool(gone),
    )


def _at(commit: Commit, now: T, load: Callable[[Findings], T]) -> T | None:
    """A file that was moved is not new: else moving a skill would dodge its gate."""
    path = Path(now.path)
    if old := path if commit.has(path) else commit.renamed_to(path):
        return load(Findings(old, source=commit))
    for old in commit.gone(path.suffix):
        with suppress(InputError):
            if (found := load(Findings(old, source=commit))).name == now.name:
                return found
    return None


def _from_run(folder: RunFolder, subject: Subject) -> Previous:
    saved, suite, where = folder.manifest(), subject.suite, str(folder.path)
    if saved.skill is None or saved.parameters is None:
        raise InputError(Problem("This run holds no skill.", "Name a run of `compare`.", where))
    if saved.suite.hash != suite.hash:
        raise InputError(
            Problem(
                f"This run used another suite ('{saved.suite.name}' v{saved.suite.version}, whose "
                f"content differs from that of {suite.path}).",
                "Run `compare` on the old skill with this suite, and name that run; or give the "
                "old skill's path or a git ref to --against.",
                where,
            )
        )
    return Previous(saved.skill, model=saved.parameters.model)


def with_removed_cases(subject: Subject, old: Suite | None) -> tuple[Subject, list[str]]:
    """Puts back the cases and `critical` flags that the change took out; names any it cannot."""
    if old is None:
        return subject, []
    suite, critical = subject.suite, {case.id for case in old.cases if case.critical}
    unflagged = [case.id for case in suite.cases if case.id in critical and not case.critical]
    cases = [replace(case, critical=case.critical or case.id in critical) for case in suite.cases]
    now = {case.id: case for case in cases}
    by_content = {_content(case): n for n, case in enumerate(cases)}
    restored, lost, edited = list[str](), list[str](), list[str]()
    for case in (case for case in old.cases if old.metrics_of(case) and not case.missing):
        if case.id in now:
            edited += [case.id] * (_content(case) != _content(now[case.id]))
        elif (n := by_content.get(_content(case))) is not None:
            # Only renamed. Putting it back would count it twice.
            cases[n] = replace(cases[n], critical=cases[n].critical or case.critical)
        elif usable := _scorable(subject, case) or _scorable(
            subject, replace(case, metrics=old.metrics_of(case))
        ):
            cases.append(usable)
            restored.append(case.id)
        else:
            lost.append(case.id)
    notes = [
        f"This change {what} {count(len(ids), 'case')} ({listing(ids)}); {so}."
        for ids, what, so in (
            (restored, "removed", "they were run all the same"),
            (unflagged, "took `critical` from", "they still count as critical"),
            (edited, "edited", "both versions ran on the new text"),
        )
        if ids
    ]
    untested = [f"Removed cases cannot be scored any more: {listing(lost)}."] * bool(lost)
    kept = [
        (old.metrics_of(case), suite.metrics_of(now[case.id]))
        for case in old.cases
        if case.id in now
    ]
    if altered := sorted(
        {spec.name for before, after in kept for spec in before if not _stands(spec, after)}
    ):
        untested.append(
            f"Metrics were removed or edited, and not run as they were: {listing(altered)}."
        )
    notes += ["This change edited the suite's `system`; both versions ran with the new one."] * (
        old.system != suite.system
    )
    whole = replace(suite, cases=tuple(cases))
    return replace(subject, suite=whole, warnings=(*subject.warnings, *notes)), untested


def _stands(old: MetricSpec, specs: Sequence[MetricSpec]) -> bool:
    """More assertions than before are no loss."""
    items = [
        item for spec in specs if spec.name == old.name for item in spec.options.get("items", ())
    ]
    return old in specs or (
        old.type == "assertions" and all(i in items for i in old.options["items"])
    )


def _content(case: Case) -> str:
    return repr((case.input, case.expected, case.files))


def _scorable(subject: Subject, case: Case) -> Case | None:
    with suppress(InputError):
        specs = subject.suite.metrics_of(case)
        if [spec for spec in specs if subject.scorer.applies(spec, case) and spec.weight]:
            return case
    return None
