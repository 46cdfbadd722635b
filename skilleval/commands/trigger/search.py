"""Find the mistakes, choose among the proposals, and test the winner on the held-out queries."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from skilleval.commands.trigger.proposer import broken_rule
from skilleval.commands.trigger.queries import Queries
from skilleval.commands.trigger.rates import analyse_triggering, trigger_rates
from skilleval.commands.trigger.result import KindScore, Misrouted, Outcome, Proposal
from skilleval.commands.trigger.routing import among
from skilleval.commands.trigger.tradeoffs import analyse_held_out, kind_scores, mean_gain
from skilleval.core.errors import RunStopped
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Arm
from skilleval.experiment.arms import delivering, loadable
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext

# It is given the original's mistakes on the training queries, and returns descriptions.
Proposer = Callable[[Sequence[Misrouted]], list[str]]


class Search(Struct, frozen=True):
    """Designs the runs. In every arm, the skill is offered among the same neighbours."""

    context: RunContext
    subject: Subject
    neighbours: Sequence[Skill]
    queries: Queries

    def design(self, cases: Sequence[Case], proposals: Sequence[Proposal] = ()) -> Manifest:
        """Design a run of the original and these proposals."""
        arms = [self._arm(SKILL_ARM, self.subject.skill.description)]
        arms += [self._arm(each.arm, each.description) for each in proposals]
        pairs = [(each.arm, SKILL_ARM) for each in proposals]
        names = [each.name for each in self.neighbours]
        cases = [among(case, names) for case in cases]
        return design_stage(self.context, self.subject, "trigger", arms, pairs, cases=cases)

    def _arm(self, name: str, description: str) -> Arm:
        skills = [replace(self.subject.skill, description=description)]
        # A neighbour's files and tool have no part in the choice, and may need a sandbox.
        skills += [replace(each, files={}, assets={}, executor=None) for each in self.neighbours]
        # In a plugin, an agent would call a skill by its folder's name.
        offered = [loadable(replace(each, plugin=None)) for each in skills]
        offered.sort(key=lambda each: each.name)
        settings = replace(self.context.settings, delivery="offer")
        return delivering(name, offered, self.subject.suite, settings)


class Found(Struct, frozen=True):
    outcome: Outcome
    proposals: tuple[Proposal, ...]
    winner: Proposal | None
    test: Stage
    scores: tuple[KindScore, ...]


def run_search(experiment: Experiment, search: Search, proposer: Proposer) -> Found:
    """Carry out the stages. Nothing touches the held-out queries until the winner is settled."""
    queries = search.queries
    manifest = search.design(queries.training)
    original = experiment.stage("original", manifest, analyser=analyse_triggering)
    mistakes = trigger_rates(manifest.suite, original.trials, SKILL_ARM).wrong
    if not mistakes and original.report.stopped:
        # The mistakes may lie in the trials that got no score.
        stopped = f"In the stage original: {original.report.stopped}"
        raise RunStopped(stopped, original.report.stop_kind, "original")
    proposals = _tried(experiment, search, proposer(mistakes)) if mistakes else ()
    winner = _best(proposals)

    manifest = search.design(queries.held_out, [winner] if winner else [])
    test = experiment.run(manifest, analyser=partial(analyse_held_out, queries.kinds))
    scores = kind_scores(manifest, test.trials, queries.kinds, winner.arm if winner else SKILL_ARM)
    outcome: Outcome
    if winner:
        outcome = _outcome_of(test, scores)
    elif mistakes:
        outcome = "no better proposal"
    else:
        outcome = "no mistakes"
    return Found(outcome, proposals, winner, test, scores)


def _tried(experiment: Experiment, search: Search, texts: Sequence[str]) -> tuple[Proposal, ...]:
    """Try each description that keeps the rules on the training queries."""
    queries = search.queries
    skill = search.subject.skill
    proposals = [
        Proposal(f"description:{n}", text, broken_rule(text, skill, queries.training))
        for n, text in enumerate(texts, 1)
    ]
    allowed = [each for each in proposals if not each.refused]
    if not allowed:
        return tuple(proposals)
    manifest = search.design(queries.training, allowed)
    # A verdict on the queries that the proposer saw would mean nothing, so none is given.
    manifest = replace(manifest, question=replace(manifest.question, pairs=()))
    trials = experiment.stage("proposals", manifest, analyser=analyse_triggering).trials
    scores = {each.arm: kind_scores(manifest, trials, queries.kinds, each.arm) for each in allowed}
    return tuple(replace(each, training=scores.get(each.arm, ())) for each in proposals)


def _best(proposals: Sequence[Proposal]) -> Proposal | None:
    """Choose the largest gain with no loss on any kind of query. The shorter wins a tie."""
    tried = [each for each in proposals if each.training]
    harmless = [each for each in tried if not any(score.is_loss for score in each.training)]
    gaining = [each for each in harmless if mean_gain(each.training) > 0]
    return max(
        gaining, key=lambda each: (mean_gain(each.training), -len(each.description)), default=None
    )


def _outcome_of(test: Stage, scores: Sequence[KindScore]) -> Outcome:
    if not test.report.headline:
        return "no gain shown"
    (row,) = test.report.headline
    if row.firmest == "worse":
        return "worse"
    if any(each.is_loss for each in scores):
        return "loss on one kind"
    if row.verdict == "better":
        return "gain"
    if row.these_cases == "better":
        return "ahead on these queries"
    return "no gain shown"
