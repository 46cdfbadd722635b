"""Read the other files in a SKILL.md folder, and hold back those that the model must not see."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from skilleval.core.contents import pack
from skilleval.core.errors import InputError
from skilleval.core.files import read_start
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.text import encodable, listing
from skilleval.core.values import digest
from skilleval.inputs.discover import holds_cases
from skilleval.inputs.findings import Findings
from skilleval.inputs.foreign import SuiteParts, suites_among
from skilleval.inputs.git import is_ignored, repository_of
from skilleval.inputs.limits import MAX_BYTES, MAX_REFERENCE
from skilleval.inputs.text_file import to_text
from skilleval.inputs.walk import walk

_NEVER_THE_SKILL = (
    "SKILL.md",
    "evals",
    "evals.json",
    "node_modules",
    "benchmark.json",
    "skilleval.toml",
    ".git",
    ".venv",
)
_OUR_REPORT = re.compile(rb'<!-- skilleval -->|<testsuites name="skilleval"|^"case","arm","repeat"')
# One of our reports is known by this many of its first bytes.
_REPORT_HEAD = 200

# The reasons why a file is not offered to the model.
_SET_ASIDE = "hidden files and those in reports/"
_TOO_LARGE = f"files of over {MAX_REFERENCE // 10**6} MB"
_LINKED_OUT = "links that lead out of the repository, or to hidden or ignored files"
_MISNAMED = "files whose names are not UTF-8"
_ANSWERS = "files that look like a suite"


def with_files(skill: Skill, findings: Findings) -> Skill:
    """Add the files beside the SKILL.md, and name those that the model cannot have.

    A file that is not offered still counts toward the hash, so a gate sees when it changes.
    """
    folder = findings.path.parent
    hashes = dict(skill.file_hashes)
    texts: dict[str, str] = {}
    assets: dict[str, str] = {}
    withheld: dict[str, list[str]] = defaultdict(list)
    set_aside = []
    paths = files_beside(findings)
    suites = SuiteParts(suites_among(paths))
    for path in paths:
        name = path.relative_to(folder).as_posix()
        if encodable(name) != name:
            withheld[_MISNAMED].append(encodable(name))
            continue
        if is_set_aside(Path(name)):
            set_aside.append(name)
            continue
        raw = read_start(path, MAX_BYTES)
        data = _with_unix_line_ends(raw)
        if _is_our_report(data):
            continue
        hashes[name] = hashlib.sha256(data).hexdigest()
        if suites.holds(path):
            withheld[_ANSWERS].append(name)
            continue
        if reason := why_not_offered(path, folder, len(data)):
            withheld[reason].append(name)
            continue
        try:
            texts[name] = to_text(data, Findings(path))
        except InputError:
            assets[name] = pack(raw)

    # These are a part of the skill only where its own text points to them.
    words = "\n".join([skill.source, *texts.values()])
    for name in set_aside:
        if _is_mentioned(name, words) and (content_hash := hash_of_file(folder / name)):
            hashes[name] = content_hash
            withheld[_SET_ASIDE].append(name)
    withheld[_ANSWERS] = [name for name in withheld[_ANSWERS] if name in words]
    for reason, names in withheld.items():
        if names:
            findings.warn(
                None, f"The model is not given {reason}: {listing(names)}.", kind="withheld_files"
            )
    content = digest(skill.hash, hashes) if hashes else skill.hash
    return replace(skill, file_hashes=hashes, files=texts, assets=assets, hash=content)


def hash_of_file(path: Path) -> str | None:
    """Return the hash of a file's content, or None if it is one of our own reports."""
    data = _with_unix_line_ends(read_start(path, MAX_BYTES))
    return None if _is_our_report(data) else hashlib.sha256(data).hexdigest()


def _with_unix_line_ends(data: bytes) -> bytes:
    # git may turn line ends on checkout, and that is no change.
    return data.replace(b"\r\n", b"\n")


def _is_our_report(data: bytes) -> bool:
    return bool(_OUR_REPORT.search(data[:_REPORT_HEAD]))


