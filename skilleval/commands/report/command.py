"""Show a saved run again, or write it in another format."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast, get_args

from skilleval.analysis.analyse import analyse
from skilleval.commands.report.page import export, record_of
from skilleval.core.errors import InputError
from skilleval.core.files import replacing
from skilleval.core.json_types import SavedResult
from skilleval.core.options import check_choice
from skilleval.experiment.entry import entry
from skilleval.experiment.results import as_json, from_json
from skilleval.runs.folder import RunFolder

Format = Literal["terminal", "markdown", "junit", "csv", "html", "benchmark"]

_BY_SUFFIX: Mapping[str, Format] = {
    ".md": "markdown",
    ".xml": "junit",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
    ".json": "benchmark",
}


@entry
def report(
    run: str | Path, *, format: Format | None = None, out: str | Path | None = None
) -> SavedResult:
    """Return the report of a saved run. With `out`, also write it to that file.

    The format is `format`, or else the one that the file's ending stands for.
    """
    check_choice("--format", format, get_args(Format))
    folder = RunFolder.open(Path(run))
    result = saved_result(folder)
    if out is None and format not in (None, "terminal"):
        raise InputError("Name the file to write that format to, with `out`.")
    if out is not None:
        chosen = format or _BY_SUFFIX.get(Path(out).suffix.lower())
        if chosen is None or chosen == "terminal":
            raise InputError(
                "--out takes a .html, .md, .xml, .csv or .json file, or a --format other than "
                "terminal."
            )
        pieces = export(folder, result, chosen)
        with replacing(Path(out)) as file:
            file.writelines(piece.encode() for piece in pieces)
    return cast(SavedResult, result)


def saved_result(folder: RunFolder) -> dict[str, Any]:
    manifest = folder.manifest()
    path = str(folder.path)
    stored = folder.report(dict[str, Any])
    if stored is None:
        # It was killed, perhaps between stages, so whatever its trials show is not its result.
        return dict(as_json(analyse(replace(manifest, outcome=None), list(folder.trials()), path)))
    stored["run"] = path
    # Through its record, so that a damaged one is refused, and an old one gets the newer keys.
    return {**stored, **as_json(from_json(stored, record_of(stored)))}
