"""Cases are split into parts that are alike and do not overlap."""

from hypothesis import given
from hypothesis import strategies as st

from skilleval.core.inputs import STRATA, Case
from skilleval.experiment.sampling import split


@given(
    st.lists(
        st.tuples(st.sampled_from(STRATA), st.integers(0, 40), st.integers(0, 99)), max_size=60
    )
)
def test_a_split_keeps_groups_and_copies_on_one_side(rows):
    cases = [
        Case(str(n), f"q{text}", stratum=stratum, group=str(group) if group < 8 else None)
        for n, (stratum, group, text) in enumerate(rows)
    ]
    left, right = split(cases, [0.5, 0.5], 0)
    assert sorted(case.id for case in left + right) == sorted(case.id for case in cases)
    for key in ("unit", "input"):
        assert {getattr(c, key) for c in left}.isdisjoint(getattr(c, key) for c in right)


def test_a_split_keeps_the_strata():
    cases = [Case(str(n), str(n), stratum=STRATA[n % 10 // 3]) for n in range(100)]
    for part, share in zip(split(cases, [0.4, 0.3, 0.3], 1), (4, 3, 3), strict=True):
        sizes = [sum(case.stratum == name for case in part) for name in STRATA]
        assert sizes == [3 * share] * 3 + [share]
