"""Answer the three questions of a report, each in a sentence or two."""

from collections.abc import Sequence

from skilleval.analysis.diagnoses import blank_pairs_text
from skilleval.analysis.doubts import doubt_of
from skilleval.analysis.report import ArmSummary, Comparison, Report, Verdict
from skilleval.core.text import count, listing, points
from skilleval.core.trials import BARE_ARM, GENERIC_ARM, PLACEBO_ARM
from skilleval.render.blocks import TONES, Answer
from skilleval.render.figures import PRICED_TRIALS, dollars, duration, likely_range, percent
from skilleval.render.pieces import split
from skilleval.stats.signflip import TINY

_HELPS = "Does it help?"
_WHERE = "Where?"
_ON_THESE_CASES = {
    "better": "On these cases, yes",
    "worse": "On these cases, no, it does harm",
    "equivalent": "On these cases, no",
    "inconclusive": "Not shown",
}
# These baselines show what any prompt would gain, whatever it says.
_CONTROL_NAMES = {GENERIC_ARM: "a general prompt", PLACEBO_ARM: "neutral text of its length"}
# With a larger share of cut-off or missing answers, a score measures the limits, not the prompt.
_MOST_FLAGGED = 0.2
# A smaller difference in seconds is not worth a mention.
_LEAST_DELAY = 0.01


def arm_in_words(arm: str) -> str:
    if arm == BARE_ARM:
        return "the bare model"
    return _CONTROL_NAMES.get(arm, arm)


def arms_with_broken_answers(report: Report) -> list[str]:
    """Return the arms in which over a fifth of the answers were refusals, cut off or missing."""
    return [
        name
        for name, arm in report.arms.items()
        if sum(arm.flags.values()) > _MOST_FLAGGED * arm.trials
    ]


def has_only_refusals(report: Report) -> bool:
    """Tell whether the model refused some answers, and none is broken in another way."""
    return {flag for arm in report.arms.values() for flag in arm.flags} == {"refusal"}


def how_broken(report: Report) -> str:
    """Say what became of the answers that are not whole, as in "many answers were refusals"."""
    if has_only_refusals(report):
        return "refusals"
    return "cut off or missing"


def helps(report: Report) -> Answer:
    """Say whether the skill helps in general, on cases like those of the suite."""
    main, *others = report.headline
    tone = TONES[main.verdict]
    if main.verdict == "better":
        text = _gain(main, others)
        if any(row.verdict != "better" for row in others):
            tone = "unsure"
    elif main.verdict == "inconclusive" and main.blank_pairs and main.held_back_by != "correction":
        text = f"Not settled: {_both_scores(main)}. {blank_pairs_text(main)}"
        return Answer(_HELPS, text, "unsure")
    else:
        text = _no_gain(main, report.margin) + _clear_verdicts(others)
    return _with_caveat(report, Answer(_HELPS, text, tone))


def _gain(main: Comparison, others: Sequence[Comparison]) -> str:
    text = (
        f"Yes: it scores {percent(main.arm_score)}, {points(main.delta, sign=False)} points "
        f"above {arm_in_words(main.baseline)}"
    )
    for row in others:
        text += _against_later_baseline(row)
    return f"{text}. {_true_change(main)}"


def _true_change(row: Comparison) -> str:
    return f"Against {arm_in_words(row.baseline)}, the true change is probably {likely_range(row)}."


def _against_later_baseline(row: Comparison) -> str:
    """Return a clause on what a later baseline says about a gain over the first."""
    baseline = arm_in_words(row.baseline)
    is_control = row.baseline in _CONTROL_NAMES
    if row.verdict == "better":
        return f", and {points(row.delta, sign=False)} above {baseline}"
    if row.verdict == "worse":
        return f", but {baseline} does better still"
    if row.verdict == "equivalent" and is_control:
        return f", but {baseline} does just as well"
    if row.verdict == "equivalent":
        return f", and level with {baseline}"
    if row.these_cases == "equivalent" and is_control:
        return f", but on this suite {baseline} does just as well"
    if is_control:
        return f", but {baseline} may do just as well"
    return f", and not clearly above {baseline}"


