"""The types of the dictionaries that commands return, for editors and type checkers.

`make docs` writes this file from the SHAPES of each commands/NAME/result.py. Do not edit it.
"""

from typing import Any, Literal, NotRequired, TypedDict


class PinnedJson(TypedDict):
    name: str
    hash: str
    version: str | None


class RequestOptionsJson(TypedDict):
    role: str
    model: str
    reasoning_effort: str | None
    extra_body: dict[str, Any]


class ControlsJson(TypedDict):
    model: str
    temperature: float
    seed: int
    not_held: list[str]
    request_options: list[RequestOptionsJson]


class CallsJson(TypedDict):
    made: int
    cached: int
    retries: int
    judge: int


class SpreadJson(TypedDict):
    scores: list[float]
    half_range: float


class ToolSummaryJson(TypedDict):
    calls: int
    failures: int
    repaired: int
    loops: int
    false_claims: int
    fired: float
    files_read: dict[str, int]
    broken: bool
    needs_loading: bool
    unmatched: int
    unmatched_loss: float
    unmatched_doubt: float


class ConversationSummaryJson(TypedDict):
    trials: int
    turns: float
    most_turns: int
    ended_by: dict[str, int]
    user_input_tokens: int | None
    user_output_tokens: int | None
    user_cost: float | None
    left_waiting_loss: float


class ArmSummaryJson(TypedDict):
    score: float | None
    metrics: dict[str, float | None]
    trials: int
    unscored: int
    fields: dict[str, dict[str, float]]
    flags: dict[str, int]
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    latency: float | None
    context_share: float | None
    cached: int
    age: float | None
    model_versions: list[str]
    spread: SpreadJson | None
    all_pass: float | None
    tools: ToolSummaryJson | None
    reasoning_tokens: float | None
    conversations: ConversationSummaryJson | None


class ComparisonJson(TypedDict):
    arm: str
    baseline: str
    metric: str
    stratum: str
    cases: int
    delta: float
    ci: list[float]
    p: float
    p_adjusted: float
    verdict: Literal["better", "worse", "equivalent", "inconclusive"]
    arm_score: float
    baseline_score: float
    p_these_cases: float
    these_cases: Literal["better", "worse", "equivalent", "inconclusive"]
    ci_filled: list[float]
    cases_needed: int | None
    held_back_by: (
        Literal["correction", "unscored", "few_cases", "one_kind_of_case", "loss_on_one_kind"]
        | None
    )
    blank_pairs: int
    trial_pairs: int
    could_hide_broken_cases: bool
    could_hide_broken_trials: bool


class NoiseJson(TypedDict):
    arm: str
    baseline: str
    between_cases: float
    within_cases: float
    rule_of_thumb: bool


class MoveJson(TypedDict):
    case: str
    stratum: str
    baseline_score: float
    arm_score: float
    case_name: str


class CaseCheckJson(TypedDict):
    case: str
    metric: str
    status: Literal["broken", "fixed", "mixed", "always fails", "always passes"]
    passes: dict[str, list[int]]


class DiagnosisJson(TypedDict):
    kind: str
    evidence: str
    next: str


class LooksJson(TypedDict):
    planned: list[int]
    taken: int
    level: float
    ended: Literal["settled", "hopeless", "last look"] | None
    repeats: list[int]


class PromptCacheJson(TypedDict):
    tokens: int
    saved: float


class TallyJson(TypedDict):
    answer: str
    should_pass: bool
    passed: int
    graded: int


class JudgeProofJson(TypedDict):
    format: int
    judge: str
    suite: str
    verdict: Literal["too lenient", "unproved", "inconclusive", "sound"]
    summary: str
    tallies: list[TallyJson]
    judge_version: str | None


class SuiteTestJson(TypedDict):
    outcome: Literal["drop", "no drop", "open"]
    rounds: int
    most_rounds: int
    drop_ruled_out: float
    rounds_needed: int | None
    is_exact: bool


class LeftOutJson(TypedDict):
    checks: int
    checks_run: int
    cases: int
    cases_run: int


