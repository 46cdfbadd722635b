"""Read a suite of Vally's, which has `stimuli`."""

from pathlib import Path

from skilleval.inputs.formats.copilot import places
from skilleval.inputs.formats.copilot.vally_project import subjects_of as subjects_of
from skilleval.inputs.formats.interface import SuiteFile, Translation

# Other tools use the name eval.yaml too, so such a file is recognised by its keys.
FILE_NAMES: tuple[str, ...] = ("eval.vally.yaml",)


def claims(file: SuiteFile) -> bool:
    return isinstance(file.tree, dict) and "stimuli" in file.tree


def suite_marked_by(file: Path) -> Path | None:
    return file if places.is_suite(file, "stimuli") else None


def translate(file: SuiteFile) -> Translation:
    from skilleval.inputs.formats.copilot.vally_stimuli import read_stimuli

    return read_stimuli(file)
