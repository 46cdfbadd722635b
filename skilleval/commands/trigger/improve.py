"""Check what `trigger --improve` is asked, say what it costs, run it and write the winner."""

from collections.abc import Sequence
from pathlib import Path

from skilleval.analysis.report import Report
from skilleval.commands.audit.descriptions import listed_skills
from skilleval.commands.trigger.drafting import drafting_command
from skilleval.commands.trigger.memory import Memory, Tried
from skilleval.commands.trigger.neighbours import find_neighbours
from skilleval.commands.trigger.proposer import PROPOSALS, propose
from skilleval.commands.trigger.queries import (
    QUERIES_OF_EACH_KIND,
    Queries,
    count_queries,
    split_queries,
)
from skilleval.commands.trigger.result import Improvement, Misrouted, Proposal, TriggerReport
from skilleval.commands.trigger.search import Found, Search, run_search
from skilleval.core.errors import Declined, InputError, Notice, Problem
from skilleval.core.inputs import Skill
from skilleval.core.invocation import current_invocation
from skilleval.core.model_spec import ModelSpec
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.experiment.author import Author
from skilleval.experiment.consent import announce, would_ask
from skilleval.experiment.controls import placebo_text
from skilleval.experiment.costs import Spend, estimate_spend, spend_on_writing
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.inputs.description import with_description, write_description
from skilleval.runs.context import RunContext
from skilleval.stats.sizes import fewest_for_significance

_FEWEST_OF_A_KIND = 2
_FEWEST_MENDED = fewest_for_significance(0.05)
# With fewer held-out queries, a description that fails on a third of them cannot be beaten.
_ENOUGH_HELD_OUT = 3 * _FEWEST_MENDED
# The proposals are not known yet, so the estimate takes them to have so many characters.
_USUAL_LENGTH = 500
_HOW_TO_GET_MORE = "`skilleval init --draft` drafts more, with near misses."


