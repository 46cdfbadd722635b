"""The records of a report. Its JSON is public: keys may be added, never renamed or removed."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from msgspec import Struct

from skilleval.core.errors import Notice, StopKind
from skilleval.core.inputs import SkillKind, noun_for
from skilleval.core.judge_proof import JudgeProof
from skilleval.core.left_out import LeftOut
from skilleval.core.manifest import Looks
from skilleval.core.records import replace
from skilleval.core.request_options import RequestOptions

REPORT_FORMAT = 1
# Under this many cases, a report leads with what was observed.
SMALL_SUITE = 20
# Under this many cases, repeats are the better place for a run's budget.
FEW_CASES = 40
# A stratum that drops by more than this is a warning sign, significant or not.
STRATUM_DROP = 0.25

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
HeldBackBy = Literal["correction", "unscored", "few_cases", "one_kind_of_case", "loss_on_one_kind"]
CheckStatus = Literal["broken", "fixed", "mixed", "always fails", "always passes"]


class Diagnosis(Struct, frozen=True):
    """A known way to go wrong, with the evidence for it and the next step."""

    kind: str
    evidence: str
    next: str

    def __str__(self) -> str:
        return f"{self.evidence} {self.next}"


class Comparison(Struct, frozen=True):
    """One arm against one baseline, on one metric and one stratum."""

    arm: str
    baseline: str
    metric: str
    stratum: str
    # A group of cases counts as one.
    cases: int
    delta: float
    ci: tuple[float, float]
    p: float
    p_adjusted: float
    verdict: Verdict
    arm_score: float
    baseline_score: float
    p_these_cases: float
    # This verdict holds for these cases only.
    these_cases: Verdict
    # This is as far as `ci` can reach, whatever the unscored trials would have scored.
    ci_filled: tuple[float, float]
    cases_needed: int | None = None
    # This says why it is inconclusive although its interval suggests a verdict.
    held_back_by: HeldBackBy | None = None
    # In this many pairs of trials, neither arm gave a whole answer. They count as unscored.
    blank_pairs: int = 0
    # It rests on so many pairs of trials.
    trial_pairs: int = 0
    # Some cases, or some trials, lost much. So few could be a lucky sight of a drop of the margin.
    could_hide_broken_cases: bool = False
    could_hide_broken_trials: bool = False

    @property
    def is_clear_only_here(self) -> bool:
        """Tell whether these cases give a verdict, while the general one is still open."""
        return self.verdict == "inconclusive" and self.these_cases != "inconclusive"

    @property
    def firmest(self) -> Verdict:
        """Return the general verdict, or where that is open, the one on these cases."""
        return self.these_cases if self.is_clear_only_here else self.verdict

    def fell(self, alpha: float = 0.05) -> bool:
        """Tell whether the cases fell by more than luck explains, in general or only here.

        A guard against harm asks this, since it need not wait for a general verdict.
        """
        return self.delta < 0 and self.p_adjusted <= alpha


class SuiteTest(Struct, frozen=True):
    """What a run's rounds show about the first pair, on this suite."""

    # "no drop" means that a drop of the margin or more is ruled out.
    outcome: Literal["drop", "no drop", "open"]
    rounds: int
    most_rounds: int
    # This is the smallest drop that is ruled out, whatever the unscored trials would have scored.
    drop_ruled_out: float
    # This many rounds in all would settle an open outcome, if the scores stay as they are.
    rounds_needed: int | None = None
    # The model always answers alike, so no luck had to be allowed for.
    is_exact: bool = False


class Spread(Struct, frozen=True):
    """An arm's score in each repeat."""

    scores: tuple[float, ...]
    half_range: float


class ToolSummary(Struct, frozen=True):
    """Totals over an arm's trials."""

    calls: int
    failures: int
    repaired: int
    loops: int
    false_claims: int
    # This share of trials loaded a skill or called its tool. It does not count toward the score.
    fired: float
    # This maps each file that could be read to the number of trials that read it.
    files_read: Mapping[str, int]
    # The tools are broken if trials kept trying, and no call worked or no file could be read.
    broken: bool = False
    # The model had to load the skill, or call its tool. It is false where the prompt holds it all.
    needs_loading: bool = True
    # So many calls matched no mocked response. Their trials lowered the arm's score by so much.
    unmatched: int = 0
    unmatched_loss: float = 0.0
    # So much of the score was earned in trials whose last call of a mock matched no response.
    unmatched_doubt: float = 0.0


class ConversationSummary(Struct, frozen=True):
    """The trials of an arm that were conversations."""

    trials: int
    # This is the mean of the turns taken. A turn is one message of the user's, with its answer.
    turns: float
    most_turns: int
    # This counts the trials that "script", "user", "max_turns" and "no_answer" each ended.
    ended_by: Mapping[str, int]
    # These are the simulated user's totals, cached or not. None means unknown, or no such user.
    user_input_tokens: int | None
    user_output_tokens: int | None
    user_cost: float | None
    # The arm lost this much of its score in trials whose simulated user left on a question.
    left_waiting_loss: float = 0.0


