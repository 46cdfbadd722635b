"""The list of skills that a model is offered."""

import re
from collections.abc import Sequence

from skilleval.core.trials import Arm, Loadable, Task


def listing_of(skills: Sequence[Loadable]) -> str:
    """A pure tool is not in it: its own description offers it."""
    lines = [
        f"- {skill.name}: {' '.join(skill.description.split())}"
        + f" (For example: {'; '.join(skill.examples)})" * bool(skill.examples)
        for skill in sorted(skills, key=lambda skill: -skill.priority)
        if skill.body
    ]
    head = "These skills are available. If one fits the request, load it with view_skill first."
    return "\n".join([head, *lines]) if lines else ""


def one_of_each_group(ranked: Sequence[Loadable]) -> list[Loadable]:
    first: dict[tuple[str, str], Loadable] = {}
    for skill in ranked:
        first.setdefault(("group", skill.group) if skill.group else ("skill", skill.id), skill)
    return list(first.values())


def retrieve(skills: Sequence[Loadable], query: str, most: int) -> list[Loadable]:
    """By BM25 on names, descriptions and example queries. Priority decides within a group."""
    from rank_bm25 import BM25Plus

    texts = [" ".join([skill.name, skill.description, *skill.examples]) for skill in skills]
    # BM25Plus, because Okapi's weights are zero or negative in a handful of documents.
    scores = BM25Plus([_words(text) or [""] for text in texts], delta=0).get_scores(_words(query))
    matches = sorted(zip(scores, skills, strict=True), key=lambda m: (-m[0], -m[1].priority))
    by_priority = sorted(matches, key=lambda m: (m[0] <= 0, -m[1].priority))
    allowed = {skill.id for skill in one_of_each_group([skill for _, skill in by_priority])}
    return [skill for _, skill in matches if skill.id in allowed][:most]


def _words(text: str) -> list[str]:
    # Scripts without spaces go by character.
    return re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.lower())


def skills_for(task: Task, arm: Arm) -> list[Loadable]:
    return retrieve(arm.skills, task.input, arm.top_k) if arm.top_k else list(arm.skills)
