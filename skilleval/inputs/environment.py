"""Read a suite's `environment`."""

import ast
from typing import Any

from skilleval.core.inputs import EnvironmentSpec
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import typed


def read_environment(tree: Any, findings: Findings, line: int | None) -> EnvironmentSpec:
    """Read a name, or a mapping of `name` and options. A named file is parsed, and is not run."""
    options = dict(typed(tree)) if isinstance(tree, dict) else {"name": str(tree)}
    name = options.pop("name", None)
    if not isinstance(name, str):
        raise findings.fatal(line, "The environment has no `name`.", "Add one, such as chests.")
    name = name.strip()
    file, _, _ = name.rpartition(":")
    if not file.endswith(".py"):
        return EnvironmentSpec(name, options, str(findings.path), line=line)
    of_code = findings.about(findings.path.parent / file.replace("\\", "/"))
    source = read_text(of_code)
    try:
        ast.parse(source)
    except SyntaxError as error:
        raise of_code.fatal(error.lineno, f"This is not valid Python: {error.msg}.") from None
    # A spec with no source names a module, so an empty file must not look like one.
    return EnvironmentSpec(name, options, str(of_code.path), source or "\n", line)
