"""Find the skills that lie near a path, for a message to suggest."""

from pathlib import Path

from skilleval.core.text import closest

# Skills usually lie in one of these places within a repository.
_USUAL_PLACES = ("*", "skills/*", ".*/skills/*", "plugins/*/skills/*")
# A name that is less alike than this is another name, and no slip of the hand.
_ALIKE = 0.75


def skills_within(folder: Path) -> list[str]:
    """List the skills that the folder plainly holds, without searching all of it."""
    files = {file for place in _USUAL_PLACES for file in folder.glob(f"{place}/SKILL.md")}
    return sorted(str(file.parent) for file in files)


def skill_meant_by(path: Path) -> str | None:
    """Return the skill whose folder was misspelt, or named without the folders above it."""
    by_name = {Path(skill).name: skill for skill in skills_within(path.parent)}
    name = closest(path.name, tuple(by_name), _ALIKE)
    return by_name[name] if name else None