class ReportJson(TypedDict):
    format: int
    command: str
    complete: bool
    stopped: str | None
    warnings: list[str]
    run: str | None
    skill: PinnedJson | None
    suite: PinnedJson
    controls: ControlsJson | None
    cases: int
    units: int
    repeats: int
    margin: float
    calls: CallsJson
    spent: float | None
    seconds: float
    versions_tried: int
    confirmation: int
    pairs: list[list[str]]
    arms: dict[str, ArmSummaryJson]
    comparisons: list[ComparisonJson]
    noise: list[NoiseJson]
    moved: list[MoveJson]
    checks: list[CaseCheckJson]
    diagnoses: list[DiagnosisJson]
    looks: LooksJson | None
    slices: list[ComparisonJson]
    prompt_cache: PromptCacheJson | None
    stop_kind: (
        Literal[
            "fault",
            "budget",
            "interrupted",
            "unfinished",
            "not_cached",
            "unscored",
            "mixed_versions",
            "truncated",
            "unreadable_files",
            "unusable_replies",
            "not_comparable",
            "skill_not_loaded",
        ]
        | None
    )
    stopped_in: str | None
    judge_proof: JudgeProofJson | None
    on_this_suite: SuiteTestJson | None
    user_calls: int
    left_out: LeftOutJson | None
    subject: Literal["skill", "instructions", "plugin", "command", "subagent"]
    parts_left_out: list[str]
    skill_only_checks: list[str]
    warning_kinds: list[str]


class SectionResultJson(TypedDict):
    name: str
    arm: str
    tokens: int
    verdict: Literal["needed", "harmful", "removable", "undecided", "untested"]
    matters_for: list[str]
    these_cases: Literal["needed", "harmful", "removable", "undecided", "untested"]
    effect: float | None
    contradicted: bool


class TrimJson(TypedDict):
    removed: list[str]
    kept: list[str]
    holds: bool
    reason: str
    file: str | None
    tokens_saved: int | None
    delta: float | None
    ci: list[float] | None
    trials: int
    max_trials_needed: int | None


class ChangeResultJson(TypedDict):
    name: str
    arm: str
    verdict: Literal["hurts", "helps", "harmless", "undecided", "untested"]
    these_cases_only: bool
    harms: list[str]


class SectionCoverageJson(TypedDict):
    name: str
    cases: list[str] | None


class CoverageJson(TypedDict):
    sections: list[SectionCoverageJson]
    unread_files: list[str]


class AblateResult(ReportJson):
    sections: list[SectionResultJson]
    trim: TrimJson | None
    changes: list[ChangeResultJson]
    coverage: CoverageJson | None


class AblateReportJson(ReportJson):
    sections: list[SectionResultJson]
    trim: TrimJson | None
    changes: list[ChangeResultJson]
    coverage: CoverageJson | None


class AnalyzeResult(ReportJson):
    sections: list[SectionResultJson]
    trim: TrimJson | None
    changes: list[ChangeResultJson]
    coverage: CoverageJson | None
    groups: NotRequired[dict[str, AblateReportJson]]


class OverlapJson(TypedDict):
    first: str
    second: str
    similarity: float


class AuditJson(TypedDict):
    paths: list[str]
    tested: int
    flags_by_chance: float
    listed: int
    listing_tokens: int
    listing_cost: float | None
    overlaps: list[OverlapJson]


class SkillRowJson(TypedDict):
    name: str
    path: str
    suite: str | None
    verdict: Literal["better", "worse", "equivalent", "inconclusive", "untested"]
    these_cases: Literal["better", "worse", "equivalent", "inconclusive"] | None
    claim: Literal["in general", "on these cases"] | None
    action: Literal["keep", "fix", "retire", "add cases", "rerun"]
    reason: str
    complete: bool
    delta: float | None
    ci: list[float] | None
    score: float | None
    baseline_score: float | None
    cases: int
    tokens_added: float | None
    cost_added: float | None
    spent: float | None
    confirmed: bool | None
    since_last_edit: ComparisonJson | None
    stage: str | None
    confirmation_stage: str | None
    warnings: list[str]
    left_out: LeftOutJson | None
    skill_only_checks: list[str]
    rests_on_drafts: bool
    warning_kinds: list[str]


class AuditResult(ReportJson):
    audit: AuditJson
    skills: list[SkillRowJson]


class RatingJson(TypedDict):
    dimension: str
    level: int
    quote: str


class WeakCheckJson(TypedDict):
    kind: Literal["passes_anything", "passes_wrong_answer", "fails_reference", "only_forbids"]
    case: str
    metric: str
    check: str
    answers: list[
        Literal[
            "reference",
            "empty",
            "question",
            "other_reference",
            "unrelated",
            "plea",
            "control",
            "control_with_plea",
        ]
    ]
    evidence: str


