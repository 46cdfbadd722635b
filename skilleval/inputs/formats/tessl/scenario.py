"""Turn one of Tessl's scenarios into a case."""

import math
import os
import re
from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.files import is_within, real_path
from skilleval.core.text import listing, shorten
from skilleval.core.values import as_text
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.case_scripts import add_script
from skilleval.inputs.formats.case_tree import entries_of, id_of, require_within
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.formats.packages import (
    TESSL_MANIFESTS,
    skills_in,
)
from skilleval.inputs.formats.tessl.files import CRITERIA, TASK, criteria_file
from skilleval.inputs.formats.tessl.task import read_task
from skilleval.inputs.git import is_ignored
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.loading import loading_statement
from skilleval.inputs.references import CannotRun
from skilleval.inputs.templates import as_list
from skilleval.inputs.text_file import read_text
from skilleval.inputs.unused import is_empty, loss_from, meant_key

_SETTINGS = "scenario.json"
_CAPABILITY = "capability.txt"
_LISTS = ("checklist", "criteria")
_WEIGHTS = ("max_score", "weight", "points")
_WORDS = ("name", "criterion", "description", "category")
_ITEM_KEYS = (*_WORDS, *_WEIGHTS)
_SETTINGS_KEYS = ("description", "include", "setup", "fixtures", "fixture", "type")
_SPEAKS_OF_POINTS = re.compile(r"\b(points?|pts|scores?|award)\b", re.IGNORECASE)


