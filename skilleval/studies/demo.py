"""The demo: `compare` on a stratified part of the invoice example."""

from pathlib import Path
from typing import Any

from skilleval.core.settings import Settings
from skilleval.studies.subject import Subject, load_subject

# Extraction is run at temperature 0 in practice. A repeat would then be a copy, so every call
# goes to another case.
CASES = 60
DEFAULTS: dict[str, Any] = {"model": "local", "temperature": 0.0, "repeats": 1}


def demo_subject(seed: int) -> Subject:
    package = Path(__file__).parent.parent
    # A wheel holds the examples; in a checkout they stand beside the package.
    root = package / "examples" if (package / "examples").is_dir() else package.parent
    subject = load_subject(
        root / "skills/invoice-fields.yaml", root / "suites/invoices.yaml", Settings()
    )
    return subject.sampled(CASES, seed)
