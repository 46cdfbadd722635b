"""Collect what is wrong with a file, so that all of it is reported at once."""

from dataclasses import dataclass, field
from pathlib import Path

from skilleval.core.errors import InputError, Problem


@dataclass
class Findings:
    path: Path
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # Every file that was read for it.
    opened: list[Path] = field(default_factory=list)
    # These files are read from here and not from the disk, to try an edit before it is saved.
    contents: dict[Path, bytes] = field(default_factory=dict)

    def error(self, line: int | None, message: str, fix: str = "") -> None:
        self.errors.append(Problem(message, fix, str(self.path), line))

    def warn(self, line: int | None, message: str, fix: str = "", *, kind: str) -> None:
        """Record a warning. `kind` is a snake_case name that like warnings share."""
        self.warnings.append(Problem(message, fix, str(self.path), line, kind))

    def fatal(self, line: int | None, message: str, fix: str = "") -> InputError:
        """Record an error past which the file cannot be read, and return all of them to raise."""
        self.error(line, message, fix)
        return self.failure()

    def failure(self) -> InputError:
        unique = dict.fromkeys(self.errors)
        return InputError(sorted(unique, key=lambda problem: (problem.path, problem.line or 0)))

    def raise_errors(self) -> None:
        if self.errors:
            raise self.failure()

    def about(self, path: Path) -> "Findings":
        """Return findings for a file that this one refers to. They share the same lists."""
        return Findings(path, self.errors, self.warnings, self.opened, self.contents)