class Improving:
    """One `trigger --improve`. Making it checks everything, and spends nothing."""

    def __init__(
        self,
        context: RunContext,
        subject: Subject,
        proposer: ModelSpec,
        neighbours: str | Path | None,
        write: bool,
    ) -> None:
        skill = subject.skill
        _check_skill(skill)
        if write:
            with_description(skill, "A file that cannot take one is refused before any call.")
        self._context = context
        self._write = write
        self._author = Author(context, proposer)
        self._around = find_neighbours(skill, neighbours, context.settings)
        queries = split_queries(skill, subject.suite.cases, self._around.queries)
        self._require_both_kinds(queries, subject.suite.path)
        self._too_few = self._warning_of_too_few(queries)
        warnings = (*subject.warnings, *self._around.warnings, *filter(None, [self._too_few]))
        suite = replace(subject.suite, cases=(*queries.training, *queries.held_out))
        subject = replace(subject, suite=suite, warnings=warnings)
        self._search = Search(context, subject, self._around.skills, queries)
        self._memory = Memory(self._search, proposer)

    def run(self) -> Report:
        context = self._context
        search = self._search
        for neighbour in search.neighbours:
            context.hide((), neighbour)
        context.ready_for(search.design(search.subject.suite.cases), search.subject.scorer)
        self._author.get_ready()
        tried = self._memory.tried()
        if tried is None or self._spend_on(tried).calls:
            self._ask_to_go_on()
        experiment = Experiment(context, search.subject, context.settings.out)
        experiment.reserve("trigger")
        return experiment.conduct(lambda: self._improve(experiment))

    def _require_both_kinds(self, queries: Queries, suite: str) -> None:
        """Refuse queries on which "always" or "never" would look like the best description."""
        kinds = list(queries.kinds.values())
        lacks_near_misses = queries.held_out_units("unwanted") < _FEWEST_OF_A_KIND
        if lacks_near_misses:
            message = (
                f"The suite has {count_queries(kinds.count('unwanted'))} that the skill should "
                "leave alone, so a description that is always loaded could look best."
            )
            fix = "Add a few, with `should_trigger: false`."
        elif queries.held_out_units("wanted") < _FEWEST_OF_A_KIND:
            message = f"The suite has {count_queries(kinds.count('wanted'))} that the skill is for."
            fix = "Add a few."
        else:
            return
        fix += (
            f" It takes about {QUERIES_OF_EACH_KIND} of each kind, where a group counts once and a "
            "query that the skill quotes does not count."
        )
        fix = "\n".join([fix, *_drafting_lines(lacks_near_misses)])
        raise InputError(Problem(message, fix, suite))

    def _warning_of_too_few(self, queries: Queries) -> Notice | None:
        held_out = queries.held_out_units("wanted", "unwanted")
        if held_out >= _ENOUGH_HELD_OUT:
            return None
        if held_out <= _FEWEST_MENDED:
            outlook = "So these are almost surely too few."
        else:
            outlook = "So expect none, unless the description is often wrong now."
        text = (
            f"Only {held_out} of the suite's queries are held out, and to show a gain, a new "
            f"wording must mend at least {_FEWEST_MENDED}. {outlook} More repeats do not help, "
            f"but more queries do: aim for 40. {_HOW_TO_GET_MORE}"
        )
        return Notice("few_queries", text)

    def _ask_to_go_on(self) -> None:
        context = self._context
        queries = self._search.queries
        names = [each.name for each in self._around.skills]
        company = f"beside {listing(names)}" if names else "with no other skill beside it"
        context.observer.say(
            f"Plan: {self._author.name} proposes up to {PROPOSALS} descriptions from "
            f"{count_queries(len(queries.training))}. The best is tested on "
            f"{len(queries.held_out)} others, {company}."
        )
        for warning in self._search.subject.warnings:
            context.observer.warn(warning)
        if self._too_few:
            for line in _drafting_lines(only_near_misses=False):
                context.observer.say(line)
        announce(context, self._most_spend(), at_most=True)
        if not (self._too_few and would_ask(context)):
            return
        if not context.observer.ask("So few queries may give only an unproven wording. Go on?"):
            raise Declined("Nothing was run, and nothing was spent. --yes skips this question.")

    def _most_spend(self) -> Spend:
        filler = placebo_text("x" * _USUAL_LENGTH)
        stand_ins = tuple(Proposal(f"description:{n}", f"{n} {filler}") for n in range(PROPOSALS))
        trials = self._spend_on(Tried(stand_ins, stand_ins[:1]))
        return trials + spend_on_writing(1, self._author.prices())

    def _spend_on(self, tried: Tried) -> Spend:
        choice = self._search.design(self._search.queries.training, tried.training)
        test = self._search.design(self._search.queries.held_out, tried.held_out)
        return estimate_spend(self._context, choice) + estimate_spend(self._context, test)

    def _improve(self, experiment: Experiment) -> Report:
        search = self._search
        skill = search.subject.skill
        queries = search.queries

        def proposer(mistakes: Sequence[Misrouted]) -> list[str]:
            return propose(self._author, skill, search.neighbours, queries.training, mistakes)

        found = run_search(experiment, search, proposer)
        report = found.test.report
        if not isinstance(report, TriggerReport):
            return report  # The test is incomplete.
        self._memory.record(found)
        warnings = [*report.warnings, *self._warning_of_earlier_tries(found)]
        if found.outcome == "gain":
            warnings = [each for each in warnings if each.kind != "few_queries"]
        is_written = False
        if self._write and found.winner and found.outcome == "gain":
            try:
                write_description(skill, found.winner.description)
                is_written = True
            except (InputError, OSError) as error:
                warnings.append(Notice("not_written", f"The description was not written: {error}"))
        held_out = [case for case in queries.held_out if queries.kinds[case.id] == "neighbours"]
        improvement = Improvement(
            outcome=found.outcome,
            original=skill.description,
            proposed=found.winner.description if found.winner else None,
            proposer=self._author.name,
            proposals=found.proposals,
            held_out=found.scores,
            training_cases=tuple(case.id for case in queries.training),
            held_out_cases=tuple(case.id for case in queries.held_out),
            neighbours=tuple(each.name for each in search.neighbours),
            neighbours_tested=tuple(dict.fromkeys(str(case.expected_skill) for case in held_out)),
            neighbours_folder=self._around.folder,
            asked_to_write=self._write,
            written=is_written,
        )
        return replace(report, improve=improvement, warnings=tuple(warnings))

    def _warning_of_earlier_tries(self, found: Found) -> list[Notice]:
        tried = self._memory.winners()
        if found.winner is None or len(tried) <= 1:
            return []
        text = (
            f"{len(tried)} wordings have now been tested on these held-out queries, or on most "
            "of them, so one may look good by luck. Only new queries can rule that out."
        )
        return [Notice("held_out_reused", text)]


def _check_skill(skill: Skill) -> None:
    if skill.members:
        raise InputError("--improve rewords one skill. Name that skill, not a folder of them.")
    if skill.kind == "instructions":
        raise InputError("An agent always reads this file, so it has no description to improve.")
    if skill.sections and not listed_skills([skill]):
        message = "With `disable-model-invocation`, no description makes an agent load this skill."
        raise InputError(Problem(message, path=skill.path))


def _drafting_lines(only_near_misses: bool) -> list[str]:
    """Return a line with the command that drafts queries. A call from Python gets none."""
    typed = current_invocation()
    command = drafting_command(typed, only_near_misses) if typed else None
    return [f"To draft some: {command.line()}"] if command else []
