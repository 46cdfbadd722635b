"""Known ways in which a skill or a suite goes wrong. Each is named only with its evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from skilleval.analysis.report import ArmSummary, Comparison, Diagnosis, Report
from skilleval.analysis.scores import Scores, scored
from skilleval.core.inputs import Suite
from skilleval.core.text import count, listing, points, shorten
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY

_CROWDED = 0.8
_LOW_FORMAT = 0.8
_INVENTED = 0.1
_DISAGREEING = 0.5
_IDENTICAL = 0.95
_UNINFORMATIVE = 0.3

_FLAGS = {
    "cut_off": ("Answers were cut off, and scored as they stand ({}).", "Raise --max-tokens."),
    "context_overflow": (
        "Prompts overflowed the context window, and scored 0 ({}).",
        "Shorten them, lower any --max-tokens, or use a larger model.",
    ),
    "step_limit": ("Trials reached the step limit with no answer ({}).", "Raise --max-steps."),
    "empty": ("Answers were empty ({}).", "If the model reasons first, raise --max-tokens."),
}


def own_failures(arms: Mapping[str, ArmSummary]) -> Iterator[Diagnosis]:
    for flag, (evidence, step) in _FLAGS.items():
        hit = [
            f"{n} {arm.flags[flag]}/{arm.trials}" for n, arm in arms.items() if flag in arm.flags
        ]
        if hit:
            yield Diagnosis(flag, evidence.format(", ".join(hit)), step)


def blank_pairs_text(row: Comparison) -> str:
    """Say how many pairs of trials show nothing, and why."""
    return (
        f"In {count(row.blank_pairs, 'pair')} of trials, both answers were cut off or missing, "
        "which shows nothing."
    )


def diagnose(
    report: Report, suite: Suite, scores: Scores, trials: Sequence[Trial]
) -> Iterator[Diagnosis]:
    yield from own_failures(report.arms)
    if "skill" in report.arms:
        yield from _against_baselines(report)
        yield from _in_answers(report.arms["skill"], suite, trials)
    yield from _repeats(report, scores, trials)
    yield from _uninformative(report, scores)


def _against_baselines(report: Report) -> Iterator[Diagnosis]:
    rows = {
        (r.baseline, r.stratum): r
        for r in report.comparisons
        if r.arm == "skill" and r.metric == "score"
    }
    bare, generic = rows.get(("bare", "all")), rows.get(("generic", "all"))
    if generic and generic.verdict != "better":
        shown = generic.verdict != "inconclusive"
        if shown or (bare and bare.verdict == "better"):
            low, high = map(points, generic.ci)
            yield Diagnosis(
                "no_better_than_generic",
                f"It is {'no better' if shown else 'not shown to be better'} than a general prompt "
                f"({points(generic.delta)} points, {low} to {high}).",
                "Give it facts that the model lacks, in place of advice.",
            )
    row = rows.get((report.pairs[0][1], "irrelevant"))
    if row and "worse" in (row.verdict, row.these_cases):
        scope = "" if row.verdict == "worse" else ", on these cases only"
        yield Diagnosis(
            "harm_on_irrelevant",
            f"It harms irrelevant cases: {row.baseline_score:.0%} fell to "
            f"{row.arm_score:.0%}{scope}.",
            "Say in the skill when it does not apply.",
        )


def _in_answers(arm: ArmSummary, suite: Suite, trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    if (arm.context_share or 0) >= _CROWDED and "context_overflow" not in arm.flags:
        evidence = f"The skill arm fills up to {arm.context_share:.0%} of the context window."
        yield Diagnosis("context_crowded", evidence, "Find sections to drop with `ablate`.")

    if arm.tools and arm.tools.false_claims:
        evidence = (
            f"{count(arm.tools.false_claims, 'answer')} claim to have used a tool, with no call."
        )
        yield Diagnosis(
            "false_tool_claims", evidence, "Say in the skill that the tool must be called."
        )

    ours = [trial for trial in trials if trial.arm == "skill"]
    # What a model says without ever seeing the examples is no copy.
    known = {trial.copied for trial in trials if trial.arm in ("bare", "generic", "placebo")}
    if copies := [trial for trial in ours if trial.copied and trial.copied not in known]:
        yield Diagnosis(
            "examples_copied",
            f"Text from its examples is in {count(len(copies), 'answer')}, such as "
            f"'{shorten(copies[0].copied or '', 30)}' in {copies[0].case}.",
            "Vary the examples, or use placeholders.",
        )

    specs = [*suite.metrics, *(spec for case in suite.cases for spec in case.metrics or ())]
    for name, kind in {spec.name: spec.type for spec in specs}.items():
        share = arm.metrics.get(name)
        if kind in ("json_valid", "json_schema") and share is not None and share < _LOW_FORMAT:
            evidence = f"Only {share:.0%} of its answers keep the format ({name})."
            yield Diagnosis("low_format_compliance", evidence, "End the skill with the format.")
        # Only an answer with a record in it can have invented a value.
        records = [trial for trial in ours if kind == "groundedness" and name in trial.fields]
        invented = [trial.case for trial in records if not all(trial.fields[name].values())]
        if invented and len(invented) >= _INVENTED * len(records):
            yield Diagnosis(
                "invented_values",
                f"{len(invented)} of its {len(records)} records hold a value that is not in the "
                f"input ({listing(sorted(set(invented)), 3)}).",
                "Show it an example with a missing value.",
            )


def _repeats(report: Report, scores: Scores, trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    answers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for trial in trials:
        if trial.answer_hash:
            answers[trial.arm, trial.case].append(trial.answer_hash)
    alike = [len(set(hashes)) == 1 for hashes in answers.values() if len(hashes) > 1]
    if alike and sum(alike) >= _IDENTICAL * len(alike):
        evidence = f"The repeats gave identical answers in {sum(alike) / len(alike):.0%} of cases."
        yield Diagnosis("repeats_identical", evidence, "Use --repeats 1, and spend on more cases.")
    arm = "skill" if "skill" in report.arms else report.pairs[0][0]
    rows = [values for row in scores.of(arm).values() if len(values := scored(row)) > 1]
    split = sum(max(values) - min(values) >= 0.5 for values in rows)
    if split > max(1, _DISAGREEING * len(rows)):
        yield Diagnosis(
            "repeats_disagree",
            f"The {arm} arm's repeats differ by 50 points or more in {split} of {len(rows)} cases.",
            "Raise --repeats, or lower --temperature if you ship with a lower one.",
        )


def _uninformative(report: Report, scores: Scores) -> Iterator[Diagnosis]:
    for kind, verb, target, step in (
        ("always_pass", "passes", 1, "They guard against harm, but only harder ones show a gain."),
        ("always_fail", "fails", 0, "Read one with `show`: its `expected` may be wrong."),
    ):
        cases = []
        for case in scores.cases:
            rows = [scored(scores.of(arm).get(case.id, {})) for arm in report.arms]
            if all(rows) and all(abs(value - target) < TINY for row in rows for value in row):
                cases.append(case.id)
        if len(cases) >= _UNINFORMATIVE * len(scores.cases):
            evidence = (
                f"Every arm {verb} {len(cases)} of {report.cases} cases ({listing(cases, 3)})."
            )
            yield Diagnosis(kind, evidence, step)
