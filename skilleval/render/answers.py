"""The three questions, each answered in a sentence, and what to do next."""

from skilleval.analysis.diagnoses import blank_pairs_text
from skilleval.analysis.report import STRATUM_DROP, Comparison, Report
from skilleval.core.text import count, listing, points
from skilleval.render.blocks import TONES, Answer, Tone
from skilleval.render.figures import chance, dollars, duration, percent, span
from skilleval.render.pieces import split

_NAMES = {"generic": "a general prompt", "placebo": "neutral text of its length"}
_ONLY = {"generic": "that of a general prompt", "placebo": "that of a longer prompt"}


def name(arm: str) -> str:
    return _NAMES.get(arm, arm)


def helps(report: Report) -> Answer:
    main, *others = report.headline
    size, base = f"{points(main.delta, sign=False)} points", name(main.baseline)
    scores = f"it scores {percent(main.arm_score)}"
    tone = TONES[main.verdict]
    if main.verdict == "better":
        text = f"Yes: {scores}, {size} above {base}" + "".join(map(_beyond, others))
        tone = "good" if all(row.verdict == "better" for row in others) else "unsure"
    elif main.verdict == "worse":
        text = f"No, it does harm: {scores}, {size} below {base}"
    elif main.verdict == "equivalent":
        text = f"No: {scores}, within {points(report.margin, sign=False)} points of {base}"
    elif main.held_back_by == "correction":
        text = (
            f"Not quite shown: {scores} against {percent(main.baseline_score)} for {base}, which "
            "is significant alone but not after correcting for the number of tests"
        )
    elif main.blank_pairs:
        text = f"Not settled: {scores} against {percent(main.baseline_score)} for {base}"
        return Answer("Does it help?", f"{text}. {blank_pairs_text(main)}", "unsure")
    elif main.held_back_by == "unscored":
        text = (
            f"Not settled: {scores} against {percent(main.baseline_score)} for {base}, but the "
            "unscored trials could overturn a verdict"
        )
    else:
        text = (
            f"Not shown: {scores} against {percent(main.baseline_score)} for {base}, and the true "
            f"change could be anything from {span(main)} points"
        )
    if main.verdict != "better":
        text += _clear(others)
    if broken := _mostly_broken(report):
        return Answer("Does it help?", f"{text}. {broken}", "unsure")
    return Answer("Does it help?", f"{text}.", tone)


def _clear(rows: list[Comparison]) -> str:
    clear = [row for row in rows if row.verdict in ("better", "worse")]
    return "".join(f"; it is {row.verdict} than {name(row.baseline)}" for row in clear)


def _mostly_broken(report: Report) -> str:
    """A score that rests on cut or missing answers measures the limits, not the prompt."""
    arms = [n for n, arm in report.arms.items() if sum(arm.flags.values()) > 0.2 * arm.trials]
    text = f"But over a fifth of the answers in {listing(arms)} were cut off or missing."
    return text if arms else ""


def _beyond(row: Comparison) -> str:
    """What a second baseline says about a gain over the first."""
    other, only = name(row.baseline), _ONLY.get(row.baseline)
    if row.verdict == "better":
        return f", and {points(row.delta, sign=False)} above {other}"
    if row.verdict == "worse":
        return f", but {other} does better still"
    if row.verdict == "equivalent":
        return f", but the gain is only {only}" if only else f", and level with {other}"
    return f", but the gain may be only {only}" if only else f", and not clearly above {other}"


def helps_on_these_cases(report: Report) -> Answer:
    """The lead of a small suite, which can seldom support a general claim."""
    main, *others = report.headline
    theirs = [f"{percent(row.baseline_score)} for {name(row.baseline)}" for row in report.headline]
    text = f"It scored {percent(main.arm_score)}, against {listing(theirs)}. "
    p = f"{chance(main.p_these_cases)}; these cases only"
    if main.these_cases == "inconclusive" and main.blank_pairs:
        text += blank_pairs_text(main)
    elif main.these_cases == "inconclusive" and main.delta == 0:
        text += f"It is level with {name(main.baseline)} (these cases only)."
    elif main.these_cases == "inconclusive":
        text += f"The difference from {name(main.baseline)} may be sampling noise ({p})."
    else:
        side = "lead over" if main.these_cases == "better" else "loss to"
        text += f"Its {side} {name(main.baseline)} is more than sampling noise ({p})."
        level = [name(row.baseline) for row in others if row.these_cases != "better"]
        if main.these_cases == "better" and level:
            text += f" It has no clear lead over {listing(level)}."
    if broken := _mostly_broken(report):
        return Answer("Does it help?", f"{text} {broken}", "unsure")
    return Answer("Does it help?", text, TONES[main.these_cases])


