"""The formats in which a suite can be written, with one module for each."""

from skilleval.inputs.formats import evals_json, native, promptfoo, table
from skilleval.inputs.formats.interface import SuiteFormat

# The first format that claims a file reads it. Our own comes last, since it claims every file.
FORMATS: tuple[SuiteFormat, ...] = (table, promptfoo, evals_json, native)
