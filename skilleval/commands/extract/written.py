"""Save an extracted skill, with the trace: a file that lists the trials behind its patterns."""

import json
import re
from pathlib import Path

from skilleval.cache.codec import encode
from skilleval.commands.extract.distil import Distilled
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.inputs import Skill
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.rewrite import as_yaml
from skilleval.inputs.skill import load_skill, parse_skill

TRACE_FORMAT = 1
_FILE_SUFFIXES = (".yaml", ".yml", ".md")
_LONGEST_NAME = 64
# No line is this long, so none is wrapped.
_UNWRAPPED = 10**6
_SKILL_EXISTS = "A skill is here already."


class WouldOverwrite(InputError):
    """A file is in the way, and the user did not allow it to be replaced."""

    @classmethod
    def at(cls, path: Path, message: str) -> "WouldOverwrite":
        fix = "Name another place, or give --force to replace it."
        return cls(Problem(message, fix, str(path)))


class Destination:
    """The place for a skill: a .yaml or .md file, or else a folder that gets a SKILL.md."""

    def __init__(self, path: Path, recipe_digest: str, force: bool) -> None:
        """Refuse, before anything is spent, to replace what another recipe or the user wrote."""
        if path.name == "SKILL.md":
            path = path.parent
        self.path = path
        self._recipe_digest = recipe_digest
        self._force = force
        if path.suffix.lower() in _FILE_SUFFIXES:
            self.file = path
            stem = path.stem
            named_path = path
        else:
            self.file = path / "SKILL.md"
            stem = path.resolve().name
            # A path such as "." does not end in the name of its folder.
            named_path = path if path.name == stem else path.resolve()
        # The trace lies beside the skill. Inside, it would be a file for the model to read.
        self.trace = named_path.with_name(f"{stem}.patterns.json")
        self._name = re.sub(r"[^a-z0-9]+", "-", stem.lower())[:_LONGEST_NAME].strip("-") or "skill"
        self._check_is_free()

    def _check_is_free(self) -> None:
        existing_parents = [parent for parent in self.file.absolute().parents if parent.exists()]
        if not existing_parents[0].is_dir():
            message = "A part of this path is a file, where a folder is needed."
            raise InputError(Problem(message, path=str(self.path)))
        if self._force or self._has_same_recipe():
            return
        if self.file.exists():
            raise WouldOverwrite.at(self.file, _SKILL_EXISTS)
        if self.trace.exists():
            raise WouldOverwrite.at(self.trace, "This would be overwritten.")

    def _has_same_recipe(self) -> bool:
        """Tell whether this same command wrote what is there, so that it can resume."""
        try:
            saved = json.loads(self.trace.read_bytes())
            if self.file.exists() and saved["skill"] != digest(self.file.read_text("utf-8")):
                return False
            return bool(saved["recipe"] == self._recipe_digest)
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def write(self, skill: Distilled, **facts: object) -> Skill:
        """Save the skill, and its trace with these `facts`. Return the skill as it loads."""
        text = self._file_text(skill)
        # This raises if the text is no valid skill, before anything is written.
        parse_skill(text, Findings(self.file))
        if self.file.exists() and not self._force and self.file.read_bytes() != text.encode():
            raise WouldOverwrite.at(self.file, _SKILL_EXISTS)
        trace = {
            "format": TRACE_FORMAT,
            "recipe": self._recipe_digest,
            "skill": digest(text),
            **facts,
            "patterns": skill.patterns,
            "before_merging": skill.found,
        }
        write_whole(self.trace, encode(trace, pretty=True))
        write_whole(self.file, text.encode())
        # Loading it picks up any files that lie in its folder, as a later run would.
        return load_skill(Findings(self.file))

    def _file_text(self, skill: Distilled) -> str:
        header = {"name": self._name, "description": skill.description}
        if self.file.suffix.lower() == ".md":
            return f"---\n{as_yaml(header, width=_UNWRAPPED)}---\n\n{skill.body}\n"
        return as_yaml({"format": 1, **header, "instructions": skill.body + "\n"})
