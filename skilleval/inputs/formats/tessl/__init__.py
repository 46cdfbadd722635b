"""Read Tessl's scenarios: folders that each hold a task.md and a weighted checklist."""

import os
from pathlib import Path

from skilleval.core.inputs import Suite
from skilleval.core.values import as_text
from skilleval.inputs.formats.case_tree import CaseRows, cases_in, suite_around
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.formats.packages import (
    TESSL_MANIFESTS,
    manifest_of,
    package_around,
    skills_in,
    warn_of_broken_manifests,
    warn_of_untested,
)
from skilleval.inputs.formats.tessl.files import CRITERIA, TASK, criteria_file

FILE_NAMES: tuple[str, ...] = ()
# Tessl's tasks ask for several files, and it sets no limit on the steps.
_MAX_STEPS = 50
_OTHER_CONTEXT = ("rules", "steering", "docs")


def is_scenario(folder: Path) -> bool:
    return (folder / TASK).is_file() and criteria_file(folder) is not None


def _has_a_part_of_one(folder: Path) -> bool:
    return (folder / TASK).is_file() or (folder / CRITERIA[0]).is_file()


def suite_marked_by(file: Path) -> Path | None:
    if file.name not in CRITERIA or not is_scenario(file.parent):
        return None
    return suite_around(file.parent, is_scenario)


def subjects_of(suite: Path) -> list[Path]:
    """Return the tile or the skill that encloses the suite. A tile of one skill is that skill."""
    package = package_around(suite, TESSL_MANIFESTS) or Path(os.path.normpath(suite / ".."))
    skills = skills_in(package, suite, TESSL_MANIFESTS)
    return [package] if len(skills) > 1 else skills


def claims(file: SuiteFile) -> bool:
    return file.path.is_dir() and bool(cases_in(file.path, is_scenario))


def translate(file: SuiteFile) -> Translation:
    from skilleval.inputs.formats.tessl.scenario import ScenarioReader

    top = suite_around(cases_in(file.path, is_scenario)[0], is_scenario) or file.path
    if not file.path.resolve().is_relative_to(top.resolve()):
        top = file.path
    package = package_around(top, TESSL_MANIFESTS)
    home = package or top
    manifest = manifest_of(home, TESSL_MANIFESTS)
    warn_of_broken_manifests(home, TESSL_MANIFESTS, file.findings)
    # A tile's name starts with that of its workspace, as in acme/reports.
    name = as_text(manifest.get("name") or "").rpartition("/")[2]
    name = name or (package or top.resolve().parent).resolve().name
    reader = ScenarioReader(file, top, home, name)
    rows = CaseRows(file, top)
    for folder in cases_in(file.path, _has_a_part_of_one):
        if is_scenario(folder):
            rows.read(folder, reader.read)
        else:
            rows.skip(folder, f"it needs both {TASK} and {CRITERIA[0]}")
    for path in sorted(file.path.glob("scenario*.md")):
        file.unused.add(path.name, "the suite's folder")
    parts = [f"the tile's `{key}`" for key in _OTHER_CONTEXT if manifest.get(key)]
    warn_of_untested(parts, file.findings)
    suite = Suite(name, version="", cases=(), workspace=True, max_steps=_MAX_STEPS)
    return rows.translation(suite, home, input_key=TASK)
