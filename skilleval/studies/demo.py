"""The demo: `compare` on a stratified part of the invoice example."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from skilleval.studies.sample import sample
from skilleval.studies.subject import Subject, load_subject

# For a given number of calls, more cases tell more than more repeats.
CASES = 30
DEFAULTS: dict[str, Any] = {"model": "local", "repeats": 2}


def demo_subject(seed: int) -> Subject:
    package = Path(__file__).parent.parent
    # A wheel holds the examples; in a checkout they stand beside the package.
    root = package / "examples" if (package / "examples").is_dir() else package.parent
    subject = load_subject(root / "skills/invoice-fields.yaml", root / "suites/invoices.yaml")
    return replace(subject, suite=sample(subject.suite, CASES, seed))
