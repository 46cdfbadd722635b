"""Write a skill from an agent's own trials, and test it on held-out cases."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from skilleval.commands.extract.options import ExtractOptions, Study
from skilleval.commands.extract.run import ExtractRun
from skilleval.commands.extract.source import read_source
from skilleval.core.headers import GivenHeaders
from skilleval.core.json_types import ExtractResult
from skilleval.core.records import replace
from skilleval.core.request_options import GivenBody
from skilleval.core.settings import Settings
from skilleval.experiment.arms import DEFAULT_ARMS
from skilleval.experiment.entry import entry, open_context, optional_path
from skilleval.experiment.readable import readable_by
from skilleval.experiment.results import as_json


@entry
def extract(
    source: str | Path,
    settings: Settings,
    *,
    extractor_model: str | None,
    extractor_api_base: str | None = None,
    extractor_api_key_env: str | None = None,
    extractor_reasoning_effort: str | None = None,
    extractor_extra_body: GivenBody = None,
    extractor_header: GivenHeaders = None,
    to: str | Path | None = None,
    force: bool = False,
    rubric: str | Path | bool = True,
    no_rubric: bool = False,
    success_ratio: float | None = None,
    success_at: float = ExtractOptions.success_at,
    pool_size: int = ExtractOptions.pool_size,
    held_out: float = ExtractOptions.held_out,
    max_chars: int = ExtractOptions.max_chars,
    case: str | None = None,
    from_arm: str | None = None,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    study: Study | None = None,
    skill: str | Path | None = None,
) -> ExtractResult:
    """Write a skill from a suite's or a run's trials, and test it on held-out cases.

    `rubric` is the path of your own, True for ours, or False for none.
    """
    options = ExtractOptions(
        extractor_model=extractor_model,
        extractor_api_base=extractor_api_base,
        extractor_api_key_env=extractor_api_key_env,
        extractor_reasoning_effort=extractor_reasoning_effort,
        extractor_extra_body=extractor_extra_body,
        extractor_header=extractor_header,
        to=optional_path(to),
        force=force,
        success_ratio=success_ratio,
        success_at=success_at,
        pool_size=pool_size,
        held_out=held_out,
        max_chars=max_chars,
        case=case,
        arms=arms,
        study=study,
        skill=optional_path(skill),
    ).with_rubric(rubric, no_rubric)
    loaded = read_source(Path(source), settings, from_arm)
    context = open_context(loaded.settings)
    loaded = replace(loaded, subject=readable_by(context, loaded.subject))
    report = ExtractRun(context, loaded, options).run()
    return cast(ExtractResult, as_json(report))
