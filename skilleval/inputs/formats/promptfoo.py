"""Read promptfoo's configuration. Its parts are translated in `inputs/promptfoo/`."""

import re
from pathlib import Path
from typing import Any

from skilleval.inputs.formats import evals_json
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.promptfoo.places import TEST_FOLDERS, is_named_as_a_config
from skilleval.inputs.text_file import text_if_readable
from skilleval.inputs.tree import Seq

# Such a file may have any name, so it is recognised by its keys.
FILE_NAMES: tuple[str, ...] = ()
_OWN_KEYS = ("prompts", "providers", "defaultTest")


def claims(file: SuiteFile) -> bool:
    if not isinstance(file.tree, dict):
        return False
    if "tests" in file.tree and evals_json.claims(file):
        return True
    is_another = "cases" in file.tree or "evals" in file.tree
    has_keys = "prompts" in file.tree and "providers" in file.tree
    return not is_another and (has_keys or is_named_as_a_config(file.path))


def translate(file: SuiteFile) -> Translation:
    """Read it as evals are read, since published files mix the keys of the two formats."""
    tree = file.tree
    if not evals_json.claims(file):
        tests = tree.get("tests")
        tree["tests"] = Seq(1)
        if isinstance(tests, dict):
            tree["tests"].append(str(tests.get("path")))
        elif not tests and not tree.get("scenarios") and tree.get("prompts"):
            # promptfoo then runs each prompt once, with the default test.
            tree["tests"].append({})
    return evals_json.translate(file, texts_are_paths=True, is_promptfoo=_is_its_own(file))


def _is_its_own(file: SuiteFile) -> bool:
    """Tell whether the file was written for promptfoo, and does not merely list `tests`."""
    if is_named_as_a_config(file.path) or any(key in file.tree for key in _OWN_KEYS):
        return True
    tests: Any = file.tree["tests"]
    if not isinstance(tests, list):
        return True
    return any(not isinstance(test, dict) or "vars" in test for test in tests)


def suite_marked_by(file: Path) -> Path | None:
    if is_named_as_a_config(file):
        return file
    if file.suffix not in (".yaml", ".yml"):
        return None
    is_among_tests = any(name in TEST_FOLDERS for name in file.absolute().parent.parts[-3:])
    if not is_among_tests and not re.search("promptfoo|eval", file.stem):
        return None
    text = text_if_readable(file)
    wanted = ("prompts|providers", "tests|scenarios")
    return file if all(re.search(rf"^({keys}):", text, re.MULTILINE) for keys in wanted) else None


def subjects_of(suite: Path) -> list[Path]:
    from skilleval.inputs.promptfoo.subjects import subjects_of_config

    return subjects_of_config(suite)
