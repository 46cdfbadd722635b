"""Read promptfoo's configuration, whose `tests` may be the names of other files."""

from skilleval.inputs.formats import evals_json
from skilleval.inputs.formats.interface import SuiteFile, Translation

# Such a file may have any name, so it is recognised by its keys.
FILE_NAMES: tuple[str, ...] = ()


def claims(file: SuiteFile) -> bool:
    return isinstance(file.tree, dict) and "tests" in file.tree and evals_json.claims(file)


def translate(file: SuiteFile) -> Translation:
    """Read it as evals are read, since published files mix the keys of the two formats.

    promptfoo's prompts, variables and default test are rendered in `inputs/templates.py`.
    """
    return evals_json.translate(file, texts_are_paths=True)
