"""No query that tests a new description is like one that it was made from."""

from hypothesis import given, settings
from hypothesis import strategies as st

from skilleval.commands.trigger.queries import split_queries
from skilleval.commands.trigger.routing import expecting
from skilleval.core.inputs import Case, Section, Skill
from skilleval.core.records import replace

SKILL = Skill("s", "Helps.", (), "markdown", "SKILL.md", "", "")


def query(number, is_wanted=True, text=None, **keys):
    case = Case(str(number), text or f"Please answer my question {number}", **keys)
    return expecting(case, ["s"], []) if is_wanted else expecting(case, [], ["s"])


def held_out(cases, skill=SKILL, of_neighbours=None):
    return {case.id for case in split_queries(skill, cases, of_neighbours or {}).held_out}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([None, "a", "b", "c"])), max_size=30))
def test_a_group_stays_on_one_side(rows):
    cases = [query(n, is_wanted, group=group) for n, (is_wanted, group) in enumerate(rows)]
    held = held_out(cases)
    for group in "abc":
        assert len({case.id in held for case in cases if case.group == group}) <= 1


@settings(max_examples=25)
@given(st.integers(4, 20), st.integers(4, 20))
def test_four_queries_of_each_kind_are_enough_to_hold_out_two(wanted, unwanted):
    cases = [query(n, n < wanted) for n in range(wanted + unwanted)]
    queries = split_queries(SKILL, cases, {})
    assert 2 <= queries.held_out_units("wanted") < wanted
    assert 2 <= queries.held_out_units("unwanted") < unwanted


def test_each_stratum_is_on_both_sides():
    cases = [query(n, stratum="edge" if n < 3 else "typical") for n in range(20)]
    assert 0 < len(held_out(cases) & {"0", "1", "2"}) < 3


def test_copies_that_differ_in_case_and_punctuation_count_as_one():
    cases = [query(n, text=text) for n, text in enumerate(["Do it now", "do it, NOW!"] * 5)]
    queries = split_queries(SKILL, cases, {})
    assert (len(queries.held_out), queries.held_out_units("wanted")) == (10, 1)


def test_a_query_that_the_skill_quotes_is_not_held_out():
    cases = [query(n) for n in range(10)]
    quoted = min(held_out(cases))
    section = Section("Examples", f'- "Please answer my question {quoted}."', (0, 1))
    assert quoted not in held_out(cases, replace(SKILL, sections=(section,)))


def test_a_query_that_the_description_quotes_is_not_held_out():
    cases = [query(n) for n in range(10)]
    quoted = min(held_out(cases))
    skill = replace(SKILL, description=f"Use it for: Please answer my question {quoted}.")
    assert quoted not in held_out(cases, skill)


def test_a_neighbour_s_query_that_the_skill_quotes_is_not_held_out():
    theirs = {"other": [Case("1", "Please make me some slides")]}
    section = Section("Not for", '- "Please make me some slides"', (0, 1))
    assert held_out([], replace(SKILL, sections=(section,)), theirs) == set()


def test_neither_the_order_of_the_queries_nor_a_neighbour_moves_one():
    cases = [query(n, n % 3 > 0) for n in range(20)]
    theirs = {"other": [Case(str(n), f"Another {n}") for n in range(3)]}
    held = held_out(cases[::-1], of_neighbours=theirs)
    assert {name for name in held if name.isdigit()} == held_out(cases)
