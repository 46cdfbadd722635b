"""The record that `audit` returns."""

from typing import Literal

from msgspec import Struct

from skilleval.analysis.report import Comparison, Report, Verdict
from skilleval.analysis.skill_only import in_words
from skilleval.core.errors import Notice
from skilleval.core.left_out import LeftOut

# "rerun" is for a skill whose run failed or did not finish, and so says nothing of the skill.
Action = Literal["keep", "fix", "retire", "add cases", "rerun"]
Claim = Literal["in general", "on these cases"]
RowVerdict = Literal["better", "worse", "equivalent", "inconclusive", "untested"]


class SkillRow(Struct, frozen=True, kw_only=True):
    """One skill against its first baseline, on its own cases."""

    name: str
    path: str
    # This is the path of the suite that it was run on.
    suite: str | None = None
    # As in a comparison, the first is the verdict in general, and the second that on these cases.
    verdict: RowVerdict
    these_cases: Verdict | None = None
    # This names the wider of the two that is settled. It is None if neither is.
    claim: Claim | None = None
    action: Action
    reason: str
    # It is false if the skill's run, or the confirmation that it needed, did not finish.
    complete: bool = True
    delta: float | None = None
    ci: tuple[float, float] | None = None
    score: float | None = None
    baseline_score: float | None = None
    cases: int = 0
    # A trial with the skill uses so many more tokens, and costs so many more dollars.
    tokens_added: float | None = None
    cost_added: float | None = None
    # The audit spent these dollars on this skill. None means unknown.
    spent: float | None = 0.0
    # Fresh trials agreed that it should be retired, or did not. None means that none were run.
    confirmed: bool | None = None
    # If the skill was edited since its last comparable run, this compares the two versions.
    since_last_edit: Comparison | None = None
    # Its own run, and that on fresh trials, are in the folders stages/NAME of the audit.
    stage: str | None = None
    confirmation_stage: str | None = None
    warnings: tuple[Notice, ...] = ()
    # It is None unless some of the suite's cases or checks could not be run.
    left_out: LeftOut | None = None
    # These checks name a file of the skill's, which no baseline has.
    skill_only_checks: tuple[str, ...] = ()
    # Half of its cases, or more, are drafts that nobody has reviewed.
    rests_on_drafts: bool = False

    @property
    def firmest(self) -> RowVerdict:
        if self.claim == "on these cases" and self.these_cases:
            return self.these_cases
        return self.verdict

    @property
    def whole_reason(self) -> str:
        """Return the reason, and what limits the verdict."""
        sentences = [self.reason]
        if self.left_out:
            sentences.append(self.left_out.sentence)
        if self.skill_only_checks:
            sentences.append(in_words(self.skill_only_checks))
        return " ".join(sentences)


class Overlap(Struct, frozen=True):
    """Two skills whose descriptions share many of their telling words."""

    first: str
    second: str
    # It is 1 for the same words, and 0 for none in common.
    similarity: float


class Audit(Struct, frozen=True):
    """What holds for the collection as a whole. No score is pooled."""

    paths: tuple[str, ...]
    # So many skills got as far as a comparison.
    tested: int
    # If none of them had any effect, at most about so many would be called better or worse.
    flags_by_chance: float
    # An agent lists these skills in every prompt, in so many rough tokens, for so many dollars.
    listed: int
    listing_tokens: int
    listing_cost: float | None
    overlaps: tuple[Overlap, ...]


class AuditReport(Report, frozen=True, kw_only=True):
    audit: Audit
    # Those shown to help come first, by their gain. The harmful and the untested are last.
    skills: tuple[SkillRow, ...]


SHAPES = (AuditReport,)
