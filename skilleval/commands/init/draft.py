"""Decide which cases to draft for a skill, have a model draft them, and write them."""

from collections import Counter
from collections.abc import Coroutine, Sequence
from typing import Any

from skilleval.commands.init.aim import Part, parts_named, uncovered_parts
from skilleval.commands.init.drafter import Batch, Drafter
from skilleval.commands.init.extend import DraftedCase
from skilleval.commands.init.order import NEAR_MISS, Order, by_stratum, lacks_near_misses
from skilleval.commands.init.target import Target
from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.inputs import Skill
from skilleval.core.observer import current_observer
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.experiment.consent import announce
from skilleval.experiment.costs import spend_on_writing
from skilleval.experiment.entry import open_context
from skilleval.runs.loop import run_async

# More cases than this for one section would outweigh the rest of a small suite.
_MOST_CASES_FOR_A_PART = 3
_NAMED = 20


def draft_suite(settings: Settings, target: Target, order: Order) -> dict[str, Any]:
    """Draft cases and write them. Return the result of `init`."""
    target.check()
    batches = _batches(target, order)
    if not batches:
        return {"files": [], "skill": target.skill.path, "cases": 0}
    context = open_context(settings)
    context.model.get_ready()
    calls = sum(batch.calls for batch in batches)
    announce(context, spend_on_writing(calls, context.model.prices()))
    drafts = drafted_or_stopped(Drafter(context, target.skill, target.existing).draft(batches))
    if not drafts:
        raise RunStopped(
            "The model only repeated existing cases, or the skill. Nothing was written."
        )
    target.write(drafts, context.model.name)
    return result_of(target, drafts, wanted=sum(batch.cases for batch in batches))


def drafted_or_stopped(drafting: Coroutine[Any, Any, list[DraftedCase]]) -> list[DraftedCase]:
    try:
        return run_async(drafting)
    except CallFailed as failure:
        raise RunStopped(f"The model could not draft: {failure}. Nothing was written.") from None


def result_of(target: Target, drafts: Sequence[DraftedCase], wanted: int) -> dict[str, Any]:
    return {
        "files": [str(target.file)],
        "cases": len(drafts),
        "skill": target.skill.path,
        "wanted": wanted,
        "strata": dict(Counter(draft.stratum for draft in drafts)),
        "tags": dict(Counter(tag for draft in drafts for tag in draft.tags)),
        "hidden_suite": str(target.hides) if target.hides else None,
    }


def _batches(target: Target, order: Order) -> list[Batch]:
    if order.near_misses:
        return [Batch(NEAR_MISS, order.cases)]
    if order.sections:
        return _aimed(target, parts_named(target.skill, order.sections), order.cases)
    if order.uncovered:
        return _aimed(target, _uncovered(target.skill), order.cases)
    quota = by_stratum(target.existing, order.cases)
    return [Batch(stratum, cases) for stratum, cases in quota.items()]


def _uncovered(skill: Skill) -> list[Part]:
    found = uncovered_parts(skill)
    say = current_observer().say
    if found.parts:
        names = listing([part.name for part in found.parts], _NAMED, last="or")
        say(f"In {found.run}, no case was seen to need {names}.")
    elif not found.gone:
        say(f"In {found.run}, no part of the skill was found to lack a case.")
    if found.gone:
        say(f"The skill no longer has {listing(found.gone, _NAMED)}, which {found.run} names.")
    if found.unmeasured:
        names = listing(found.unmeasured, _NAMED)
        say(f"That run could not tell for {names}. Name them with --sections to draft for them.")
    return found.parts


def _aimed(target: Target, parts: Sequence[Part], cases: int) -> list[Batch]:
    """Share the cases among the parts, and keep one for a near miss if the suite has none."""
    if not parts:
        return []
    near_misses = []
    if lacks_near_misses(target.existing) and cases > 1:
        near_misses = [Batch(NEAR_MISS, 1)]
        cases -= 1
    each, rest = divmod(min(cases, _MOST_CASES_FOR_A_PART * len(parts)), len(parts))
    batches = []
    for place, part in enumerate(parts):
        share = each + 1 if place < rest else each
        if share:
            batches.append(Batch("typical", share, part))
    if left_out := [part.name for part in parts[len(batches) :]]:
        current_observer().say(f"--cases leaves none for {listing(left_out, _NAMED)}.")
    return batches + near_misses
