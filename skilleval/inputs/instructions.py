"""Read an AGENTS.md or a CLAUDE.md, with the files that it imports and no others."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.files import is_file
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.text import listing, shorten
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.git import is_ignored, repository_of
from skilleval.inputs.imports import MOST_HOPS, imports_in, is_outside, name_of, own_text
from skilleval.inputs.limits import MAX_REFERENCE
from skilleval.inputs.skill_files import hash_of_file, looks_like_answers
from skilleval.inputs.text_file import read_text

FILE_NAMES = ("AGENTS.md", "CLAUDE.md")
# Such as AGENTS.md, CLAUDE.local.md or AGENTS.short.md.
_NAME = re.compile(r"(AGENTS|CLAUDE)(\..+)?\.md")
# A file that only imports another may still have comments, and its own name as a title.
_SAYS_NOTHING = re.compile(
    r"<!--(?:(?!<!--).)*?-->|^#+ *(CLAUDE|AGENTS)(\.md)? *$", re.DOTALL | re.MULTILINE
)
# Any other word after an @ is more likely a person or a package.
_LOOKS_LIKE_A_PATH = re.compile(r"\.{1,2}/.*|.*\.(mdx?|txt|json|ya?ml|toml)")

# The reasons why an import is not followed.
_MISSING = "lead to no file"
_PRIVATE = "lie outside the repository, or are hidden or ignored by git"
_ANSWERS = "look like a suite"
_NOT_TEXT = f"are not text, or are over {MAX_REFERENCE // 10**6} MB"
_TOO_DEEP = f"are more than {MOST_HOPS} imports away, where Claude Code stops too"


def is_named_as_instructions(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def is_written_as_a_skill(source: str, findings: Findings) -> bool:
    """Tell whether its front matter has both keys that a skill needs, and say so if it has."""
    keys, _ = read_front_matter(source, Findings(findings.path))
    if not (keys.get("name") and keys.get("description")):
        return False
    message = "It has a skill's `name` and `description`, so it is read as a skill."
    fix = "To test it as instructions that an agent always reads, remove the `name`."
    findings.warn(1, message, fix, kind="read_as_a_skill")
    return True


def load_instructions(
    source: str, findings: Findings, parse: Callable[[str, Findings], Skill]
) -> Skill:
    """Read the file whose text is `source`. One that only stands for another is read as that."""
    folder = findings.path.parent.resolve()
    written_in = Path(os.path.relpath(findings.path.resolve(), folder)).as_posix()
    for _ in range(MOST_HOPS):
        name = _only_import(source, written_in)
        if name is None or _why_not_followed(folder / name, folder):
            break
        written_in = name
        source = read_text(findings.about(findings.path.parent / name))
    if not source.strip():
        raise findings.fatal(1, "The file has no instructions.", "Write some.")
    of_text = Findings(findings.path, findings.errors)
    skill = replace(parse(source, of_text), kind="instructions", written_in=written_in)
    findings.warnings += [each for each in of_text.warnings if each.kind != "agent_only_keys"]
    return _with_imports(skill, folder, findings)


def _only_import(source: str, importer: str) -> str | None:
    """Return the Markdown file that this text imports, if it says nothing else."""
    paths = imports_in(source)
    if len(paths) != 1 or not paths[0].endswith(".md") or is_outside(paths[0]):
        return None
    if _SAYS_NOTHING.sub("", source).strip() != f"@{paths[0]}":
        return None
    return name_of(paths[0], importer)


def _with_imports(skill: Skill, folder: Path, findings: Findings) -> Skill:
    files: dict[str, str] = {}
    hashes: dict[str, str] = {}
    left_out: dict[str, list[str]] = defaultdict(list)
    seen = {(folder / skill.written_in).resolve(), findings.path.resolve()}
    waiting = [(skill.written_in, own_text(skill), 1)]
    while waiting:
        importer, text, hops = waiting.pop(0)
        for path in imports_in(text):
            name = name_of(path, importer)
            file = folder / name
            reason = _PRIVATE if is_outside(path) else _why_not_followed(file, folder)
            if reason == _MISSING and not _LOOKS_LIKE_A_PATH.fullmatch(path):
                continue
            if reason not in (_PRIVATE, _MISSING):
                if file.resolve() in seen:
                    continue
                seen.add(file.resolve())
                hashes[name] = hash_of_file(file) or ""
            if reason or hops > MOST_HOPS:
                left_out[reason or _TOO_DEEP].append(f"@{shorten(path)}")
                continue
            files[name] = read_text(findings.about(file))
            waiting.append((name, files[name], hops + 1))
    for reason, paths in left_out.items():
        message = f"The model is not given imports that {reason}: {listing(paths)}."
        findings.warn(None, message, kind="unused_imports")
    content = digest(skill.hash, hashes) if hashes else skill.hash
    return replace(skill, files=files, file_hashes={**skill.file_hashes, **hashes}, hash=content)


def _is_hidden_and_no_markdown(file: Path, top: Path) -> bool:
    """Such a file may hold keys or an agent's settings. Markdown in .claude/ is common."""
    parts = Path(os.path.relpath(file, top)).parts
    return any(part.startswith(".") for part in parts) and file.suffix not in (".md", ".mdc")


def _why_not_followed(file: Path, folder: Path) -> str | None:
    if not is_file(file):
        return _MISSING
    # A file from elsewhere must not send the user's private files to a provider.
    top = repository_of(folder) or (folder.parent if folder.name == ".claude" else folder)
    real = file.resolve()
    if not real.is_relative_to(top) or is_ignored(real):
        return _PRIVATE
    if _is_hidden_and_no_markdown(real, top) or _is_hidden_and_no_markdown(file, top):
        return _PRIVATE
    if looks_like_answers(file, folder):
        return _ANSWERS
    try:
        read_text(Findings(file), MAX_REFERENCE)
    except InputError:
        return _NOT_TEXT
    return None
