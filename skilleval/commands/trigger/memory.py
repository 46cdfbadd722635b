"""What the cache remembers of earlier searches for a description."""

from msgspec import Struct

from skilleval.commands.trigger.result import Proposal
from skilleval.commands.trigger.search import Found, Search
from skilleval.core.model_spec import ModelSpec
from skilleval.core.values import digest


class Tried(Struct, frozen=True):
    """The proposals that a search tried on the training queries, and on the held-out ones."""

    training: tuple[Proposal, ...]
    held_out: tuple[Proposal, ...]


class Memory:
    def __init__(self, search: Search, proposer: ModelSpec) -> None:
        self._store = search.context.store
        run = search.design(search.queries.training)
        design = (run.question, run.parameters, run.arms, run.suite.cases, run.identities)
        asked = (proposer.name, proposer.api_base, proposer.request_options)
        self._search_key = "proposals:" + digest(design, asked)
        self._held_out = {digest(case.input) for case in search.queries.held_out}
        self._tests_key = "held-out-tests:" + digest(search.subject.skill.name)

    def tried(self) -> Tried | None:
        """Return what this very search tried before, so that its rerun is known to be free."""
        return self._store.get(self._search_key, Tried)

    def winners(self) -> list[str]:
        """Return the hashes of the wordings that were tested on half of these queries, or more.

        So a few new queries, or another neighbour's, do not make the old ones count as unused.
        """
        return [
            wording
            for wording, queries in self._tests().items()
            if 2 * len(self._held_out.intersection(queries)) >= len(self._held_out)
        ]

    def record(self, found: Found) -> None:
        allowed = tuple(each for each in found.proposals if not each.refused)
        self._store.set(self._search_key, Tried(allowed, (found.winner,) if found.winner else ()))
        if found.winner:
            tests = self._tests()
            wording = digest(found.winner.description)
            tests[wording] = sorted(self._held_out.union(tests.get(wording, ())))
            self._store.set(self._tests_key, tests)

    def _tests(self) -> dict[str, list[str]]:
        """Map the hash of each tested wording to those of the held-out queries that it met."""
        return self._store.get(self._tests_key, dict[str, list[str]]) or {}
