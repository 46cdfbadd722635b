"""Lay out drafted cases, with what is known of each."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.check.case_proofs import CaseProof
from skilleval.commands.check.proof_page import ANSWERS
from skilleval.commands.check.result import WeakCheck
from skilleval.commands.review.drafts.result import BareResult, Draft, DraftReview
from skilleval.core.errors import Notice
from skilleval.core.text import count, listing, shorten
from skilleval.core.values import as_text
from skilleval.experiment.results import from_json

BIAS = Notice(
    "selection_bias",
    "Keep a case if a user would really ask it, and its checks are right. Keeping only the cases "
    "that the skill wins, or dropping those that the bare model passes, would bias the verdict in "
    "the skill's favour. That is why the skill's own scores are not shown.",
)
_CHECK_WIDTH = 70
_OTHER_WIDTH = 400


def review_lines(result: Mapping[str, Any]) -> Iterator[str]:
    review = from_json(result, DraftReview)
    if not (review.was_asked or review.accepted or review.dropped):
        for draft in review.drafts:
            yield from draft_lines(draft)
            yield ""
    yield _summary(review)
    for warning in review.warnings:
        if not (review.was_asked and warning.kind == BIAS.kind):
            yield f"Warning: {warning}"
    for advice in review.next:
        label = "Next" if "`skilleval " in advice else "Note"
        yield f"{label}: {advice}"


def _summary(review: DraftReview) -> str:
    decisions = {"Accepted": review.accepted, "Edited": review.edited, "Dropped": review.dropped}
    sentences = [f"{verb} {listing(ids, 20)}." for verb, ids in decisions.items() if ids]
    size = f"{review.file} has {count(review.cases, 'case')}"
    if review.drafts:
        ids = listing([draft.id for draft in review.drafts], 20)
        sentences.append(f"{size}, with {count(len(review.drafts), 'draft')} to review: {ids}.")
    else:
        sentences.append(f"{size}, and no draft to review.")
    return " ".join(sentences)


def draft_lines(draft: Draft) -> Iterator[str]:
    loading = "" if draft.should_trigger else ", and the skill should not be loaded"
    yield f"Case {draft.id} ({draft.stratum}{loading})"
    yield _labelled("Prompt", draft.prompt)
    if draft.expected is not None:
        yield _labelled("Expected", as_text(draft.expected))
    for key, value in draft.other.items():
        yield _labelled(key, shorten(as_text(value), _OTHER_WIDTH))
    for check in draft.checks:
        yield _labelled("Check", check)
    for check in draft.unchecked:
        yield _labelled("Check that cannot be run", check)
    if not draft.checks:
        yield "  It has no check that can be run, so only `trigger` can use it."
        return
    if draft.proof:
        yield _labelled("Proof", "\n".join(_proof_lines(draft.proof)))
    if draft.bare:
        yield _labelled("Bare model", _bare_text(draft.bare, draft.proof))


def _labelled(label: str, text: str) -> str:
    """Indent the later lines of a text, so that none of them can pass for a label."""
    return f"  {label}: {textwrap.indent(text.strip(), '    ').lstrip()}"


def _proof_lines(proof: CaseProof) -> Iterator[str]:
    weak = [check for check in proof.weak_checks if check.kind != "only_forbids"]
    if proof.judge_verdict == "too lenient":
        yield f"The judge '{proof.judge}' is too lenient. Name another --judge-model."
    if proof.checks:
        found = "." if weak or proof.is_idle else ", and found no weak one."
        yield f"Tried {count(proof.checks, 'check')} on known answers{found}"
    if proof.is_idle:
        yield "An unrelated text passes every check. Add one that only a good answer passes."
    yield from map(_weakness, weak)
    if proof.judge_verdict == "inconclusive":
        yield f"It is not settled whether the judge '{proof.judge}' can be relied on."
    for reason in proof.not_proved:
        yield f"{reason}."


def _weakness(check: WeakCheck) -> str:
    name = f'"{shorten(check.check, _CHECK_WIDTH)}"'
    if check.check == check.metric:
        name = f"The metric '{check.metric}'"
    if check.kind == "passes_anything":
        return f"{name} passes on anything."
    if check.kind == "fails_reference":
        return f"{name} fails on the reference, which is natural if that only describes an answer."
    return f"{name} passes on {listing([ANSWERS[answer] for answer in check.answers])}."


def _bare_text(bare: BareResult, proof: CaseProof | None) -> str:
    text = f"'{bare.model}' passed in {bare.passed} of {count(bare.trials, 'trial')}"
    if bare.always_passes:
        text += ", so it already passes without the skill."
    else:
        text += f", with a mean score of {bare.score:.0%}."
    if bare.left_out:
        text += f" Another {bare.left_out} gave no whole answer, or got no score."
    if proof and proof.judge_verdict == "too lenient" and proof.judge == bare.judge:
        text += " Those grades are the lenient judge's, so do not rely on them."
    return text
