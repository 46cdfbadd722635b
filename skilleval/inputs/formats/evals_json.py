"""Read evals.json, in the shapes in which people publish it with their skills."""

from typing import Any

from skilleval.core.inputs import Suite
from skilleval.core.records import replace
from skilleval.inputs.case_folders import CONTENTS
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.mcp_servers import read_servers
from skilleval.inputs.mocks import read_mocks
from skilleval.inputs.published_shapes import entries_of, home_of
from skilleval.inputs.templates import as_list

FILE_NAMES: tuple[str, ...] = ("evals.json",)


def claims(file: SuiteFile) -> bool:
    return entries_of(file.tree) is not None


def translate(
    file: SuiteFile, texts_are_paths: bool = False, is_promptfoo: bool = False
) -> Translation:
    """Translate the evals. With `texts_are_paths`, a text among them names a file of cases."""
    from skilleval.inputs.published import PublishedReader

    reader = PublishedReader(file.tree, file.findings, file.unused, texts_are_paths, is_promptfoo)
    rows = reader.rows(file.text)
    # The format has no version that its author could raise.
    suite = Suite(reader.names[0], version="", cases=(), written_for=tuple(reader.names))
    if reader.system:
        suite = replace(suite, system=reader.system)
    if reader.tools:
        tools = read_mocks({"tools": reader.tools}, file.findings, home=home_of(file.path))
        suite = replace(suite, tools=tools)
    servers = read_servers({"mcp_servers": reader.mcp_servers}, file.findings)
    suite = replace(suite, mcp_servers=servers)
    # It has no key for a workspace either, but set-up commands and fixtures are meant for one.
    if any(map(_needs_a_workspace, rows)):
        suite = replace(suite, workspace=True)
    return Translation(
        suite,
        rows,
        source=file.findings,
        home=home_of(file.path),
        input_key="prompt",
        requires_metrics=False,
        may_be_empty=True,
        why_skipped=reader.skipped.reasons,
        skipped=reader.skipped.total,
    )


def _needs_a_workspace(row: Any) -> bool:
    if not isinstance(row, dict):
        return False
    return "setup" in row or any(str(name).endswith(CONTENTS) for name in as_list(row.get("files")))