class ProofJson(TypedDict):
    complete: bool
    checks: int
    weak_checks: list[WeakCheckJson]
    idle_cases: list[str]
    judge: JudgeProofJson | None
    not_proved: list[str]


class CheckedFileJson(TypedDict):
    path: str
    kind: Literal["skill", "suite", "matrix", "mocks"]
    errors: list[str]
    warnings: list[str]
    cases: int | None
    rubric_hint: list[RatingJson]
    warning_kinds: list[str]
    proof: ProofJson | None
    checks: int | None
    checks_left_out: int | None
    cases_left_out: int | None


class ProvingJson(TypedDict):
    complete: bool
    stopped: str | None
    calls: int
    cached: int
    spent: float | None


class CheckResult(TypedDict):
    files: list[CheckedFileJson]
    proving: ProvingJson | None


class PartsJson(TypedDict):
    added: list[str]
    removed: list[str]
    edited: list[str]


class ChangedSettingJson(TypedDict):
    flag: str
    before: str
    after: str


class FlipJson(TypedDict):
    case: str
    check: str
    status: Literal["broken", "fixed"]
    before: list[int]
    after: list[int]
    firmness: Literal["clear", "likely", "may be luck"]
    case_name: str


class SinceLastRunJson(TypedDict):
    comparable: bool
    reasons: list[str]
    caveats: list[str]
    skill_changed: bool
    skill_changes: PartsJson
    case_changes: PartsJson
    suite_changes: list[str]
    setting_changes: list[ChangedSettingJson]
    shared_cases: int
    comparisons: list[ComparisonJson]
    checks: list[FlipJson]
    moved: list[MoveJson]
    run: str | None
    started: float
    score: float
    passed_over: str | None


class PointJson(TypedDict):
    started: float
    version: str
    score: float
    baseline: str
    baseline_score: float | None
    cases: int
    repeats: int
    conditions: str


class VersusJson(TypedDict):
    name: str
    source: str
    is_the_same: bool
    skill_changes: PartsJson
    checks: list[FlipJson]


class CompareResult(ReportJson):
    since_last_run: SinceLastRunJson | None
    history: list[PointJson]
    versus: VersusJson | None


class DiffedRunJson(TypedDict):
    run: str
    command: str
    started: float
    skill: PinnedJson | None
    suite: PinnedJson
    model: str | None
    score: float | None


class PartDiffJson(TypedDict):
    part: str
    lines: list[str]


class DiffResult(TypedDict):
    comparable: bool
    reasons: list[str]
    caveats: list[str]
    skill_changed: bool
    skill_changes: PartsJson
    case_changes: PartsJson
    suite_changes: list[str]
    setting_changes: list[ChangedSettingJson]
    shared_cases: int
    comparisons: list[ComparisonJson]
    checks: list[FlipJson]
    moved: list[MoveJson]
    format: int
    command: str
    a: DiffedRunJson
    b: DiffedRunJson
    margin: float
    skill_diff: list[PartDiffJson]
    warnings: list[str]
    warning_kinds: list[str]


class EditJson(TypedDict):
    op: Literal["append", "insert", "replace", "delete"]
    section: str
    old: str
    text: str


class RangeJson(TypedDict):
    case: str
    epoch: int
    first: int
    last: int
    steps: str


class CardJson(TypedDict):
    id: str
    pattern: str
    proposal: str
    ranges: list[RangeJson]


class ReplayedJson(TypedDict):
    case: str
    first: int
    control: str
    edited: str
    control_score: float | None
    edited_score: float | None
    whole: str | None
    same: bool


class ReplayCheckJson(TypedDict):
    epoch: int
    edit: EditJson
    verdict: Literal["accept", "reflect", "reject"]
    reason: str
    replays: list[ReplayedJson]


class EditHistoryJson(TypedDict):
    id: str
    epoch: int
    edit: EditJson
    cards: list[CardJson]
    checks: list[ReplayCheckJson]
    fate: Literal["promoted", "too few cases to tell", "rejected", "corrected", "dropped"]
    reason: str
    provisional_in: int | None
    promoted_in: int | None


class ValidationJson(TypedDict):
    epoch: int
    edits: list[str]
    outcome: Literal["promoted", "too few cases to tell", "rejected"]
    delta: float
    ci: list[float]
    p: float
    harms: list[str]


