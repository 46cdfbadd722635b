"""Split the queries into those that a new description is made from, and those that test it."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from skilleval.agents.offer import words_of
from skilleval.commands.trigger.rates import wanted_by
from skilleval.commands.trigger.result import QueryKind
from skilleval.commands.trigger.routing import expecting
from skilleval.core.inputs import Case, Skill
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.sampling import regrouped, split

# The larger part is held out, since few queries can suggest a wording, and few cannot prove it.
_SHARES = (0.4, 0.6)
# So many queries of a kind are always enough for two of them to be held out.
QUERIES_OF_EACH_KIND = 4
# The split ignores --seed, or another seed would show the proposer what an earlier run held out.
_SEED = 0
# A query of fewer words may stand in a text by chance.
_FEWEST_QUOTED_WORDS = 5


class Queries(Struct, frozen=True):
    # The proposer sees these, and the choice among its proposals is made on them.
    training: tuple[Case, ...]
    held_out: tuple[Case, ...]
    # This maps each case's id to its kind.
    kinds: Mapping[str, QueryKind]

    def held_out_units(self, *kinds: QueryKind) -> int:
        """Count the held-out queries of these kinds, with each group counted once."""
        return len({case.unit for case in self.held_out if self.kinds[case.id] in kinds})


def split_queries(
    skill: Skill, own: Sequence[Case], of_neighbours: Mapping[str, Sequence[Case]]
) -> Queries:
    """Split the skill's own cases, which are routed already, and its neighbours' apart from them.

    So a change to a neighbour moves none of the skill's own queries.
    """
    own = _with_copies_grouped(own)
    kinds: dict[str, QueryKind] = {}
    for case in own:
        kinds[case.id] = "wanted" if wanted_by(case) else "unwanted"
    borrowed = _borrowed(skill, own, of_neighbours)
    for case in borrowed:
        kinds[case.id] = "neighbours"

    # The proposer reads the skill, and so it has seen any query that the skill quotes.
    texts = [skill.description, *(section.text for section in skill.sections), *skill.examples]
    text = " ".join(texts)
    by_kind = [
        replace(case, stratum=f"{kinds[case.id]} {case.stratum}") for case in _unquoted(own, text)
    ]
    by_neighbour = [
        replace(case, stratum=str(case.expected_skill)) for case in _unquoted(borrowed, text)
    ]
    held_out = set()
    for cases in (by_kind, by_neighbour):
        _, second_part = split(cases, _SHARES, _SEED)
        held_out |= {case.id for case in second_part}
    every = [*own, *borrowed]
    return Queries(
        training=tuple(case for case in every if case.id not in held_out),
        held_out=tuple(case for case in every if case.id in held_out),
        kinds=kinds,
    )


def count_queries(number: int) -> str:
    return count(number, "query", "queries")


def quotes(text: str, query: str) -> bool:
    """Tell whether a text has all of a query's words in a row, and they are too many for chance."""
    is_long = len(words_of(query)) >= _FEWEST_QUOTED_WORDS
    return is_long and f" {_plain(query)} " in f" {_plain(text)} "


def _unquoted(cases: Sequence[Case], text: str) -> list[Case]:
    """Leave out each query that the text quotes, with the rest of its group."""
    quoted = {case.unit for case in cases if quotes(text, case.input)}
    return [case for case in cases if case.unit not in quoted]


def _plain(text: str) -> str:
    return " ".join(words_of(text))


def _with_copies_grouped(cases: Sequence[Case]) -> list[Case]:
    """Group the queries that have the same words. The proposer sees no other part of a case."""
    bare = [Case(case.id, _plain(case.input) or case.input, group=case.group) for case in cases]
    groups = [case.group for case in regrouped(bare)]
    return [replace(case, group=group) for case, group in zip(cases, groups, strict=True)]


def _borrowed(
    skill: Skill, own: Sequence[Case], of_neighbours: Mapping[str, Sequence[Case]]
) -> list[Case]:
    """Make cases of the neighbours' requests, in which loading the skill is wrong.

    Where the skill's own suite has the same request, that suite decides.
    """
    requests = {_plain(case.input) for case in own}
    ids = {case.id for case in own}
    borrowed = []
    for name, cases in of_neighbours.items():
        for case in cases:
            case_id = f"{name}/{case.id}"
            if _plain(case.input) in requests or case_id in ids:
                continue
            requests.add(_plain(case.input))
            group = f"{name}/{case.group}" if case.group else None
            query = Case(case_id, case.input, group=group, history=case.history)
            borrowed.append(expecting(replace(query, expected_skill=name), [], [skill.name]))
    return borrowed