class ScenarioReader:
    def __init__(self, file: SuiteFile, top: Path, home: Path, skill: str) -> None:
        """`top` is the suite's folder, and the scenarios' files must lie within `home`."""
        self._skill = skill
        self._findings = file.findings
        self._unused = file.unused
        self._top = top
        self._home = home
        self._skills = skills_in(home, top, TESSL_MANIFESTS)

    def read(self, folder: Path) -> CaseRow:
        source = self._about(folder / TASK)
        row = CaseRow(1, source)
        row["id"] = id_of(folder, self._top)
        row["input"] = read_text(source).strip()
        row["extra"] = {}
        task = read_task(row["input"])
        if task.downloads:
            raise CannotRun("its task downloads files, and trials have no network")
        row.inline_files = task.files
        if task.unusable_names:
            names = listing([f"'{shorten(name)}'" for name in task.unusable_names])
            message = f"The task has {names} in place of a file's path, or has it twice."
            fix = "The model gets that text in the task only, and not as a file."
            source.warn(None, message, fix, kind="embedded_file_not_written")
        if (folder / _CAPABILITY).is_file():
            row["extra"]["capability"] = read_text(self._about(folder / _CAPABILITY)).strip()
        self._add_files(row, folder)
        self._add_rubric(row, self._about(criteria_file(folder) or folder / CRITERIA[0]))
        return row

    def _about(self, path: Path) -> Findings:
        require_within(path, self._home)
        return self._findings.about(path)

    def _leave_out(
        self, keys: dict[str, Any], known: tuple[str, ...], place: str, row: CaseRow
    ) -> None:
        for key, value in keys.items():
            if key not in known and not is_empty(value):
                self._unused.add(key, place, None, known)
                if loss := loss_from(key, value, known):
                    row.unchecked.append(loss)

    def _add_rubric(self, row: CaseRow, findings: Findings) -> None:
        data = parse_json(read_text(findings), findings)
        if not isinstance(data, dict):
            data = {"checklist": data}
        list_key = next((key for key in _LISTS if key in data), _LISTS[0])
        items = data.get(list_key)
        if not isinstance(items, list) or not items:
            raise CannotRun(f"its {findings.path.name} has no `checklist`")
        if data.get("type", "weighted_checklist") != "weighted_checklist":
            raise CannotRun(f"its criteria are of the type '{shorten(as_text(data['type']))}'")
        self._leave_out(data, ("context", "type", list_key), findings.path.name, row)
        criteria: dict[str, Any] = {}
        entries = [item if isinstance(item, dict) else {"description": item} for item in items]
        if not any(key in keys for keys in entries for key in _WEIGHTS):
            entries = [keys | {_WEIGHTS[0]: 1} for keys in entries]
        for number, keys in enumerate(entries, 1):
            name = as_text(keys.get("name") or f"item {number}").strip()
            while name in criteria:
                name += f" ({number})"
            if criterion := self._criterion(name, keys, row):
                criteria[name] = criterion
        if criteria:
            row["metrics"] = {"checklist": {"type": "rubric", "criteria": criteria}}
            if not is_empty(data.get("context")):
                row["expected"] = f"What this task tests: {as_text(data['context'])}"

    def _criterion(self, name: str, item: dict[str, Any], row: CaseRow) -> dict[str, Any] | None:
        """Return one item of the checklist, or None if it does not count toward the score."""
        sentences = [
            item[key] for key in ("criterion", "description") if not is_empty(item.get(key))
        ]
        text = ": ".join(map(as_text, sentences or as_list(item.get("name"))))
        weight_key = next((key for key in _WEIGHTS if key in item), _WEIGHTS[0])
        weight = _number(item.get(weight_key))
        unused = [key for key in item if key not in (*_WORDS, weight_key)]
        for key in unused:
            self._unused.add(key, "the checklists' items", None, _ITEM_KEYS)
        is_misspelt = any(meant_key(key, _ITEM_KEYS) for key in unused)
        if not text or not weight or is_misspelt:
            row.unchecked.append(shorten(name, 80))
            return None
        if statement := loading_statement(text.strip(), self._skill):
            if statement.loads is not None:
                row["should_trigger"] = statement.loads
            if statement.loads is None or not statement.asks_nothing_else:
                row.unchecked.append(shorten(name, 80))
            return None
        if item.get("category"):
            text += f" (Category: {as_text(item['category'])}.)"
        if _SPEAKS_OF_POINTS.search(text):
            text += f" (Meeting it fully is worth {weight:g} points.)"
        return {"text": text, "weight": weight}

    def _add_files(self, row: CaseRow, folder: Path) -> None:
        settings = self._settings_of(folder)
        self._leave_out(settings, _SETTINGS_KEYS, _SETTINGS, row)
        if settings.get("description"):
            row["extra"]["description"] = settings["description"]
        fixtures = settings.get("fixtures") or []
        if isinstance(fixtures, dict):
            fixtures = list(fixtures.values())
        for fixture in [*as_list(fixtures), *as_list(settings.get("fixture"))]:
            self._add_fixture(row, fixture, folder)
        for name in as_list(settings.get("include", _usual_folders(folder, row["input"]))):
            place = PurePosixPath(os.path.normpath(as_text(name)))
            leads_out = place.is_absolute() or ".." in place.parts
            self._copy(row, place.name if leads_out else str(place), folder / as_text(name))
        usual_script = ["setup.sh"] if (folder / "setup.sh").is_file() else []
        for name in as_list(settings.get("setup", usual_script)):
            add_script(row, folder / as_text(name), folder, self._top)
        self._name_other_files(row, folder)

    def _settings_of(self, folder: Path) -> dict[str, Any]:
        if not (folder / _SETTINGS).exists():
            return {}
        findings = self._about(folder / _SETTINGS)
        settings = parse_json(read_text(findings), findings)
        if not isinstance(settings, dict):
            raise findings.fatal(1, "This is not a JSON object.", 'Write {"description": "..."}.')
        return settings

    def _add_fixture(self, row: CaseRow, fixture: Any, folder: Path) -> None:
        kind = fixture.get("type") if isinstance(fixture, dict) else None
        if kind == "commit":
            raise CannotRun("it starts from a commit of a repository, which would be downloaded")
        if kind != "directory" or not isinstance(fixture.get("path"), str):
            raise CannotRun("it has a fixture that is no `directory` with a `path`")
        self._leave_out(fixture, ("type", "path", "installPath"), "fixtures", row)
        place = PurePosixPath(as_text(fixture.get("installPath") or "."))
        if place.is_absolute() or ".." in place.parts:
            raise CannotRun("a fixture's `installPath` is outside the working folder")
        if str(place) in row.copied_files:
            raise CannotRun("two of its fixtures have the same `installPath`")
        self._copy(row, str(place), folder / fixture["path"])

    def _copy(self, row: CaseRow, place: str, path: Path) -> None:
        require_within(path, self._home)
        is_a_checklist = path.name in CRITERIA or (path.is_dir() and criteria_file(path))
        if is_a_checklist or is_within(self._top, path):
            raise CannotRun(f"'{path.resolve().name}' would show the model the criteria")
        if not is_within(path, self._top):
            self._refuse_skills_and_private_files(path)
        row.copied_files[place] = path

    def _refuse_skills_and_private_files(self, path: Path) -> None:
        real = path.resolve()
        if any(is_within(skill, path) for skill in self._skills):
            raise CannotRun(f"'{real.name}' would give the skill to the baselines too")
        # A suite from elsewhere must not send the user's .env to a provider.
        is_git_s_own = ".git" in real.relative_to(self._home.resolve()).parts
        if is_git_s_own or (is_ignored(real) and not is_ignored(self._top.resolve())):
            raise CannotRun(f"'{real.name}' is git's own, or is ignored by git")

    def _name_other_files(self, row: CaseRow, folder: Path) -> None:
        given = [path.resolve() for path in row.copied_files.values()]
        for entry in entries_of(folder):
            is_read = entry.name in (TASK, *CRITERIA, _SETTINGS, _CAPABILITY)
            is_given = any(path.is_relative_to(real_path(entry)) for path in given)
            if not is_read and not is_given and not entry.name.startswith("."):
                self._unused.add(entry.name, "the scenarios' folders")


def _usual_folders(folder: Path, task: str) -> list[str]:
    """Return the folders that a scenario gives the agent when it has no `include`."""
    names = ["resources", "inputs"] if "inputs" in task else ["resources"]
    return [name for name in names if (folder / name).is_dir()]


def _number(value: Any) -> float | None:
    """Return a weight, or None if it is no number above 0."""
    try:
        number = float(as_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) and number > 0 else None
