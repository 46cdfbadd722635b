"""Compare the skill of one run with the skill of another, as if they were two arms of one run."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from skilleval.analysis.cases import moved
from skilleval.analysis.comparisons import breakdowns, headline
from skilleval.analysis.flips import Flip, flips
from skilleval.analysis.left_waiting import left_waiting_in_runs
from skilleval.analysis.measurement import (
    ChangedSetting,
    MeasuredCase,
    Measurement,
    Parts,
    differing_cases,
    differing_parts,
    differing_settings,
    differing_suite_parts,
    obstacles,
    shared_cases,
)
from skilleval.analysis.report import Comparison, Move
from skilleval.analysis.scores import Scores
from skilleval.analysis.unmatched import unmatched_in_runs
from skilleval.analysis.warnings import shared_grades
from skilleval.core.errors import Notice
from skilleval.core.manifest import Looks, Question
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.core.trials import Trial

# These name the two runs in the rows of a comparison.
BEFORE = "A"
AFTER = "B"
# Answers that were made this many seconds apart were made on different days.
_FAR_APART = 12 * 3600
# A larger share of cut-off or missing answers measures the limits, and not the skill.
_MOST_FLAGGED = 0.2


class Difference(Struct, frozen=True, kw_only=True):
    """What changed from one run to another, and what that did to the score."""

    comparable: bool
    # Each is a reason why the runs cannot be compared. With any, there are no comparisons.
    reasons: tuple[str, ...] = ()
    # Each is something to know before trusting the comparisons.
    caveats: tuple[str, ...] = ()
    skill_changed: bool
    skill_changes: Parts
    case_changes: Parts
    # These parts of the suite bear on every case.
    suite_changes: tuple[str, ...] = ()
    setting_changes: tuple[ChangedSetting, ...] = ()
    shared_cases: int = 0
    comparisons: tuple[Comparison, ...] = ()
    checks: tuple[Flip, ...] = ()
    moved: tuple[Move, ...] = ()

    @property
    def overall(self) -> Comparison | None:
        """Return the comparison of the whole score, on all the shared cases."""
        return self.comparisons[0] if self.comparisons else None


D = TypeVar("D", bound=Difference)


def with_difference(found: Difference, kind: type[D], **more: Any) -> D:
    """Make a command's own record from a difference and what the command adds."""
    shared = {name: getattr(found, name) for name in Difference.__struct_fields__}
    return kind(**shared, **more)


def difference(
    before: Measurement, after: Measurement, question: Question, reasons: Sequence[str] = ()
) -> Difference:
    """Compare two runs, with the margin of `question`. `reasons` are obstacles already known."""
    cases = shared_cases(before, after)
    skill_changes = differing_parts(before.skill_parts, after.skill_parts)
    found = Difference(
        comparable=False,
        reasons=(*reasons, *map(str, obstacles(before, after))),
        skill_changed=before.skill_hash != after.skill_hash,
        skill_changes=skill_changes,
        case_changes=differing_cases(before, after),
        suite_changes=differing_suite_parts(before, after),
        setting_changes=differing_settings(before, after),
        shared_cases=len(cases),
    )
    if found.reasons:
        return found
    pairs = _pairs_of_trials(before, after, cases)
    trials = [trial for pair in pairs for trial in pair]
    is_seeded = before.is_seeded and all(old.seed == new.seed for old, new in pairs)
    scores = Scores([case.as_case() for case in cases], trials, is_seeded)
    question = _question(question, before.early_stops + after.early_stops)
    main = headline(scores, question)
    if not main:
        return replace(found, reasons=("No case was scored in both runs.",))
    caveats = [*_left_out(before, after, found, pairs), *_doubts(after, pairs)]
    caveats += unmatched_in_runs(pairs, question.margin)
    caveats += left_waiting_in_runs(pairs, question.margin)
    if found.skill_changed and all(_is_one_answer(old, new) for old, new in pairs):
        text = (
            "The edit is untested, because it never reached the model: both runs have the same "
            "cached answers. It may be in a file that the model did not read."
        )
        caveats.append(Notice("edit_untested", text))
    if main[0].is_clear_only_here:
        caveats += shared_grades(trials)
    return replace(
        found,
        comparable=True,
        caveats=tuple(map(str, caveats)),
        comparisons=(*main, *breakdowns(scores, question)),
        checks=flips(scores, main[0], cases, question.level),
        moved=tuple(moved(scores, AFTER, BEFORE)),
    )


def _pairs_of_trials(
    before: Measurement, after: Measurement, cases: Sequence[MeasuredCase]
) -> list[tuple[Trial, Trial]]:
    """Pair the repeats that both runs have. Means of unequal numbers would not be alike in luck."""
    wanted = {case.id for case in cases}
    earlier = {(trial.case, trial.repeat): trial for trial in before.trials}
    pairs = []
    for trial in after.trials:
        old = earlier.get((trial.case, trial.repeat))
        if old and trial.case in wanted:
            pairs.append((replace(old, arm=BEFORE), replace(trial, arm=AFTER)))
    return pairs


def _is_one_answer(old: Trial, new: Trial) -> bool:
    is_as_old = old.created is not None and old.created == new.created
    return is_as_old and old.answer_hash == new.answer_hash


def _question(asked: Question, early_stops: int) -> Question:
    """Share the risk of a false verdict among the sizes at which the runs could have ended."""
    looks = None
    if early_stops:
        looks = Looks(planned=(), taken=0, level=asked.alpha / (early_stops + 1))
    return Question("diff", ((AFTER, BEFORE),), asked.margin, asked.seed, asked.alpha, looks)


def _left_out(
    before: Measurement, after: Measurement, found: Difference, pairs: Sequence[tuple[Trial, Trial]]
) -> Iterator[Notice]:
    """Say which trials of the two runs the comparison does not rest on."""
    if found.case_changes.names:
        text = (
            "The runs have different cases, so their whole scores are not comparable. Only the "
            f"{count(found.shared_cases, 'case')} that both have unchanged can be compared."
        )
        yield Notice("other_cases", text)
    paired_cases = {new.case for _, new in pairs}
    on_these_cases = sum(trial.case in paired_cases for trial in (*before.trials, *after.trials))
    if on_these_cases > 2 * len(pairs):
        text = "One run has more repeats than the other. Only those that both have are compared."
        yield Notice("other_repeats", text)


def _doubts(after: Measurement, pairs: Sequence[tuple[Trial, Trial]]) -> Iterator[Notice]:
    """Say what else than the skill may have moved the score."""
    old_flagged = sum(bool(old.flags) for old, _ in pairs)
    new_flagged = sum(bool(new.flags) for _, new in pairs)
    if max(old_flagged, new_flagged) > _MOST_FLAGGED * len(pairs):
        text = (
            f"Many answers were cut off or missing, or the model refused: {old_flagged:,} of "
            f"{len(pairs):,} before, and {new_flagged:,} after."
        )
        yield Notice("broken_answers", text)
    gaps = [abs(new.created - old.created) for old, new in pairs if old.created and new.created]
    if not after.is_embedded and 2 * sum(gap >= _FAR_APART for gap in gaps) > len(pairs):
        text = (
            "The answers were made on different days, and a model can change from day to day. "
            "`compare` with --versus and --confirm runs both versions now."
        )
        yield Notice("arms_far_apart", text)
