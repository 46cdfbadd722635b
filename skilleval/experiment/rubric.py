"""The rubric: the qualities that made skills useful in SkillLens (arXiv 2605.23899)."""

from pathlib import Path

from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text

DIMENSIONS = {
    "failure-mechanisms": "It names concrete ways in which the work fails, and why they happen.",
    "specific-steps": "Its steps are specific enough to carry out without guessing.",
    "forbidden-actions": "It forbids the actions that are tempting and harmful.",
}
RUBRIC = "\n".join(f"- {text}" for text in DIMENSIONS.values())
_LARGEST_FILE = 20_000


def read_rubric(path: Path | None, guided: bool = True) -> str:
    """Return the user's rubric, which may be any text, or else ours. No guidance gives ""."""
    if not guided:
        return ""
    if path is None:
        return RUBRIC
    findings = Findings(path)
    text = read_text(findings, _LARGEST_FILE).strip()
    if not text:
        raise findings.fatal(None, "The rubric is empty.", "Write one, or give --no-rubric.")
    return text
