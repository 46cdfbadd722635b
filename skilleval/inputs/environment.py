"""Read a suite's `environment`."""

import ast
from typing import Any

from skilleval.core.inputs import EnvironmentSpec
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import typed


def read_environment(tree: Any, findings: Findings, line: int | None) -> EnvironmentSpec:
    """A name, or a mapping of `name` and options."""
    options = dict(typed(tree)) if isinstance(tree, dict) else {"name": str(tree)}
    if not isinstance(name := options.pop("name", None), str):
        raise findings.fatal(line, "The environment has no `name`.", "Add one, such as chests.")
    file = (name := name.strip()).rpartition(":")[0]
    if not file.endswith(".py"):
        return EnvironmentSpec(name, options, str(findings.path), line=line)
    code = findings.about(findings.path.parent / file.replace("\\", "/"))
    try:
        ast.parse(source := read_text(code))
    except SyntaxError as error:
        raise code.fatal(error.lineno, f"This is not valid Python: {error.msg}.") from None
    return EnvironmentSpec(name, options, str(code.path), source or "\n", line)
