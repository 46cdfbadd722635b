"""Find out for which models a skill works, and which model writes the best skills."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from skilleval.commands.extract.options import ExtractOptions
from skilleval.commands.matrix.deltas import from_table
from skilleval.commands.matrix.grid import MatrixStudy, build_grid, layout_of
from skilleval.commands.matrix.plan import estimate_cost
from skilleval.commands.matrix.run import run_matrix
from skilleval.core.errors import InputError
from skilleval.core.json_types import MatrixResult
from skilleval.core.options import by_commas
from skilleval.core.settings import Settings
from skilleval.experiment.entry import as_paths, entry
from skilleval.experiment.results import as_json
from skilleval.inputs.table_file import TABLE_SUFFIXES


@entry
def matrix(
    file: str | Path | Sequence[str | Path] | None = None,
    settings: Settings | None = None,
    *,
    suite: str | Path | None = None,
    targets: str | Sequence[str] | None = None,
    table: str | Path | None = None,
    from_: str | Path | None = None,
    study: MatrixStudy | None = None,
    plan: bool = False,
    sample: int | None = None,
    extractor_api_key_env: str | None = None,
    rubric: str | Path | bool = True,
    no_rubric: bool = False,
    success_ratio: float | None = None,
    success_at: float = ExtractOptions.success_at,
    pool_size: int = ExtractOptions.pool_size,
    held_out: float = ExtractOptions.held_out,
    max_chars: int = ExtractOptions.max_chars,
) -> MatrixResult:
    """Run a matrix file; or try the skill `file` on `targets`; or sum up a table of deltas.

    The table is `table`, or a `file` that ends in .csv, .tsv or .jsonl. `from_` is another name
    for `table`. With `plan`, it makes no call, and returns an estimate of the cost.
    """
    settings = settings or Settings()
    paths = as_paths(file, suite)
    table = table or from_
    if table is None and len(paths) == 1 and paths[0].suffix.lower() in TABLE_SUFFIXES:
        table = paths.pop()
    if table:
        if paths or targets or study:
            raise InputError(
                "--table only sums up a table. Leave out other files, --targets and --study."
            )
        return cast(MatrixResult, as_json(from_table(Path(table), settings)))
    options = ExtractOptions(
        extractor_api_key_env=extractor_api_key_env,
        success_ratio=success_ratio,
        success_at=success_at,
        pool_size=pool_size,
        held_out=held_out,
        max_chars=max_chars,
    ).with_rubric(rubric, no_rubric)
    layout = layout_of(paths, by_commas(targets))
    grid = build_grid(layout, settings, options, study, sample, only_plans=plan)
    if plan:
        estimate, _ = estimate_cost(grid)
        return cast(MatrixResult, as_json(estimate))
    return cast(MatrixResult, as_json(run_matrix(grid)))
