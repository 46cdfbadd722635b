"""Put an extracted skill on disk, with the file that traces it to trials."""

import json
import re
from contextlib import suppress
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
_EXISTS = ("A skill is here already.", "Name another place, or give --force to replace it.")


class Taken(InputError):
    pass


class Target:
    """A .yaml or .md file, or else a SKILL.md folder."""

    def __init__(self, path: Path, recipe: str, force: bool) -> None:
        """Refuses, before any spend, to replace what another `recipe` made."""
        path = path.parent if path.name == "SKILL.md" else path
        is_file = path.suffix.lower() in (".yaml", ".yml", ".md")
        self.path, self._recipe, self._force = path, recipe, force
        self.file = path if is_file else path / "SKILL.md"
        stem = path.stem if is_file else path.resolve().name
        # Beside the skill: inside, it would be a file for the model to read.
        self.trace = (path if path.name == stem or is_file else path.resolve()).with_name(
            f"{stem}.patterns.json"
        )
        self._name = re.sub(r"[^a-z0-9]+", "-", stem.lower())[:64].strip("-") or "skill"
        if not next(p for p in self.file.absolute().parents if p.exists()).is_dir():
            raise InputError(
                Problem("A file stands where this path needs a folder.", path=str(path))
            )
        if self.file.exists() and not force and not self._is_ours():
            raise Taken(Problem(*_EXISTS, str(self.file)))
        if self.trace.exists() and not force and not self._is_ours():
            raise Taken(Problem("This would be overwritten.", _EXISTS[1], str(self.trace)))

    def _is_ours(self) -> bool:
        """So that an interrupted command can resume."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads(self.trace.read_bytes())
            same = not self.file.exists() or saved["skill"] == digest(self.file.read_text("utf-8"))
            return bool(same and saved["recipe"] == self._recipe)
        return False

    def write(self, made: Distilled, **facts: object) -> Skill:
        head = {"name": self._name, "description": made.description}
        if self.file.suffix.lower() == ".md":
            text = f"---\n{as_yaml(head, width=10**6)}---\n\n{made.body}\n"
        else:
            text = as_yaml({"format": 1, **head, "instructions": made.body + "\n"})
        parse_skill(text, Findings(self.file))
        if self.file.exists() and not self._force and self.file.read_bytes() != text.encode():
            raise Taken(Problem(*_EXISTS, str(self.file)))
        trace = {"format": TRACE_FORMAT, "recipe": self._recipe, "skill": digest(text), **facts}
        trace |= {"patterns": made.patterns, "before_merging": made.found}
        write_whole(self.trace, encode(trace, pretty=True))
        write_whole(self.file, text.encode())
        # With any files that lie in its folder, as a later run would load it.
        return load_skill(Findings(self.file))