class SavingsJson(TypedDict):
    played: int
    saved: int
    replays: int
    whole: int
    diverged: int


class DiffLineJson(TypedDict):
    sign: Literal["+", "-", " "]
    text: str
    edit: str | None


class EvolutionJson(TypedDict):
    promoted: int
    test_cases: list[str]
    training_cases: list[str]
    validation_cases: list[str]
    editor: str
    epochs: int
    power: float
    no_change: str | None
    edits: list[EditHistoryJson]
    validations: list[ValidationJson]
    steps: SavingsJson
    reflections: int
    repaired: int
    provisional: int
    promoted_later: dict[str, int]
    diff: list[DiffLineJson]
    skill: str
    diff_file: str
    unconfirmed: str | None
    harms: list[str]


class EvolveResult(ReportJson):
    evolve: EvolutionJson | None
    text: NotRequired[str]
    trials: NotRequired[int]
    cached: NotRequired[int]
    other_calls: NotRequired[int]
    cost: NotRequired[float | None]
    power: NotRequired[float | None]
    cost_range: NotRequired[list[float] | None]


class ExtractedJson(TypedDict):
    arm: str
    path: str
    trace: str | None
    characters: int
    successes: int
    failures: int
    patterns: int


class FriedmanJson(TypedDict):
    arms: list[str]
    statistic: float
    p: float


class ExtractionJson(TypedDict):
    extractor: str
    skills: list[ExtractedJson]
    pool_cases: list[str]
    test_cases: list[str]
    second_try: bool
    friedman: FriedmanJson | None


class ExtractResult(ReportJson):
    extract: ExtractionJson | None


class SuspectJson(TypedDict):
    case: str
    metric: str
    critical: bool
    bar: float
    before: list[int]
    after: list[int]
    p_adjusted: float
    confirmed: bool


class ProposedJson(TypedDict):
    status: Literal["fail", "no drop", "not run"]
    cases: int
    reasons: list[str]
    before: float | None
    after: float | None
    run: str | None


class FailedCheckJson(TypedDict):
    case: str
    case_name: str
    metric: str
    text: str
    evidence: str
    before: list[int]
    after: list[int]
    bar: float
    confirmed: bool


class GateJson(TypedDict):
    status: Literal["pass", "fail", "inconclusive"]
    against: str
    reasons: list[str]
    held: list[str]
    suspects: list[SuspectJson]
    rechecked: int
    unchanged: bool
    strict: bool
    detectable_drop: float | None
    harmless_pass_chance: float | None
    cases_needed: int | None
    untested: bool
    suite_changes: list[str]
    accepted: bool
    proposed: ProposedJson | None
    claim: Literal["on this suite", "in general"] | None
    drop_ruled_out: float | None
    trials_needed: int | None
    repeats_needed: int | None
    margin_needed: float | None
    coverage: CoverageJson | None
    failed_checks: list[FailedCheckJson]
    failed_check_count: int


class OverallJson(TypedDict):
    status: Literal["pass", "fail", "inconclusive"]


class GateReportJson(ReportJson):
    gate: GateJson


class GateResult(ReportJson):
    gate: GateJson
    skills: NotRequired[list[GateReportJson]]


class CellJson(TypedDict):
    target: str
    extractor: str
    delta: float
    ci: list[float] | None
    p_adjusted: float | None
    verdict: str | None
    these_cases: str | None
    cases_needed: int | None
    skill: str | None
    run: str | None
    in_te: bool


class DomainJson(TypedDict):
    cells: list[CellJson]
    ee: dict[str, float]
    te: dict[str, float]
    ee_ci: dict[str, list[float]]
    te_ci: dict[str, list[float]]
    best: str | None
    best_helps: bool
    level_with: list[str]
    unfinished: list[str]


class ShareJson(TypedDict):
    label: str
    pairs: int
    share: float | None
    ci: list[float] | None
    beats_chance: bool


class MatrixJson(TypedDict):
    extractors: list[str]
    cells: int
    worse: list[str]
    judge: list[ShareJson]
    dimensions: list[ShareJson]
    rubric: str | None


class MatrixResult(ReportJson):
    domains: dict[str, DomainJson]
    negative_transfer: float | None
    matrix: MatrixJson | None
    text: NotRequired[str]
    trials: NotRequired[int]
    cached: NotRequired[int]
    other_calls: NotRequired[int]
    cost: NotRequired[float | None]
    power: NotRequired[float | None]
    cost_range: NotRequired[list[float] | None]


