"""Score each case by the skills that it should load, and those that it should not."""

from collections.abc import Sequence

from skilleval.commands.trigger.rates import wanted_by
from skilleval.core.inputs import Case, MetricSpec
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.experiment.subject import Subject


def routed(subject: Subject) -> Subject:
    """The same cases, scored by which skill they load."""
    names = [skill.name for skill in subject.skill.each]

    def marked(case: Case) -> Case:
        wanted, unwanted = _expectation(case, names, subject.suite.written_for)
        return expecting(case, wanted, unwanted)

    cases = tuple(map(marked, (*subject.suite.cases, *subject.queries)))
    return replace(subject, suite=replace(subject.suite, cases=cases, metrics=()))


def expecting(case: Case, wanted: list[str], unwanted: list[str]) -> Case:
    """Return the case, scored by whether it loads one of `wanted` and none of `unwanted`."""
    options = {"wanted": wanted, "unwanted": unwanted}
    return replace(case, metrics=(MetricSpec("routed", "routing", options=options),))


def among(case: Case, neighbours: Sequence[str]) -> Case:
    """Score a routed case also where the model loaded a neighbour, and was then cut off."""
    (spec,) = case.metrics or ()
    options = {**spec.options, "neighbours": list(neighbours)}
    return replace(case, metrics=(replace(spec, options=options),))


def _expectation(
    case: Case, names: list[str], written_for: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Of the skills under test, those that the case should load, and those that it should not."""
    named = case.expected_skill
    if named is not None and named in names:
        # In a skill's own evals, `should_trigger: false` speaks of that skill. The case may
        # still be the work of another. In a pack's evals, the id starts with the owner's name.
        owners = written_for or [name for name in names if name == case.id.partition("/")[0]]
        if case.triggers or (owners and named not in owners):
            return [named], [name for name in names if name != named]
        return [], [named]
    if named and case.should_trigger is None:
        return [], names
    return (names, []) if case.triggers else ([], names)


def with_strangers_named(subject: Subject) -> Subject:
    """A misspelt `expected_skill` would turn a case into its opposite."""
    names = [skill.name for skill in subject.skill.each]
    strangers = {
        f"'{case.expected_skill}'": None
        for case in subject.suite.cases
        if case.expected_skill and case.expected_skill not in names and not wanted_by(case)
    }
    if not strangers:
        return subject
    warning = (
        f"Some cases expect a skill that is not under test: {listing(list(strangers))}. "
        f"In those, loading {listing(names, last='or')} counts as a false trigger."
    )
    return subject.with_warning("other_skills_expected", warning)
