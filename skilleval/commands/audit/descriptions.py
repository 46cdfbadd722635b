"""What a collection's descriptions cost in every prompt, and which of them overlap."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from skilleval.agents.offer import listing_of, words_of
from skilleval.commands.audit.result import Overlap
from skilleval.core.inputs import Skill
from skilleval.core.text import rough_tokens
from skilleval.experiment.arms import loadable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# This is a judgement: in public collections, the pairs above it are about one subject.
_LEAST_SIMILARITY = 0.35
# Each skill is paired with at most so many later ones, or a large family would fill the report.
_MOST_NEIGHBOURS = 3
# In a small collection, nothing else shows that these English words tell nothing.
_COMMON_TEXT = """
a about also an and any are as ask asks at be by can do for from help helps how if in into is it its
need needs not of on or should skill that the their this to use used user users using want wants
what when whenever which with you your
"""
_COMMON_WORDS = frozenset(_COMMON_TEXT.split())


def listed_skills(skills: Sequence[Skill]) -> list[Skill]:
    """Return the skills that an agent would list. Of several with one name, it lists one."""
    offered = [
        skill
        for skill in skills
        if skill.sections and skill.settings.get("disable-model-invocation") is not True
    ]
    return list({skill.name: skill for skill in offered}.values())


def listing_tokens(skills: Sequence[Skill]) -> int:
    return rough_tokens(listing_of([loadable(skill) for skill in skills]))


def overlaps(skills: Sequence[Skill]) -> list[Overlap]:
    """Find like descriptions by the cosine of their TF-IDF vectors. The most alike come first."""
    import numpy as np

    vectors = _vectors([skill.description for skill in skills])
    similarities = np.triu(vectors @ vectors.T, k=1)
    found = []
    for row, of_row in enumerate(similarities):
        for other in np.argsort(-of_row, kind="stable")[:_MOST_NEIGHBOURS]:
            if of_row[other] >= _LEAST_SIMILARITY:
                similarity = round(float(of_row[other]), 2)
                found.append(Overlap(skills[row].name, skills[other].name, similarity))
    return sorted(found, key=lambda overlap: -overlap.similarity)


def most_like(description: str, skills: Sequence[Skill]) -> list[Skill]:
    """Sort the skills by how like this description theirs are, the most alike first."""
    vectors = _vectors([description, *(skill.description for skill in skills)])
    similarities = vectors[1:] @ vectors[0]
    return [skills[place] for place in (-similarities).argsort(kind="stable")]


def _vectors(descriptions: Sequence[str]) -> "NDArray[np.float32]":
    import numpy as np

    counts = [Counter(_telling_words(text)) for text in descriptions]
    holders = Counter(word for words in counts for word in words)
    # A word that only one description has adds to that one's length, and to no product.
    shared = [word for word, number in holders.items() if number > 1]
    columns = {word: column for column, word in enumerate(shared)}
    vectors = np.zeros((len(counts), len(columns)), dtype=np.float32)
    for row, words in enumerate(counts):
        weights = {word: _weight(n, holders[word], len(counts)) for word, n in words.items()}
        length = math.hypot(*weights.values())
        for word in weights.keys() & columns.keys():
            vectors[row, columns[word]] = weights[word] / length
    return vectors


def _telling_words(description: str) -> list[str]:
    return [word for word in words_of(description) if word not in _COMMON_WORDS]


def _weight(times: int, holders: int, descriptions: int) -> float:
    rarity = 1 + math.log((1 + descriptions) / (1 + holders))
    return (1 + math.log(times)) * rarity
