"""What the cache remembers of earlier searches for a description."""

from dataclasses import dataclass

from skilleval.commands.trigger.result import Proposal
from skilleval.commands.trigger.search import Found, Search
from skilleval.core.model_spec import ModelSpec
from skilleval.core.values import digest


@dataclass(frozen=True)
class Tried:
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
        held_out = sorted(case.input for case in search.queries.held_out)
        self._winners_key = "held-out:" + digest(search.subject.skill.name, held_out)

    def tried(self) -> Tried | None:
        """Return what this very search tried before, so that its rerun is known to be free."""
        return self._store.get(self._search_key, Tried)

    def winners(self) -> list[str]:
        """Return the hashes of the wordings that have been tested on these held-out queries."""
        return self._store.get(self._winners_key, list[str]) or []

    def record(self, found: Found) -> None:
        allowed = tuple(each for each in found.proposals if not each.refused)
        self._store.set(self._search_key, Tried(allowed, (found.winner,) if found.winner else ()))
        if found.winner:
            winners = dict.fromkeys([*self.winners(), digest(found.winner.description)])
            self._store.set(self._winners_key, list(winners))
