"""Read waza's suites: eval.yaml, its task files, and the trigger_tests.yaml beside it."""

from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.formats.waza.layout import FILE_NAMES, claims, subjects_of, suite_marked_by

__all__ = ["FILE_NAMES", "claims", "subjects_of", "suite_marked_by", "translate"]


def translate(file: SuiteFile) -> Translation:
    from skilleval.inputs.formats.waza.suite import read_suite

    return read_suite(file)
