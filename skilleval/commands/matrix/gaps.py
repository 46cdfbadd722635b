"""Keep track of the cells that a failed target or extractor left out of a matrix."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from skilleval.analysis.report import with_stop
from skilleval.commands.matrix.result import MatrixReport
from skilleval.core.errors import RunStopped, StopKind
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.experiment.stages import Experiment

# These would stop every other cell too.
_STOPS_ALL: tuple[StopKind, ...] = ("budget", "interrupted")
_MOST_NAMED = 12


class _Gap(Struct, frozen=True):
    domain: str
    # This names the model, as in "the target small".
    model: str
    stop: RunStopped


class Gaps:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._gaps: list[_Gap] = []

    def __bool__(self) -> bool:
        return bool(self._gaps)

    @contextmanager
    def noting(self, domain: str, model: str) -> Iterator[None]:
        """Note a stop in one model's work, and let the matrix go on with the others."""
        try:
            yield
        except RunStopped as stop:
            if stop.kind in _STOPS_ALL:
                raise
            self._gaps.append(_Gap(domain, model, stop))
            self._experiment.warn(stop.kind, str(stop))
            self._experiment.context.observer.say(f"{stop} Going on without it.")

    def main_stop(self) -> RunStopped:
        """Return the first fault, since a rerun can mend that, or else the first stop."""
        stops = [gap.stop for gap in self._gaps]
        return next((stop for stop in stops if stop.kind == "fault"), stops[0])

    def added_to(self, report: MatrixReport) -> MatrixReport:
        """Mark a report as incomplete, and name the models whose cells it lacks."""
        domains = dict(report.domains)
        for name, domain in report.domains.items():
            models = tuple(dict.fromkeys(gap.model for gap in self._gaps if gap.domain == name))
            if models:
                # The missing cells could change which column leads.
                unranked = replace(domain, best=None, best_helps=False, level_with=())
                domains[name] = replace(unranked, unfinished=models)
        places: dict[str, list[str]] = {}
        for model, name in dict.fromkeys((gap.model, gap.domain) for gap in self._gaps):
            places.setdefault(model, []).append(name)
        missing = [f"{model} ({', '.join(names)})" for model, names in places.items()]
        reason = f"Cells are missing for {listing(missing, _MOST_NAMED)}."
        stopped = with_stop(report, reason, self.main_stop().kind)
        return replace(stopped, domains=domains, comparisons=())