def _no_gain(main: Comparison, margin: float) -> str:
    """Word any verdict but `better`."""
    score = percent(main.arm_score)
    baseline = arm_in_words(main.baseline)
    if main.verdict == "worse":
        drop = points(main.delta, sign=False)
        return (
            f"No, it does harm: it scores {score}, {drop} points below {baseline}. The true "
            f"change is probably {likely_range(main)}."
        )
    if main.verdict == "equivalent":
        return f"No: it scores {score}, within {points(margin, sign=False)} points of {baseline}."
    if main.held_back_by == "correction":
        return (
            f"Not quite shown: {_both_scores(main)}. On its own that difference would count, but "
            "as one of several comparisons it could still be luck."
        )
    if main.held_back_by == "few_cases":
        return f"Not shown: {_both_scores(main)}. {_too_few(main)}"
    if main.held_back_by == "unscored":
        return (
            f"Not settled: {_both_scores(main)}, but some trials are unscored, and they could "
            "change the verdict."
        )
    return (
        f"Not shown: {_both_scores(main)}, which may be luck. The true change could be "
        f"{likely_range(main)}."
    )


def _too_few(row: Comparison) -> str:
    return f"So few cases ({row.cases:,}) could all miss a rare one that goes the other way."


def _both_scores(row: Comparison) -> str:
    return (
        f"it scores {percent(row.arm_score)} against {percent(row.baseline_score)} "
        f"for {arm_in_words(row.baseline)}"
    )


def _clear_verdicts(rows: Sequence[Comparison]) -> str:
    """Return a sentence, with a space before it, for each row that is better or worse."""
    return "".join(
        f" It is {row.verdict} than {arm_in_words(row.baseline)}."
        for row in rows
        if row.verdict in ("better", "worse")
    )


def _with_caveat(report: Report, answer: Answer) -> Answer:
    """Weaken an answer that is in doubt, or that rests on many cut-off or missing answers."""
    if doubt := doubt_of(report):
        answer = Answer(answer.question, f"{answer.text} {doubt.cause}", "unsure")
    arms = arms_with_broken_answers(report)
    if not arms:
        return answer
    caveat = f"But over a fifth of the answers in {listing(arms)} were {how_broken(report)}."
    return Answer(answer.question, f"{answer.text} {caveat}", "unsure")


def helps_on_these_cases(report: Report) -> Answer:
    """Say what was observed. A report leads with this where the suite supports no more."""
    main, *others = report.headline
    baselines = [
        f"{percent(row.baseline_score)} for {arm_in_words(row.baseline)}" for row in report.headline
    ]
    scores = f"it scored {percent(main.arm_score)}, against {listing(baselines)}."
    text = (
        f"{_ON_THESE_CASES[main.these_cases]}: {scores} {_luck_or_not(main, others, report.margin)}"
    )
    tone = TONES[main.these_cases]
    if main.these_cases == "better" and any(row.these_cases != "better" for row in others):
        tone = "unsure"
    return _with_caveat(report, Answer(_HELPS, text, tone))


def _luck_or_not(main: Comparison, others: Sequence[Comparison], margin: float) -> str:
    baseline = arm_in_words(main.baseline)
    if main.these_cases == "better":
        text = f"Its lead over {baseline} is unlikely to be luck (these cases only)."
        unbeaten = [arm_in_words(row.baseline) for row in others if row.these_cases != "better"]
        if unbeaten:
            text += f" It has no clear lead over {listing(unbeaten)}."
        return text
    if main.these_cases == "worse":
        return f"Its loss to {baseline} is unlikely to be luck (these cases only)."
    if main.these_cases == "equivalent":
        return f"It is within {points(margin, sign=False)} points of {baseline} (these cases only)."
    if main.blank_pairs:
        return blank_pairs_text(main)
    if main.held_back_by == "unscored":
        return "Some trials are unscored, and they could change the answer."
    if main.delta == 0:
        return f"It is level with {baseline} (these cases only)."
    return f"The difference from {baseline} may be luck (these cases only)."


