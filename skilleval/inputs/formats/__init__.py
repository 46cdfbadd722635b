"""The formats in which a suite can be written, with one module for each.

Every command imports them all, to recognise a suite. So a format imports a large reader only when
it has a suite to translate.
"""

from pathlib import Path

from skilleval.inputs.formats import evals_json, native, plugin_eval, promptfoo, table, tessl, waza
from skilleval.inputs.formats.copilot import scenarios, vally
from skilleval.inputs.formats.interface import Layout, SuiteFormat

# The first format that claims a file reads it. Those that read folders come first, since the others
# open what they are given. Our own comes last, since it claims every file.
FORMATS: tuple[SuiteFormat, ...] = (
    plugin_eval,
    tessl,
    table,
    promptfoo,
    scenarios,
    vally,
    waza,
    evals_json,
    native,
)
# These formats have a convention for where a suite lies, and for which skill it is about.
LAYOUTS: tuple[Layout, ...] = (
    plugin_eval,
    tessl,
    waza,
    scenarios,
    vally,
    promptfoo,
)


def is_named_as_a_suite(path: Path) -> bool:
    """Tell whether the file's name alone shows that it is a suite."""
    return any(path.match(pattern) for each in FORMATS for pattern in each.FILE_NAMES)
