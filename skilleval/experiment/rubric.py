"""What made skills useful in SkillLens (arXiv 2605.23899), and a skill's rating on that."""

from pathlib import Path

from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text

DIMENSIONS = {
    "failure-mechanisms": "It names concrete ways in which the work fails, and why they happen.",
    "specific-steps": "Its steps are specific enough to carry out without guessing.",
    "forbidden-actions": "It forbids the actions that are tempting and harmful.",
}
RUBRIC = "\n".join(f"- {text}" for text in DIMENSIONS.values())


def read_rubric(path: Path | None, guided: bool = True) -> str:
    """Any text will do. Empty for no guidance."""
    if path is None or not guided:
        return RUBRIC * guided
    if not (text := read_text(findings := Findings(path), 20_000).strip()):
        raise findings.fatal(None, "The rubric is empty.", "Write one, or give --no-rubric.")
    return text
