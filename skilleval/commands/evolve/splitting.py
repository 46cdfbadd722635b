"""Split a suite into the cases for training, for validation and for the final test."""

from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Case, Suite
from skilleval.experiment.sampling import regrouped, split
from skilleval.experiment.tagged import tagged_for_test

FEWEST_CASES = 30
# These shares of the cases go to training, to validation and to the final test.
_SHARES = (0.4, 0.3, 0.3)
# Where a tag marks the test cases, the others go to training and to validation in these shares.
_SHARES_OF_THE_REST = (4 / 7, 3 / 7)


def split_suite(suite: Suite, seed: int, test_tag: str | None) -> list[list[Case]]:
    """Return the training, validation and test cases."""
    if test_tag is None:
        parts = split(suite.cases, _SHARES, seed)
    else:
        test = tagged_for_test(suite, test_tag, "--test-tag")
        rest = [case for case in suite.cases if test_tag not in case.tags]
        parts = [*split(rest, _SHARES_OF_THE_REST, seed), test]
    units = len({case.unit for case in regrouped(suite.cases)})
    if units < FEWEST_CASES:
        message = f"`evolve` needs at least {FEWEST_CASES} cases, and this has {units}."
        fix = (
            "The cases of a group, or copies of a case, count as one. `skilleval init` can draft "
            "more."
        )
        raise InputError(Problem(message, fix, suite.path))
    if not all(parts):
        message = f"Too few cases lack the tag '{test_tag}' to train and to validate on."
        raise InputError(Problem(message, "Take the tag off some cases.", suite.path))
    return parts
