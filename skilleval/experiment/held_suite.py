"""Hold a change to the suite that stood before it, and name what that suite cannot test."""

from pathlib import Path

from skilleval.core.errors import Notice
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.experiment.change import Change, is_unchanged
from skilleval.experiment.subject import Subject
from skilleval.experiment.yardstick import (
    SuiteChanges,
    files_of_user_classes,
    runs_code,
    suite_changes,
)
from skilleval.inputs.discover import near_cwd
from skilleval.inputs.snapshot import Snapshot


def on_held_suite(
    change: Change, held: Subject, current: Subject | None, snapshot: Snapshot, settings: Settings
) -> Change:
    edits = SuiteChanges(("left the skill with no case that can be run",))
    if current:
        edits = suite_changes(held, current, snapshot)
    untested = [
        *_reads_the_change(held, snapshot),
        *_scored_by_the_change(held, snapshot, settings),
        *_members_without_cases(change, held),
    ]
    if current and not (edits.described or held.skipped_critical or runs_code(held)):
        subject = current  # They are the same, and its messages name the user's own files.
    else:
        subject = _in_the_user_s_terms(held, current, snapshot)
    return replace(
        change,
        subject=subject,
        is_held=True,
        current=current,
        suite_changes=edits,
        untested=tuple(untested),
    )


def _reads_the_change(held: Subject, snapshot: Snapshot) -> list[str]:
    """An absolute path in the old suite leads out of the copy, to the change's own files."""
    files = [path for path in sorted(held.secret) if not snapshot.holds(path)]
    if moved := [str(near_cwd(path)) for path in files if snapshot.differs(path)]:
        return [f"The old suite names {listing(moved)} by a full path, and this change edits it."]
    return []


def _scored_by_the_change(held: Subject, snapshot: Snapshot, settings: Settings) -> list[str]:
    """A package that is installed for editing runs the work tree's code, whatever the suite."""
    files = sorted(files_of_user_classes(held, settings))
    edited = [str(near_cwd(path)) for path in files if snapshot.differs(path)]
    if not edited:
        return []
    return [
        f"This change edits {listing(edited)}, which holds code that scores the cases. It "
        "cannot earn a pass until a maintainer gives --accept-suite."
    ]


def _in_the_user_s_terms(held: Subject, current: Subject | None, snapshot: Snapshot) -> Subject:
    """The copy is gone after the run, so reports name the work tree's paths or the ref's."""
    path = near_cwd(snapshot.current(Path(held.suite.path).absolute()))
    secret = {*held.secret, *map(snapshot.current, held.secret)}
    if current:
        secret |= current.secret
    return replace(
        held,
        suite=replace(held.suite, path=str(path)),
        warnings=tuple(Notice(w.kind, snapshot.named(w)) for w in held.warnings),
        secret=frozenset(secret),
    )


def _members_without_cases(change: Change, held: Subject) -> list[str]:
    """Name the changed skills of a pack that have no cases among its skills' own evals."""
    old = change.previous.skill
    if old is None or not held.suite.joined_from:
        return []
    owners = {case.id.partition("/")[0] for case in held.suite.cases}
    before = {each.name: each for each in old.members}
    names = [
        each.name
        for each in change.skill.members
        if each.name not in owners and not is_unchanged(each, before.get(each.name))
    ]
    return (
        [f"These skills changed, and had no evals to test them: {listing(names)}."] if names else []
    )
