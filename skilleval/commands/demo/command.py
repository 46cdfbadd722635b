"""The demo: `compare` on a stratified part of the invoice example."""

from pathlib import Path
from typing import Any, cast

from skilleval.commands.compare.command import against_baselines, run_comparison
from skilleval.core.json_types import ReportJson
from skilleval.core.settings import Settings
from skilleval.experiment.arms import DEFAULT_ARMS
from skilleval.experiment.entry import entry, open_context
from skilleval.experiment.results import as_json
from skilleval.experiment.subject import Subject, load_subject
from skilleval.inputs.flags import Flags

# Extraction is run at temperature 0 in practice. A repeat would then be a copy, so every call
# goes to another case.
CASES = 60
DEFAULTS: dict[str, Any] = {"model": "local", "temperature": 0.0, "repeats": 1}


@entry
def demo(settings: Settings | Flags | None = None) -> ReportJson:
    """Compare the bundled invoice skill, by default on the embedded model."""
    if not isinstance(settings, Settings):
        # No skilleval.toml applies, so that the demo is the same in every folder.
        settings = Settings(**{**DEFAULTS, **(settings.given if settings else {})})
    subject = _invoice_example(settings.seed)
    context = open_context(settings)
    manifest = against_baselines(context, subject, DEFAULT_ARMS)
    return cast(ReportJson, as_json(run_comparison(context, subject, manifest)))


def _invoice_example(seed: int) -> Subject:
    package = Path(__file__).parents[2]
    # A wheel holds the examples; in a checkout they stand beside the package.
    root = package / "examples" if (package / "examples").is_dir() else package.parent
    subject = load_subject(
        root / "skills/invoice-fields.yaml", root / "suites/invoices.yaml", Settings()
    )
    return subject.sampled(CASES, seed)