def helps_in_general(report: Report) -> Answer:
    """Say whether what the suite showed would hold on other cases."""
    main, *others = report.headline
    answer = helps(report)
    text = answer.text
    if main.verdict == "inconclusive" and main.cases_needed:
        unit = "case" if report.units == report.cases else "independent case"
        why = ""
        if main.held_back_by == "few_cases":
            why = ", since they could all miss a rare case that goes the other way"
        enough = "would be enough, if the difference stays this size"
        if abs(main.delta) < TINY:
            enough = "would show that it makes no real difference, if the scores stay level"
        text = (
            f"Not settled: {count(main.cases, unit)} cannot tell{why}. About {main.cases_needed:,} "
            f"{enough}.{_clear_verdicts(others)}"
        )
    return Answer("On other cases like them?", text, answer.tone)


def where(report: Report) -> Answer:
    """Name the strata and metrics in which the first pair differs."""
    strata, metrics = split(report, report.pairs[0])
    if not strata and not metrics:
        return Answer(
            _WHERE,
            "The suite has one kind of case and one metric, so there is nothing to break down.",
        )
    worse = places(report, "worse")
    better = places(report, "better")
    if worse and better:
        return Answer(_WHERE, f"It is worse {worse}; better {better}.", "bad")
    if worse:
        return Answer(_WHERE, f"It is worse {worse}.", "bad")
    if better:
        return Answer(_WHERE, f"It is better {better}.", "good")
    return Answer(_WHERE, "No kind of case and no metric shows a clear change.")


def places(report: Report, verdict: Verdict) -> str:
    """Return where the first pair has this verdict, as in "on edge cases, and in format"."""
    strata, metrics = split(report, report.pairs[0])
    strata = [row for row in strata if row.firmest == verdict]
    metrics = [row for row in metrics if row.firmest == verdict]
    stratum_names = [row.stratum for row in strata]
    metric_names = [row.metric for row in metrics]
    phrases = []
    if stratum_names:
        phrases.append(f"on {listing(stratum_names)} cases")
    if metric_names:
        phrases.append(f"in {listing(metric_names)}")
    text = ", and ".join(phrases)
    if any(row.is_clear_only_here for row in (*strata, *metrics)):
        text += " (on this suite)"
    return text


def worth(report: Report) -> Answer:
    """Set the gain beside the tokens, time and money that it costs."""
    main = report.headline[0]
    arm = report.arms[main.arm]
    baseline = report.arms[main.baseline]
    scope = " on this suite" if main.is_clear_only_here else ""
    leads = {
        "better": f"It gains {points(main.delta, sign=False)} points{scope}.",
        "worse": f"No: it lowers the score{scope}.",
        "equivalent": f"Not for its score: any gain{scope} is too small to matter.",
        "inconclusive": "Not shown: the gain is unproven.",
    }
    sentences = [leads[main.firmest], _extra_usage(arm, baseline)]
    if price := _extra_price(arm, baseline):
        sentences.append(price)
    return Answer("Is it worth its cost?", " ".join(sentences))


def _extra_usage(arm: ArmSummary, baseline: ArmSummary) -> str:
    clauses = []
    if arm.tokens is not None and baseline.tokens:
        extra = arm.tokens - baseline.tokens
        direction = "fewer" if extra < 0 else "more"
        change = arm.tokens / baseline.tokens - 1
        amount = count(round(abs(extra)), f"{direction} token")
        clauses.append(f"uses {amount} ({change:+.0%})")
    if arm.latency is not None and baseline.latency is not None:
        delay = arm.latency - baseline.latency
        if abs(delay) >= _LEAST_DELAY:
            direction = "less" if delay < 0 else "longer"
            clauses.append(f"takes {duration(abs(delay))} {direction}")
    if not clauses:
        return "It uses an unknown number of tokens."
    return f"Each trial {listing(clauses)}."


def _extra_price(arm: ArmSummary, baseline: ArmSummary) -> str | None:
    if arm.cost is None or baseline.cost is None:
        return "The price is unknown."
    extra = PRICED_TRIALS * (arm.cost - baseline.cost)
    if extra == 0:
        return None
    direction = "less" if extra < 0 else "more"
    return f"It costs {dollars(abs(extra))} {direction} for {PRICED_TRIALS:,} trials."
