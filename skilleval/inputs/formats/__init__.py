"""The formats in which a suite can be written, with one module for each."""

from pathlib import Path

from skilleval.inputs.formats import evals_json, native, promptfoo, table
from skilleval.inputs.formats.interface import SuiteFormat

# The first format that claims a file reads it. Our own comes last, since it claims every file.
FORMATS: tuple[SuiteFormat, ...] = (table, promptfoo, evals_json, native)


def is_named_as_a_suite(path: Path) -> bool:
    """Tell whether the file's name alone shows that it is a suite."""
    return any(path.match(pattern) for each in FORMATS for pattern in each.FILE_NAMES)