def files_beside(findings: Findings) -> list[Path]:
    folder = findings.path.parent
    never = {folder / name for name in _NEVER_THE_SKILL}
    try:
        paths = walk(folder, lambda each: each in never or each.name == "__pycache__")
    except InputError as error:
        findings.errors.extend(error.problems)
        raise
    # A user who works inside the skill's folder has our runs there, and they hold the answers.
    ours = {path.parent for path in paths if path.name in ("trials.jsonl", "cache.db")} - {folder}
    return [path for path in paths if path not in never and ours.isdisjoint(path.parents)]


def is_set_aside(name: Path) -> bool:
    return name.parts[0] == "reports" or any(part.startswith((".", "__py")) for part in name.parts)


def _is_mentioned(name: str, words: str) -> bool:
    """Tell whether the text names this file, or the folder that holds it."""
    parent, slash, _ = name.rpartition("/")
    # The plain search comes first, since a pattern for each of many files would take minutes.
    always_present = f"{parent}/" if slash else name
    if always_present not in words:
        return False
    file = rf"{re.escape(name)}(?![\w-])"
    either = rf"{file}|{re.escape(parent)}/(?![\w.-]*\w)" if slash else file
    return bool(re.search(rf"(?<![\w-])(?:{either})", words))


def why_not_offered(path: Path, folder: Path, size: int) -> str | None:
    real = path.resolve()
    home = folder.resolve()
    beyond = real.relative_to(os.path.commonpath([real, home])).parts
    if looks_like_answers(path, folder):
        return _ANSWERS
    if not real.is_relative_to(home):
        # A skill from elsewhere must not send the user's private files to a provider.
        repository = repository_of(home)
        is_shared = repository is not None and real.is_relative_to(repository)
        if not is_shared or any(part.startswith(".") for part in beyond) or is_ignored(real):
            return _LINKED_OUT
    return _TOO_LARGE if size > MAX_REFERENCE else None


def looks_like_answers(path: Path, folder: Path) -> bool:
    """Tell whether a file is a suite, or lies in a folder of evals that does not hold `folder`."""
    real = path.resolve()
    beyond = real.relative_to(os.path.commonpath([real, folder.resolve()])).parts
    return "evals" in beyond or _is_suite(path)


def _is_suite(path: Path) -> bool:
    is_evals_file = path.suffix == ".json" and "eval" in path.name and "schema" not in path.name
    return (is_evals_file or path.suffix in (".yaml", ".yml")) and holds_cases(path)


def warn_of_withheld(skill: Skill, paths: Collection[Path], findings: Findings) -> None:
    """Name the files that the skill points to, and that it loses because the suite uses them."""
    for each in skill.each:
        folder = Path(each.path).parent
        named = [name for name in (*each.files, *each.assets) if name in each.source]
        if lost := [name for name in named if (folder / name).resolve() in paths]:
            message = (
                f"The skill '{each.name}' points to {listing(lost)}, which the model is not given, "
                "because the suite uses it too."
            )
            fix = "If the skill needs it, give the suite a copy of its own."
            findings.warn(None, message, fix, kind="withheld_files")


def withholding(skill: Skill, paths: Collection[Path]) -> Skill:
    """Return the skill without the files of the suite in use, wherever they lie.

    One that the skill's own text names keeps its hash, so that a gate sees when it changes.
    """
    folder = Path(skill.path).parent
    held = (*skill.file_hashes, *skill.assets)
    names = {name for name in held if (folder / name).resolve() in paths}
    unnamed = {name for name in names if name not in skill.source}
    return replace(
        skill,
        files={name: text for name, text in skill.files.items() if name not in names},
        file_hashes={name: each for name, each in skill.file_hashes.items() if name not in unnamed},
        assets={name: text for name, text in skill.assets.items() if name not in names},
        members=tuple(withholding(member, paths) for member in skill.members),
        untested_files={
            name: each
            for name, each in skill.untested_files.items()
            if (Path(skill.path) / name).resolve() not in paths
        },
    )
