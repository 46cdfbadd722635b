"""What the cache remembers of earlier runs, to tell when luck is being reused."""

from skilleval.cache.store import Store
from skilleval.core.inputs import Skill, Suite
from skilleval.core.values import digest
from skilleval.stats.power import Variance


class History:
    def __init__(self, store: Store, skill: Skill, suite: Suite, model: str) -> None:
        self._store = store
        self._skill = skill
        self._suite = suite
        self._first = "suite:" + digest(suite.name, suite.version)
        self._tried = "tried:" + digest(suite.name, suite.version, model)
        self._noise = "noise:" + digest(suite.name, model)
        self._confirmed = "confirmed:" + digest(suite.name, model, skill.hash)

    def suite_warning(self) -> str | None:
        if not self._suite.version or self._store.get(self._first, str) in (None, self._suite.hash):
            return None
        return (
            f"The content of suite '{self._suite.name}' changed under the same version "
            f"({self._suite.version}), so earlier results are not comparable. Raise its `version`."
        )

    def versions_tried(self) -> list[str]:
        """Return the hashes of the skills that met this suite's cached baselines, with this one."""
        earlier = self._store.get(self._tried, list[str]) or []
        return list(dict.fromkeys([*earlier, self._skill.hash]))

    def confirmations(self) -> int:
        """Count the finished runs with --confirm. An interrupted one resumes on its seeds."""
        return self._store.get(self._confirmed, int) or 0

    def noise(self) -> Variance | None:
        """Return the variance that the last comparison of this suite and model found."""
        return self._store.get(self._noise, Variance)

    def record_noise(self, noise: Variance) -> None:
        self._store.set(self._noise, noise)

    def record(self, confirmation: int) -> None:
        """Remember a run that has given a verdict."""
        if self._store.get(self._first, str) is None:
            self._store.set(self._first, self._suite.hash)
        self._store.set(self._tried, self.versions_tried())
        self._store.set(self._confirmed, max(confirmation, self.confirmations()))
