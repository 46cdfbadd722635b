"""One review: the suite as it now stands, what is known of its drafts, and what was decided."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from skilleval.cache.store import open_store
from skilleval.commands.check.case_proofs import CaseProofs
from skilleval.commands.check.judge import Judge
from skilleval.commands.check.prove import prove_suites
from skilleval.commands.review.drafts.bare import run_bare, stored_bare_results
from skilleval.commands.review.drafts.result import BareResult, Draft
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, Suite
from skilleval.core.settings import Settings
from skilleval.experiment.subject import load_subject
from skilleval.inputs.flags import Flags
from skilleval.inputs.in_place.suite_editor import SuiteEditor
from skilleval.inputs.published_shapes import ASSERTIONS, EXPECTED, PROMPTS
from skilleval.inputs.unused import is_empty
from skilleval.runs.context import RunContext
from skilleval.scoring.scorer import Scorer

# A draft has fields of its own for these keys.
_OWN_KEYS = ("id", "drafted", "stratum", "should_trigger", "input", "expected")
_SHOWN_APART = (*_OWN_KEYS, *PROMPTS, *EXPECTED, *ASSERTIONS)


class Session:
    def __init__(
        self, named: Sequence[Path], skill: Path | None, path: Path, settings: Settings | Flags
    ) -> None:
        """`named` holds the paths that the user gave, which lead to the skill and the suite."""
        self.named = named
        self.skill = skill
        self.path = path
        self.settings = settings.settings() if isinstance(settings, Flags) else settings
        # A model that only skilleval.toml names must not cost money.
        given = settings.given if isinstance(settings, Flags) else vars(settings)
        self._runs_bare = bool(given.get("model") or given.get("agent"))
        self._proves = self._runs_bare or bool(given.get("judge_model"))
        self.accepted: list[str] = []
        self.edited: list[str] = []
        self.dropped: list[Draft] = []
        # Each says why a proof or a run stopped early.
        self.stops: list[str] = []
        self._store = open_store(self.settings.cache_dir)
        self.reload()

    @property
    def suite(self) -> Suite:
        return self.editor.suite

    def reload(self) -> None:
        """Read the suite again. What is stored about its drafts is looked up when it is needed."""
        self._scorer = Scorer(self.path.parent, self.settings.metrics)
        self.editor = SuiteEditor(self.path, self._scorer)
        self._evidence: tuple[CaseProofs, dict[str, BareResult]] | None = None

    def drafted(self) -> list[Case]:
        return [case for case in self.suite.cases if case.drafted]

    def draft_of(self, case: Case) -> Draft:
        if self._evidence is None:
            self._evidence = (
                CaseProofs(self._store, self.suite, self._scorer),
                stored_bare_results(self.skill, self.suite, self._scorer),
            )
        proofs, bare = self._evidence
        entry = {}
        with suppress(InputError):  # A case that cannot be changed here can still be listed.
            entry = self.editor.entry_of(case)
        other = {key: value for key, value in entry.items() if key not in _SHOWN_APART}
        return Draft(
            id=case.id,
            stratum=case.stratum,
            should_trigger=case.triggers,
            prompt=case.input,
            expected=case.expected,
            checks=tuple(self._checks_of(case)),
            unchecked=case.unchecked,
            other={key: value for key, value in other.items() if not is_empty(value)},
            proof=proofs.of(case),
            bare=bare.get(case.id),
        )

    def _checks_of(self, case: Case) -> Iterator[str]:
        for spec in self.suite.metrics_of(case):
            if spec.type == "assertions":
                yield from (str(item["text"]) for item in spec.options["items"])
            elif self._scorer.applies(spec, case):
                yield f"the metric '{spec.name}' ({spec.type})"

    def decide(self, accepted: Sequence[Case] = (), dropped: Sequence[Case] = ()) -> None:
        drafts = [self.draft_of(case) for case in dropped]
        accepted_ids = [case.id for case in accepted]
        self.editor.decide(accepted_ids, [case.id for case in dropped])
        self.accepted += accepted_ids
        self.dropped += drafts
        self.reload()

    def edit(self, case: Case, entry: dict[str, Any]) -> Case:
        edited = self.editor.edit(case, entry)
        self.edited = [name for name in self.edited if name != case.id] + [edited.id]
        self.reload()
        return edited

    def measure(self, cases: Sequence[Case]) -> None:
        """Run the bare model on these cases and prove the suite, if models were named for that."""
        ids = {case.id for case in cases if self.suite.metrics_of(case)}
        if not ids or not self._proves:
            return
        self._evidence = None
        # The proof comes first, since the run then knows whether its judge can be relied on.
        _, proving = prove_suites(self._context, {self.path: (self.suite, self._scorer)})
        if proving.stopped:
            self.stops.append(f"The proof is incomplete. {proving.stopped}")
        if not self._runs_bare:
            return
        subject = load_subject(self.skill, self.path, self.settings)
        runnable = [case for case in subject.suite.cases if case.id in ids]
        if runnable and (stopped := run_bare(self._context, subject, runnable)):
            self.stops.append(f"The run of the bare model is incomplete. {stopped}")

    @cached_property
    def _context(self) -> RunContext:
        """Return the models of `check --prove`, with one budget for the whole review."""
        return Judge(self.settings, finds_conflicts=False, rates=False, proves=True).context
