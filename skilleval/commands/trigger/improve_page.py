"""Lay out what `trigger --improve` found. Only a gain in general may read like a win."""

from collections.abc import Iterator

from skilleval.analysis.report import Comparison
from skilleval.commands.trigger.queries import count_queries
from skilleval.commands.trigger.result import (
    Improvement,
    KindScore,
    Proposal,
    QueryKind,
    TriggerReport,
)
from skilleval.commands.trigger.steps import more_queries
from skilleval.commands.trigger.tradeoffs import mean_gain
from skilleval.core.text import listing, points, shorten
from skilleval.render.blocks import Answer, Block, Bullets, Diff, DiffLine, Grid
from skilleval.render.figures import likely_range, percent
from skilleval.render.steps import Steps

_QUESTION = "Is there a better description?"
_KINDS: dict[QueryKind, str] = {
    "wanted": "that call for it",
    "unwanted": "that should leave it alone",
    "neighbours": "from its neighbours",
}
_LOSSES: dict[QueryKind, str] = {
    "wanted": "it misses more of the queries that call for the skill",
    "unwanted": "it is loaded on more of the queries that should leave it alone",
    "neighbours": "it takes more of its neighbours' queries",
}
_DIFF_HEADINGS = {
    "gain": "The new wording:",
    "worse": "The proposal that failed:",
    "loss on one kind": "The proposal that failed:",
}
_LONGEST_PROPOSAL = 1100


def improvement_blocks(report: TriggerReport, found: Improvement, full: bool) -> Iterator[Block]:
    row = next(iter(report.headline), None)
    yield _verdict(found, row) if row else _no_winner(found)
    if found.asked_to_write and not found.written:
        reason = "See the warning." if found.outcome == "gain" else "--write needs a proven gain."
        yield Answer("Nothing was written.", reason, "unsure")
    yield _next_step(found, Steps(report))
    if found.proposed:
        yield Answer(_DIFF_HEADINGS.get(found.outcome, "The best proposal, which is unproven:"), "")
        old = " ".join(found.original.split())
        yield Diff([DiffLine("-", old), DiffLine("+", found.proposed)])
    yield Answer("How often is the skill loaded?", "On the held-out queries:")
    yield _loading_table(found)
    yield Answer("Among which skills?", _neighbours(found))
    if found.proposals and (full or not found.proposed):
        yield Answer(
            f"What did {found.proposer} propose?",
            "It had seen the queries on which these were tried, so their gains prove nothing:",
        )
        yield Bullets([_proposal(each) for each in found.proposals])


def _verdict(found: Improvement, row: Comparison) -> Answer:
    queries = count_queries(len(found.held_out_cases))
    scores = (
        f"On {queries} that played no part in writing or choosing it, the model chose rightly "
        f"{percent(row.arm_score)} of the time, against {percent(row.baseline_score)} with the "
        "original."
    )
    others = f"On other queries like them, the change is probably {likely_range(row)}."
    if found.outcome == "gain":
        return Answer(_QUESTION, f"Yes, in general. {scores} {others}", "good")
    if found.outcome == "worse":
        scope = "on these queries" if row.is_clear_only_here else "in general"
        return Answer(_QUESTION, f"No. The best proposal is worse {scope}. {scores}", "bad")
    if found.outcome == "loss on one kind":
        losses = listing([_loss(each) for each in found.held_out if each.is_loss])
        return Answer(_QUESTION, f"Not shown. The best proposal is no gain, since {losses}.", "bad")
    if found.outcome == "ahead on these queries":
        text = (
            f"Not shown in general. {scores} On these queries that is more than luck, but repeats "
            f"of the same queries are no evidence about others. {others}"
        )
        return Answer(_QUESTION, text, "unsure")
    return Answer(_QUESTION, f"Not shown. {scores} {others}", "unsure")


def _loss(score: KindScore) -> str:
    if score.original is None or score.proposed is None:
        return f"no trial was scored on the queries {_KINDS[score.kind]}"
    if score.unscored:
        queries = f"{score.unscored} of the queries {_KINDS[score.kind]}"
        return f"it got no score on {queries}, which could hide a loss"
    return _LOSSES[score.kind]


def _no_winner(found: Improvement) -> Answer:
    queries = count_queries(len(found.training_cases))
    if found.outcome == "no mistakes":
        text = f"The original made no mistake on the {queries} that a proposer may learn from."
        return Answer(_QUESTION, f"None was proposed. {text}")
    if all(each.refused for each in found.proposals):
        return Answer(_QUESTION, "None was found. Every proposal broke a rule.", "unsure")
    text = f"No proposal beat the original, even on the {queries} that the proposer saw."
    return Answer(_QUESTION, f"None was found. {text}", "unsure")


def _next_step(found: Improvement, steps: Steps) -> Answer:
    if found.written:
        text = "The new description is in the skill's file. Check that it is true, and commit it."
        return steps.advise(text)
    if found.outcome == "gain":
        text = "Check that the new wording is true of the skill, and adopt it with --write."
        return steps.advise(text, steps.again("To write it, from cached calls", "--write"))
    if found.outcome in ("worse", "loss on one kind"):
        return steps.advise("Keep the original.")
    if found.outcome == "no better proposal":
        text = "Keep the original, or try a more capable --proposer-model."
        return steps.advise(text, steps.whole_report())
    text = "Keep the original for now, and try again with more queries."
    return steps.advise(text, *more_queries(steps))


def _loading_table(found: Improvement) -> Grid:
    header = ["queries", "original"]
    if found.proposed:
        header.append("proposed")
    rows = []
    for each in found.held_out:
        row = [f"{each.queries} {_KINDS[each.kind]}", _loaded(each.kind, each.original)]
        if found.proposed:
            row.append(_loaded(each.kind, each.proposed))
        rows.append(row)
    return Grid(header, rows)


def _loaded(kind: QueryKind, share_right: float | None) -> str:
    if share_right is None:
        return "-"
    return percent(share_right if kind == "wanted" else 1 - share_right)


def _neighbours(found: Improvement) -> str:
    if not found.neighbours:
        return (
            "It was offered alone, since no other skill was found near it. To test it among the "
            "skills of a folder, give --neighbours."
        )
    offered = f"It was offered beside {listing(found.neighbours, len(found.neighbours))}."
    if not found.neighbours_tested:
        return f"{offered} They have no queries to use, so whether it takes theirs is unknown."
    return f"{offered} Some queries came from the evals of {listing(found.neighbours_tested)}."


def _proposal(proposal: Proposal) -> str:
    if proposal.refused:
        result = f"not tried, since {proposal.refused}"
    elif losses := [_loss(each) for each in proposal.training if each.is_loss]:
        result = f"ruled out, since {listing(losses)}"
    else:
        result = f"{points(mean_gain(proposal.training))} points"
    return f"{proposal.arm} ({result}): {shorten(proposal.description, _LONGEST_PROPOSAL)}"