class ArmSummary(Struct, frozen=True):
    score: float | None
    metrics: Mapping[str, float | None]
    trials: int
    unscored: int
    fields: Mapping[str, Mapping[str, float]]
    flags: Mapping[str, int]
    # These four are means for one trial, cached or not. None means unknown.
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    latency: float | None
    # This is the largest share of the context window that any trial filled.
    context_share: float | None
    cached: int
    # The oldest reply was made this many seconds before the run started.
    age: float | None
    model_versions: tuple[str, ...]
    spread: Spread | None
    # This share of cases passes every assertion.
    all_pass: float | None = None
    tools: ToolSummary | None = None
    # So many of a trial's output tokens were thinking, on average. None means that none were seen.
    reasoning_tokens: float | None = None
    conversations: ConversationSummary | None = None

    @property
    def tokens(self) -> float | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


class Noise(Struct, frozen=True):
    arm: str
    baseline: str
    # These are the two parts of the variance of one repeat's difference in one case.
    between_cases: float
    within_cases: float
    # It is true if the gain is over twice the baseline's half-range. It never sets a verdict.
    rule_of_thumb: bool


class Move(Struct, frozen=True):
    """One case's score in two arms."""

    case: str
    stratum: str
    baseline_score: float
    arm_score: float
    # This is the case as its author would recognise it. Older runs have none.
    case_name: str = ""

    @property
    def change(self) -> float:
        return self.arm_score - self.baseline_score


class CaseCheck(Struct, frozen=True):
    """One metric on one case."""

    case: str
    metric: str
    status: CheckStatus
    # This maps each arm to its passes and its scored repeats.
    passes: Mapping[str, tuple[int, int]]


class Calls(Struct, frozen=True):
    made: int
    cached: int
    retries: int
    # This many of the calls made were the judge's.
    judge: int = 0


class PromptCache(Struct, frozen=True):
    """The input that the providers' own caches held for this run, and the money so saved."""

    tokens: int
    # The saving is in dollars, less what writing to them cost. It is 0 if prices are unknown.
    saved: float


class Pinned(Struct, frozen=True):
    """The exact skill or suite that was run."""

    name: str
    hash: str
    version: str | None = None


class Controls(Struct, frozen=True):
    """The settings that were the same in every arm."""

    model: str
    temperature: float
    seed: int
    # The model refused these settings.
    not_held: tuple[str, ...]
    # There is one for each model that was given a reasoning effort or an extra body.
    request_options: tuple[RequestOptions, ...] = ()


class Report(Struct, frozen=True):
    """The findings that every run has. A command that finds more has a subclass of its own."""

    format: int
    command: str
    complete: bool
    # This says why it is not complete.
    stopped: str | None
    warnings: tuple[Notice, ...]
    run: str | None
    skill: Pinned | None
    suite: Pinned
    controls: Controls | None
    cases: int
    # This is the number of cases, with each group counted once.
    units: int
    repeats: int
    margin: float
    calls: Calls
    spent: float | None
    seconds: float
    versions_tried: int
    confirmation: int
    # Each (arm, baseline) here is one of the main comparisons.
    pairs: tuple[tuple[str, str], ...]
    arms: Mapping[str, ArmSummary]
    comparisons: tuple[Comparison, ...] = ()
    noise: tuple[Noise, ...] = ()
    # The next two fields compare single cases, for the first pair of an arm and its baseline.
    moved: tuple[Move, ...] = ()
    checks: tuple[CaseCheck, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    looks: Looks | None = None
    # Each tag has its own comparisons, and so do the drafted cases. `stratum` holds the label.
    slices: tuple[Comparison, ...] = ()
    prompt_cache: PromptCache | None = None
    # These give the sort of reason that `stopped` is, and the stage in which it arose, if any.
    stop_kind: StopKind | None = None
    stopped_in: str | None = None
    # This is what `check --prove` found out about the judge. It is None where no judge grades.
    judge_proof: JudgeProof | None = None
    # Only a run that went round by round has this.
    on_this_suite: SuiteTest | None = None
    # This many of the calls made were the simulated user's.
    user_calls: int = 0
    # It is None unless some of the suite's cases or checks could not be run.
    left_out: LeftOut | None = None
    # This says what was tested: a skill, an instructions file such as AGENTS.md, or a plugin.
    subject: SkillKind = "skill"
    # These parts of a plugin, such as "its hooks", were in no trial.
    parts_left_out: tuple[str, ...] = ()
    # These checks name a file of the skill's, which no baseline has. Each is "case (file)".
    skill_only_checks: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return noun_for(self.subject)

    @property
    def headline(self) -> list[Comparison]:
        """Return the main comparisons: those of the overall score, on all cases."""
        return [row for row in self.comparisons if (row.metric, row.stratum) == ("score", "all")]

    @property
    def small(self) -> bool:
        return self.units < SMALL_SUITE

    @property
    def has_lenient_judge(self) -> bool:
        return self.judge_proof is not None and self.judge_proof.is_too_lenient


R = TypeVar("R", bound=Report)


def extended(report: Report, kind: type[R], **more: Any) -> R:
    """Make a command's own record from the shared report and what the command adds."""
    shared = {name: getattr(report, name) for name in Report.__struct_fields__}
    return kind(**shared, **more)


def with_stop(report: R, reason: str, kind: StopKind) -> R:
    """Mark a report as incomplete, for a reason that arose after its trials."""
    warnings = (Notice(kind, reason), *report.warnings)
    return replace(report, complete=False, stopped=reason, stop_kind=kind, warnings=warnings)