def helps_in_general(report: Report) -> Answer:
    main, answer = report.headline[0], helps(report)
    text = answer.text
    if main.verdict == "inconclusive" and main.cases_needed:
        unit = "case" if report.units == report.cases else "independent case"
        text = (
            f"Not settled: {count(main.cases, unit)} cannot tell; about {main.cases_needed:,} "
            f"would, if the effect is as seen{_clear(report.headline[1:])}."
        )
    return Answer("On other cases like them?", text, answer.tone)


def where(report: Report) -> Answer:
    strata, metrics = split(report, report.pairs[0])
    if not strata and not metrics:
        return Answer("Where?", "The suite has one stratum and one metric, so there is no split.")
    found = []
    for verdict in ("worse", "better"):
        kinds = [row.stratum for row in strata if row.verdict == verdict]
        measures = [row.metric for row in metrics if row.verdict == verdict]
        places = [f"on {listing(kinds)} cases"] * bool(kinds)
        places += [f"in {listing(measures)}"] * bool(measures)
        if places:
            found.append(f"{verdict} {', and '.join(places)}")
    if not found:
        return Answer("Where?", "No stratum or metric shows a clear change.")
    text = "; ".join(found)
    tone: Tone = "bad" if text.startswith("worse") else "good"
    return Answer("Where?", f"It is {text}.", tone)


def worth(report: Report) -> Answer:
    main = report.headline[0]
    ours, theirs = report.arms[main.arm], report.arms[main.baseline]
    extras = []
    if (now := ours.tokens) is not None and (before := theirs.tokens):
        extras.append(f"{now - before:+,.0f} tokens ({now / before - 1:+.0%})")
    timed = ours.latency is not None and theirs.latency is not None
    if timed and abs(extra := (ours.latency or 0) - (theirs.latency or 0)) >= 0.01:
        extras.append("+-"[extra < 0] + duration(abs(extra)))
    price = f"{listing(extras)} a trial" if extras else "an unknown number of tokens"
    if ours.cost is None or theirs.cost is None:
        price += ", at an unknown price"
    elif extra := 1000 * (ours.cost - theirs.cost):
        price += f", or {'+-'[extra < 0]}{dollars(abs(extra))} for 1,000"
    lead = {
        "better": f"The gain of {points(main.delta, sign=False)} points takes",
        "worse": "No: it lowers the score, and takes",
        "equivalent": "Not for its score: it gains nothing that matters, and takes",
        "inconclusive": "Not shown: the gain is unproven, and it takes",
    }[main.verdict]
    return Answer("Is it worth its cost?", f"{lead} {price}.")


def next_step(report: Report) -> Answer:
    main, *others = report.headline
    strata, metrics = split(report, report.pairs[0])
    harmed = [row.stratum for row in strata if row.verdict == "worse"]
    harmed += [row.metric for row in metrics if row.verdict == "worse"]
    unbeaten = [row for row in others if row.verdict != "better"]
    if _mostly_broken(report) or (main.held_back_by == "unscored" and main.blank_pairs):
        text = "Give the model room first, as the diagnosis says, and run it again."
    elif main.arm_score == main.baseline_score and main.arm_score in (0, 1):
        text = (
            "Both arms pass everything, so this suite cannot show a gain. Add harder cases."
            if main.arm_score
            else "Both arms fail everything. Read a case to see whether the metrics are fair."
        )
    elif main.held_back_by == "unscored":
        text = "Mend what left trials unscored, and run it again; finished calls are cached."
    elif main.verdict == "worse":
        text = "Do not ship it as it is. Read the cases that fell most."
    elif harmed:
        text = f"Mend the harm ({listing(harmed)}) before you ship it. Read the cases that fell."
    elif beaten := [name(row.baseline) for row in others if row.verdict == "worse"]:
        text = f"Use {beaten[0]} instead: it does better."
    elif main.verdict == "equivalent":
        text = "Drop the skill for this model, or add the cases that it was written for."
    elif main.verdict == "inconclusive":
        needed = f"about {main.cases_needed:,} in all" if main.cases_needed else "a great many"
        needed += " (a group counts as one)" * (report.units != report.cases)
        text = f"Add cases: {needed} would settle it, if the effect is as seen."
    elif fell := [row.stratum for row in strata if row.delta < -STRATUM_DROP - 1e-9]:
        more = "without --stop-early" if report.looks else "more of them"
        text = f"The {listing(fell)} cases fell, but are few. Run {more} before you ship."
    elif unbeaten:
        row = unbeaten[0]
        text = f"Try {name(row.baseline)} in its place, or add cases that need the skill's content."
        if row.cases_needed:
            text += f" About {row.cases_needed:,} cases would tell them apart or show them alike."
    elif report.versions_tried > 1 and not report.confirmation:
        text = "Run it with --confirm: after several versions, the best may owe something to luck."
    else:
        text = "Keep it, if that cost suits you."
    return Answer("Next:", text)
