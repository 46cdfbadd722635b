"""Name the known ways in which a skill or a suite goes wrong, each only with its evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from skilleval.analysis.report import ArmSummary, Comparison, Diagnosis, Report
from skilleval.analysis.scores import Scores, scored
from skilleval.core.inputs import Suite
from skilleval.core.records import replace
from skilleval.core.text import count, listing, shorten
from skilleval.core.trials import BARE_ARM, GENERIC_ARM, PLACEBO_ARM, SKILL_ARM, Trial
from skilleval.stats.signflip import TINY

# Each of these is the share at which a diagnosis is made.
_CROWDED_CONTEXT = 0.8
_LOW_FORMAT_COMPLIANCE = 0.8
_INVENTED_RECORDS = 0.1
_DISAGREEING_CASES = 0.5
_IDENTICAL_CASES = 0.95
_UNINFORMATIVE_CASES = 0.3
# Repeats of a case disagree if their scores are this far apart.
_WIDE_GAP = 0.5
_CASES_NAMED = 3

# Each flag of a trial has its evidence, with a place for the counts, and its next step.
_FLAGS = {
    "cut_off": ("Answers were cut off, and scored as they stand ({}).", "Raise --max-tokens."),
    "context_overflow": (
        "Prompts overflowed the context window, and scored 0 ({}).",
        "Shorten them, lower any --max-tokens, or use a larger model.",
    ),
    "step_limit": ("Trials reached the step limit with no answer ({}).", "Raise --max-steps."),
    "empty": ("Answers were empty ({}).", "If the model reasons first, raise --max-tokens."),
    "refusal": (
        "The model refused to answer, and its refusals were scored as they stand ({}).",
        "`skilleval show` prints the reason that it gave.",
    ),
}


def diagnose(
    report: Report, suite: Suite, scores: Scores, trials: Sequence[Trial]
) -> Iterator[Diagnosis]:
    for diagnosis in _diagnoses(report, suite, scores, trials):
        yield replace(diagnosis, next=diagnosis.next.replace("the skill", f"the {report.noun}"))


def _diagnoses(
    report: Report, suite: Suite, scores: Scores, trials: Sequence[Trial]
) -> Iterator[Diagnosis]:
    yield from flagged_answers(report.arms)
    if SKILL_ARM in report.arms:
        yield from _no_better_than_generic(report)
        yield from _harm_on_irrelevant(report)
        yield from _crowded_context(report.arms[SKILL_ARM])
        yield from _false_tool_claims(report.arms[SKILL_ARM])
        yield from _copied_examples(trials)
        yield from _failing_metrics(report.arms[SKILL_ARM], suite, trials)
    # A run that goes round by round chooses its own repeats, and any gate needs its repeats.
    if report.on_this_suite is None and report.command != "gate":
        yield from _identical_repeats(trials)
    if report.on_this_suite is None:
        yield from _disagreeing_repeats(report, scores)
    if len(report.arms) > 1:
        yield from _uninformative_cases(report, scores)


def flagged_answers(arms: Mapping[str, ArmSummary]) -> Iterator[Diagnosis]:
    """Count, arm by arm, the answers that were cut off, empty or never given."""
    for flag, (evidence, step) in _FLAGS.items():
        counts = [
            f"{name} {arm.flags[flag]}/{arm.trials}"
            for name, arm in arms.items()
            if flag in arm.flags
        ]
        if counts:
            yield Diagnosis(flag, evidence.format(", ".join(counts)), step)


def blank_pairs_text(row: Comparison) -> str:
    """Say how many pairs of trials show nothing, and why."""
    return (
        f"In {count(row.blank_pairs, 'pair')} of trials, both answers were cut off or missing, "
        "or the model refused. That shows nothing about the skill."
    )


def _skill_against(report: Report, baseline: str, stratum: str = "all") -> Comparison | None:
    wanted = (SKILL_ARM, baseline, "score", stratum)
    for row in report.comparisons:
        if (row.arm, row.baseline, row.metric, row.stratum) == wanted:
            return row
    return None


def _no_better_than_generic(report: Report) -> Iterator[Diagnosis]:
    generic = _skill_against(report, GENERIC_ARM)
    if generic is None or generic.verdict == "better":
        return
    bare = _skill_against(report, BARE_ARM)
    if generic.verdict != "inconclusive":
        finding = "no better"
    elif bare and bare.verdict == "better":
        finding = "not shown to be better"
    else:
        return
    fix = "Give it facts that the model lacks, in place of advice."
    if bare and bare.firmest == "worse":
        fix = "It does harm, so look for a wrong instruction before you add any."
    yield Diagnosis(
        "no_better_than_generic",
        f"It is {finding} than a general prompt: it scores {generic.arm_score:.0%}, and that "
        f"prompt {generic.baseline_score:.0%}.",
        fix,
    )


def _harm_on_irrelevant(report: Report) -> Iterator[Diagnosis]:
    _, baseline = report.pairs[0]
    row = _skill_against(report, baseline, "irrelevant")
    if row is None or not (row.fell() or row.these_cases == "worse"):
        return
    scope = "" if row.verdict == "worse" else ", on these cases only"
    yield Diagnosis(
        "harm_on_irrelevant",
        f"It harms irrelevant cases, where it should not be used: {row.baseline_score:.0%} fell to "
        f"{row.arm_score:.0%}{scope}.",
        "Say in the skill when it does not apply.",
    )


def _crowded_context(arm: ArmSummary) -> Iterator[Diagnosis]:
    share = arm.context_share or 0
    if share >= _CROWDED_CONTEXT and "context_overflow" not in arm.flags:
        yield Diagnosis(
            "context_crowded",
            f"The skill arm fills up to {share:.0%} of the context window.",
            "Find sections to drop with `ablate`.",
        )


def _false_tool_claims(arm: ArmSummary) -> Iterator[Diagnosis]:
    if arm.tools and arm.tools.false_claims:
        yield Diagnosis(
            "false_tool_claims",
            f"In {count(arm.tools.false_claims, 'answer')}, the model claims to have used a tool "
            "that it never called.",
            "Say in the skill that the tool must be called.",
        )


def _copied_examples(trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    # What a model says without ever seeing the examples is no copy.
    said_anyway = {
        trial.copied for trial in trials if trial.arm in (BARE_ARM, GENERIC_ARM, PLACEBO_ARM)
    }
    copies = [
        trial
        for trial in trials
        if trial.arm == SKILL_ARM and trial.copied and trial.copied not in said_anyway
    ]
    if not copies:
        return
    first = copies[0]
    yield Diagnosis(
        "examples_copied",
        f"Text from the skill's examples was copied into {count(len(copies), 'answer')}, such as "
        f"'{shorten(first.copied or '', 30)}' in {first.case}.",
        "Vary the examples, or use placeholders.",
    )


def _failing_metrics(arm: ArmSummary, suite: Suite, trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    types = {spec.name: spec.type for spec in suite.metrics}
    for case in suite.cases:
        for spec in case.metrics or ():
            types[spec.name] = spec.type
    for metric, metric_type in types.items():
        if metric_type in ("json_valid", "json_schema"):
            yield from _low_format_compliance(arm, metric)
        elif metric_type == "groundedness":
            yield from _invented_values(trials, metric)


def _low_format_compliance(arm: ArmSummary, metric: str) -> Iterator[Diagnosis]:
    share = arm.metrics.get(metric)
    if share is not None and share < _LOW_FORMAT_COMPLIANCE:
        yield Diagnosis(
            "low_format_compliance",
            f"Only {share:.0%} of its answers are in the required format ({metric}).",
            "State the format at the end of the skill.",
        )


def _invented_values(trials: Sequence[Trial], metric: str) -> Iterator[Diagnosis]:
    # Only an answer with a record in it can have invented a value.
    records = [trial for trial in trials if trial.arm == SKILL_ARM and metric in trial.fields]
    invented = [trial.case for trial in records if not all(trial.fields[metric].values())]
    if invented and len(invented) >= _INVENTED_RECORDS * len(records):
        cases = listing(sorted(set(invented)), _CASES_NAMED)
        yield Diagnosis(
            "invented_values",
            f"{len(invented)} of its {len(records)} records hold a value that is not in the "
            f"input ({cases}).",
            "Add an example to the skill in which a value is missing.",
        )


def _identical_repeats(trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    answers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for trial in trials:
        if trial.answer_hash:
            answers[trial.arm, trial.case].append(trial.answer_hash)
    repeated = [hashes for hashes in answers.values() if len(hashes) > 1]
    identical = [hashes for hashes in repeated if len(set(hashes)) == 1]
    if repeated and len(identical) >= _IDENTICAL_CASES * len(repeated):
        yield Diagnosis(
            "repeats_identical",
            f"The repeats gave identical answers in {len(identical) / len(repeated):.0%} of cases.",
            "Use --repeats 1, and spend on more cases.",
        )


def _disagreeing_repeats(report: Report, scores: Scores) -> Iterator[Diagnosis]:
    arm = SKILL_ARM if SKILL_ARM in report.arms else report.pairs[0][0]
    by_case = [scored(repeats) for repeats in scores.of(arm).values()]
    repeated = [values for values in by_case if len(values) > 1]
    disagreeing = sum(max(values) - min(values) >= _WIDE_GAP for values in repeated)
    if disagreeing > max(1, _DISAGREEING_CASES * len(repeated)):
        yield Diagnosis(
            "repeats_disagree",
            f"The {arm} arm's repeats differ by 50 points or more in {disagreeing} of "
            f"{len(repeated)} cases.",
            "Raise --repeats, or lower --temperature if you ship with a lower one.",
        )


def _uninformative_cases(report: Report, scores: Scores) -> Iterator[Diagnosis]:
    many = _UNINFORMATIVE_CASES * len(scores.cases)
    passed = _cases_that_always_score(1, report, scores)
    if len(passed) >= many:
        yield Diagnosis(
            "always_pass",
            f"Every arm passes {len(passed)} of {report.cases} cases "
            f"({listing(passed, _CASES_NAMED)}).",
            "Such cases can reveal harm, but only harder ones can show a gain.",
        )
    failed = _cases_that_always_score(0, report, scores)
    if len(failed) >= many:
        yield Diagnosis(
            "always_fail",
            f"Every arm fails {len(failed)} of {report.cases} cases "
            f"({listing(failed, _CASES_NAMED)}).",
            "Read one with `show`: its task or its checks may be wrong.",
        )


def _cases_that_always_score(score: float, report: Report, scores: Scores) -> list[str]:
    """Return the cases that were scored in every arm, and never got any other score."""
    found = []
    for case in scores.cases:
        by_arm = [scored(scores.of(arm).get(case.id, {})) for arm in report.arms]
        if all(by_arm) and all(abs(value - score) < TINY for values in by_arm for value in values):
            found.append(case.id)
    return found