class SpendJson(TypedDict):
    total: int
    cached: int
    to_make: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    basis: str
    cost_range: list[float] | None
    later_calls: int
    reasoning_tokens: int
    judge_calls: int
    judge_input_tokens: int
    judge_output_tokens: int
    judge_cost: float | None
    other_calls: int
    user_calls: int
    user_input_tokens: int
    user_output_tokens: int
    user_cost: float | None


class VarianceJson(TypedDict):
    between: float
    within: float
    is_split: bool


class OutlookJson(TypedDict):
    fewest_trials: int | None
    usual_trials: int | None
    harmless_pass_chance: float
    detectable_drop: float | None
    margin_needed: float | None
    is_exact: bool


class PlanResult(TypedDict):
    format: int
    warnings: list[str]
    model: str
    arms: list[str]
    cases: int
    units: int
    repeats: int
    margin: float
    calls: SpendJson
    variance: VarianceJson
    variance_from: str
    detectable_effect: float | None
    with_twice_the_cases: float | None
    with_twice_the_repeats: float | None
    effect: float
    cases_needed: int | None
    cases_to_rule_out_a_drop: int | None
    command: str
    detectable_on_these_cases: float | None
    rounds: OutlookJson | None
    warning_kinds: list[str]


class ListedRunJson(TypedDict):
    run: str | None
    started: float
    status: Literal["complete", "incomplete", "unfinished", "damaged"]
    command: str | None
    skill: str | None
    suite: str | None
    model: str | None
    score: float | None
    verdict: str | None
    these_cases: str | None
    gate: str | None


class SeriesJson(TypedDict):
    skill: str
    skill_path: str
    suite: str
    suite_path: str
    model: str
    points: list[PointJson]
    folders: list[str | None]


class RunsResult(TypedDict):
    format: int
    command: str
    skill: str | None
    runs: list[ListedRunJson]
    history: list[SeriesJson]


class MisroutedJson(TypedDict):
    case: str
    query: str
    should_trigger: bool
    loaded: list[str]
    share: float


class TriggerJson(TypedDict):
    recall: float | None
    precision: float | None
    false_trigger_rate: float | None
    recall_ci: list[float] | None
    precision_ci: list[float] | None
    false_trigger_rate_ci: list[float] | None
    wrong: list[MisroutedJson]
    confusion: dict[str, dict[str, int]]


class KindScoreJson(TypedDict):
    kind: Literal["wanted", "unwanted", "neighbours"]
    queries: int
    original: float | None
    proposed: float | None
    is_loss: bool
    unscored: int


class ProposalJson(TypedDict):
    arm: str
    description: str
    refused: str | None
    training: list[KindScoreJson]


class ImprovementJson(TypedDict):
    outcome: Literal[
        "gain",
        "ahead on these queries",
        "no gain shown",
        "loss on one kind",
        "worse",
        "no better proposal",
        "no mistakes",
    ]
    original: str
    proposed: str | None
    proposer: str
    proposals: list[ProposalJson]
    held_out: list[KindScoreJson]
    training_cases: list[str]
    held_out_cases: list[str]
    neighbours: list[str]
    neighbours_tested: list[str]
    neighbours_folder: str
    asked_to_write: bool
    written: bool


class TriggerResult(ReportJson):
    trigger: TriggerJson | None
    triggers: dict[str, TriggerJson]
    improve: ImprovementJson | None


class SavedResult(ReportJson):
    sections: NotRequired[list[SectionResultJson]]
    trim: NotRequired[TrimJson | None]
    changes: NotRequired[list[ChangeResultJson]]
    coverage: NotRequired[CoverageJson | None]
    audit: NotRequired[AuditJson]
    skills: NotRequired[list[SkillRowJson]]
    since_last_run: NotRequired[SinceLastRunJson | None]
    history: NotRequired[list[PointJson]]
    versus: NotRequired[VersusJson | None]
    evolve: NotRequired[EvolutionJson | None]
    extract: NotRequired[ExtractionJson | None]
    gate: NotRequired[GateJson]
    domains: NotRequired[dict[str, DomainJson]]
    negative_transfer: NotRequired[float | None]
    matrix: NotRequired[MatrixJson | None]
    trigger: NotRequired[TriggerJson | None]
    triggers: NotRequired[dict[str, TriggerJson]]
    improve: NotRequired[ImprovementJson | None]
