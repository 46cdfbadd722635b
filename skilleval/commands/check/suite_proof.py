"""Plan the known answers of one suite, and sum up what their scores show."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from skilleval.commands.check.case_proofs import CASE_PROOF_FORMAT, CaseProof, CaseProofs
from skilleval.commands.check.judge_verdict import judge_verdict
from skilleval.commands.check.known_answers import known_answers
from skilleval.commands.check.probes import Probe
from skilleval.commands.check.result import Proof
from skilleval.commands.check.tallies import tallies_of
from skilleval.commands.check.weak_checks import (
    asks_for_an_action,
    cases_that_test_nothing,
    is_judged,
    outcomes_by_check,
    weak_checks,
)
from skilleval.core.attachments import attachments_in
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.judge_proof import PROOF_FORMAT, JudgeProof
from skilleval.core.manifest import MOST_UNSCORED
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.experiment.judge_proofs import JudgeProofs
from skilleval.experiment.subject import with_metrics_in_hash
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async
from skilleval.runs.readers import attaches_files
from skilleval.scoring.scorer import Scorer

_NO_REFERENCE = "No good answer was tried, because there is no reference answer"
_WORK_IS_NO_TEXT = "No good answer was tried, because a reference cannot stand for an agent's work"
_ONLY_THE_END = "No good answer was tried, because a reference cannot stand for a conversation"
_ACTION = "No known answer can satisfy an assertion that asks for an action, such as a tool call"
_NO_CHECK = "There is no check that can be run"
_LENIENT = "What the judge grades cannot be proved with a judge that is too lenient"
_NO_JUDGE = (
    "--prove needs a judge for the checks of {suite}. Name the one that grades your runs with "
    "--judge-model."
)


class SuiteProof:
    """Making it plans the probes, and spends nothing. Call `conclude` once they are scored."""

    def __init__(self, context: RunContext, suite: Suite, scorer: Scorer) -> None:
        self.probes: list[Probe] = []
        self._context = context
        self._suite = with_metrics_in_hash(suite, scorer)
        self._scorer = scorer
        # This maps each reason why something was not proved to the cases that it holds for.
        self._gaps: dict[str, list[str]] = defaultdict(list)
        # These cases have a metric that no known answer can test.
        self._partly_tried: set[str] = set()
        scorer.load_code()
        is_attached = attaches_files(suite, context.capabilities.has_own_workspace)
        context.run_setup(suite)
        for written, answers in known_answers(suite):
            case = context.setups.prepared(written) or written
            files = attachments_in(case.files) if is_attached else ()
            specs = list(self._metrics_to_try(case))
            if specs and "reference" not in answers:
                is_work = suite.workspace or suite.environment
                self._gaps[_WORK_IS_NO_TEXT if is_work else _NO_REFERENCE].append(case.id)
            for spec in specs:
                for kind, answer in answers.items():
                    if kind == "reference" and self._reads_earlier_turns(spec, case):
                        self._gaps[_ONLY_THE_END].append(case.id)
                    else:
                        self.probes.append(Probe(scorer, spec, case, kind, answer, files))
        if self.asks_judge and context.judge_stack is None:
            raise InputError(_NO_JUDGE.format(suite=suite.path))

    @property
    def asks_judge(self) -> bool:
        return any(probe.asks_judge for probe in self.probes)

    def _metrics_to_try(self, case: Case) -> Iterator[MetricSpec]:
        """Yield the metrics that a known answer can test, and note the others."""
        specs = [spec for spec in self._suite.metrics_of(case) if self._scorer.applies(spec, case)]
        if not specs:
            self._gaps[_NO_CHECK].append(case.id)
        for whole in specs:
            spec = self._with_checks_of_the_answer(whole, case)
            if obstacle := self._obstacle(spec, case):
                self._gaps[f"The metric '{spec.name}' was not tried, {obstacle}"].append(case.id)
                self._partly_tried.add(case.id)
            else:
                yield spec

    def _with_checks_of_the_answer(self, spec: MetricSpec, case: Case) -> MetricSpec:
        """Take the checks that no known answer can test out of a list, so the rest is tried."""
        if spec.type != "assertions":
            return spec
        kept = []
        reasons = []
        for item in spec.options["items"]:
            alone = replace(spec, options={**spec.options, "items": [item]})
            if "check" in item and (obstacle := self._obstacle(alone, case)):
                reasons.append(
                    f"An assertion of the type `{item['check']}` was not tried, {obstacle}"
                )
            else:
                kept.append(item)
        if not kept or not reasons:
            return spec
        for reason in reasons:
            self._gaps[reason].append(case.id)
        self._partly_tried.add(case.id)
        return replace(spec, options={**spec.options, "items": kept})

    def _reads_earlier_turns(self, spec: MetricSpec, case: Case) -> bool:
        needs_judge = self._scorer.metric(spec).needs_judge
        return case.is_conversation and (needs_judge or bool(spec.turns_checked))

    def _obstacle(self, spec: MetricSpec, case: Case) -> str | None:
        metric = self._scorer.metric(spec)
        if any(turn > 1 + len(case.turns) for turn in spec.turns_checked):
            return "because it checks a turn that only a simulated user can bring about"
        if metric.needs_workspace:
            return "because it checks the files that an agent leaves"
        # A list of assertions is tried for its other items.
        if metric.needs_calls and spec.type != "assertions":
            return "because it checks tool calls"
        if not metric.needs_answer:
            return "because it scores what an agent did, and not its answer"
        if metric.needs_sandbox:
            try:
                run_async(self._context.tool_runner.prepare(None))
            except InputError:
                return "because it needs the sandbox, which does not work on this machine"
        return None

    def conclude(self, controls: Sequence[Probe]) -> Proof:
        """Sum up the scores, and store what they show of the judge."""
        is_complete = _is_whole(self.probes)
        judge = None
        if self.asks_judge:
            is_complete = is_complete and _is_whole(controls)
            judge = self._judge_proof(controls, is_complete)
        self._note_unscored()
        checks = outcomes_by_check(self.probes)
        for check, outcomes in list(checks.items()):
            case, _, _ = check
            if judge and judge.is_too_lenient and is_judged(outcomes):
                # What passes here may be the judge's fault alone, so no check is blamed for it.
                del checks[check]
                self._gaps[_LENIENT].append(case)
                self._partly_tried.add(case)
            elif asks_for_an_action(outcomes):
                self._gaps[_ACTION].append(case)
        idle = cases_that_test_nothing(checks) - self._partly_tried
        proof = Proof(
            complete=is_complete,
            checks=len(checks),
            weak_checks=tuple(weak_checks(checks)),
            idle_cases=tuple(case.id for case in self._suite.cases if case.id in idle),
            judge=judge,
            not_proved=tuple(_gap_text(reason, cases) for reason, cases in self._gaps.items()),
        )
        if is_complete:
            self._save_for_drafts(proof, Counter(case for case, _, _ in checks))
        return proof

    def _save_for_drafts(self, proof: Proof, checks: Counter[str]) -> None:
        """Store each drafted case's part of the proof, which `review --drafts` shows."""
        drafts = [case for case in self._suite.cases if case.drafted]
        if not drafts:
            return
        proofs = CaseProofs(self._context.store, self._suite, self._scorer)
        for case in drafts:
            own = CaseProof(
                format=CASE_PROOF_FORMAT,
                checks=checks[case.id],
                weak_checks=tuple(check for check in proof.weak_checks if check.case == case.id),
                is_idle=case.id in proof.idle_cases,
                not_proved=tuple(reason for reason, ids in self._gaps.items() if case.id in ids),
                judge=proof.judge.judge if proof.judge else None,
                judge_verdict=proof.judge.verdict if proof.judge else None,
            )
            proofs.save(case, own)

    def _note_unscored(self) -> None:
        """Name the cases in which a metric failed, with the first cause for each metric."""
        causes: dict[str, str] = {}
        for probe in self.probes:
            if not probe.is_scored:
                self._partly_tried.add(probe.case.id)
            if probe.score and probe.score.value is None:
                name = probe.spec.name
                cause = causes.setdefault(name, probe.score.evidence.rstrip("."))
                reason = f"The metric '{name}' could not score some answers ({cause})"
                self._gaps[reason].append(probe.case.id)

    def _judge_proof(self, controls: Sequence[Probe], is_complete: bool) -> JudgeProof:
        judge = self._context.judge().name
        tallies = tallies_of(self.probes, controls)
        verdict, summary = judge_verdict(judge, tallies, is_complete)
        versions = [probe.score.judge_version for probe in self.probes if probe.score]
        version = next(filter(None, versions), None)
        proof = JudgeProof(
            PROOF_FORMAT, judge, self._suite.name, verdict, summary, tallies, version
        )
        # An unfinished proof must not take the place of one that did finish.
        if is_complete or proof.is_too_lenient:
            JudgeProofs(self._context).save(self._suite, proof)
        return proof


def _is_whole(probes: Sequence[Probe]) -> bool:
    """Tell whether every probe had its turn, and the judge failed on no more than a run allows."""
    if any(probe.score is None for probe in probes):
        return False
    asked = [probe.score for probe in probes if probe.score and probe.asks_judge]
    failed = sum(score.judge_failure is not None for score in asked)
    return failed <= MOST_UNSCORED * len(asked)


def _gap_text(reason: str, cases: Sequence[str]) -> str:
    ids = list(dict.fromkeys(cases))
    return f"{reason}: {count(len(ids), 'case')} ({listing(ids)})."
