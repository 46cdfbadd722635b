"""Write what was edited in a skill, beside the cases that scored lower after the edit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from msgspec import Struct

from skilleval.core.case_names import case_name
from skilleval.core.text import shorten
from skilleval.core.trials import Trial
from skilleval.render.blocks import SkillEdit
from skilleval.render.figures import percent
from skilleval.render.html.escaping import address, each_in, escaped
from skilleval.render.html.shown_run import ShownRun
from skilleval.render.html.skill_diff import skill_diff
from skilleval.stats.signflip import TINY

_CASES_SHOWN = 5
_CHECKS_SHOWN = 2
_LONGEST_TEXT = 90


class _Change(Struct, frozen=True):
    """The mean of a case's score, or of one of its checks, in the two arms."""

    before: float
    after: float

    @property
    def fall(self) -> float:
        return self.before - self.after

    def __str__(self) -> str:
        # These spaces keep it on one line.
        return f"{percent(self.before)}\u00a0→\u00a0{percent(self.after)}"


def skill_edit(edit: SkillEdit, run: ShownRun) -> str:
    diff = skill_diff(run.manifest, edit.baseline, edit.arm)
    return (
        f'<div class="edit"><section><h2>What was edited?</h2>{diff}</section>'
        f"<section><h2>Which cases fell?</h2>{_fallen_cases(edit, run)}</section></div>\n"
    )


def _fallen_cases(edit: SkillEdit, run: ShownRun) -> str:
    trials_of: dict[str, list[Trial]] = defaultdict(list)
    for trial in run.trials:
        trials_of[trial.case].append(trial)
    fallen = {}
    for case, trials in trials_of.items():
        change = _change([(trial.arm, trial.score) for trial in trials], edit)
        # A check can break while another one makes up for it in the score.
        if change and (change.fall > TINY or case in edit.confirmed):
            fallen[case] = change
    if not fallen:
        return '<p class="note">None of the cases below scored lower than before.</p>'

    names = {case.id: case_name(case) for case in run.manifest.suite.cases}
    worst_first = sorted(fallen, key=lambda case: (case not in edit.confirmed, -fallen[case].fall))
    items = []
    for case in worst_first[:_CASES_SHOWN]:
        name = escaped(names.get(case, case))
        mark = ", confirmed" if case in edit.confirmed else ""
        checks = list(_fallen_checks(trials_of[case], edit, run))
        if len(checks) > _CHECKS_SHOWN:
            checks[_CHECKS_SHOWN:] = [f"{len(checks) - _CHECKS_SHOWN} more fell."]
        items.append(
            f'<div class="fallen"><a href="{address(case=case)}">{name}</a> '
            f'<span class="bad">{fallen[case]}{mark}</span>'
            f"<ul>{each_in('li', checks)}</ul></div>"
        )
    return "".join(items) + _closing_note(worst_first, edit)


def _closing_note(fallen: Sequence[str], edit: SkillEdit) -> str:
    sentences = []
    if len(fallen) > _CASES_SHOWN:
        sentences.append(f"{len(fallen) - _CASES_SHOWN:,} more are among the cases below.")
    if any(case not in edit.confirmed for case in fallen):
        sentences.append("A fall that is not marked as confirmed may be chance.")
    return f'<p class="note">{" ".join(sentences)}</p>'


def _fallen_checks(trials: Sequence[Trial], edit: SkillEdit, run: ShownRun) -> Iterator[str]:
    """Name the checks that fell, the largest fall first. A judge's assertions each count as one."""
    values: dict[str, list[tuple[str, float | None]]] = defaultdict(list)
    for trial in trials:
        for name, value in _checks(trial, run):
            values[name].append((trial.arm, value))
    changes = {name: change for name in values if (change := _change(values[name], edit))}
    for name in sorted(changes, key=lambda name: -changes[name].fall):
        if changes[name].fall > TINY:
            yield f"{shorten(name, _LONGEST_TEXT)}: {changes[name]}"


def _checks(trial: Trial, run: ShownRun) -> Iterator[tuple[str, float | None]]:
    evidence = run.read(trial)
    scores = evidence.scores if evidence else {}
    for name, value in trial.metrics.items():
        if name in scores and scores[name].grades:
            yield from ((grade.text, grade.value) for grade in scores[name].grades)
        else:
            yield name, value


def _change(values: Sequence[tuple[str, float | None]], edit: SkillEdit) -> _Change | None:
    """Average the values of each arm. There is no change unless both were scored."""
    before = [value for arm, value in values if arm == edit.baseline and value is not None]
    after = [value for arm, value in values if arm == edit.arm and value is not None]
    if not (before and after):
        return None
    return _Change(fmean(before), fmean(after))
