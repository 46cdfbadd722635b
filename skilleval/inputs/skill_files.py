"""The other files in a SKILL.md folder, and which of them the model must not see."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from skilleval.core.contents import pack
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill
from skilleval.core.values import digest
from skilleval.inputs.discover import kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES, MAX_REFERENCE
from skilleval.inputs.text_file import to_text

_NOT_THE_SKILL = (
    "SKILL.md",
    "evals",
    "evals.json",
    "reports",
    "node_modules",
    "benchmark.json",
    "skilleval.toml",
)
_OUR_REPORT = re.compile(rb'<!-- skilleval -->|<testsuites name="skilleval"|^"case","arm","repeat"')


def with_files(skill: Skill, findings: Findings) -> Skill:
    hashes, texts, folder = dict(skill.file_hashes), {}, findings.path.parent
    paths, assets = findings.source.files(folder), {}
    # Our own output, when a user works inside the skill's folder. A run holds the answers.
    ours = {path.parent for path in paths if path.name in ("trials.jsonl", "cache.db")} - {folder}
    for path in paths:
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith((".", "__py")) for part in parts)
        if parts[0] in _NOT_THE_SKILL or hidden or not ours.isdisjoint(path.parents):
            continue
        # git may turn line ends on checkout, and that is no change.
        data = (raw := findings.source.read(path, MAX_BYTES)).replace(b"\r\n", b"\n")
        if _OUR_REPORT.search(data[:200]):
            continue
        hashes[name := "/".join(parts)] = hashlib.sha256(data).hexdigest()
        # A suite kept beside the skill holds the answers, and a link may lead to anything.
        real, home = path.resolve(), folder.resolve()
        inside = real.is_relative_to(home) and "evals" not in real.relative_to(home).parts
        if inside and len(data) <= MAX_REFERENCE and not _is_suite(path, findings):
            try:
                texts[name] = to_text(data, Findings(path))
            except InputError:
                assets[name] = pack(raw)
    return replace(
        skill,
        file_hashes=hashes,
        files=texts,
        assets=assets,
        hash=digest(skill.hash, hashes) if hashes else skill.hash,
    )


def _is_suite(path: Path, findings: Findings) -> bool:
    structured = path.suffix in (".yaml", ".yml") or (
        path.suffix == ".json" and "eval" in path.name
    )
    return structured and kind_of(path, findings.source) == "suite"


def withholding(skill: Skill, paths: Collection[Path]) -> Skill:
    """Less the files of the suite in use, which are no part of the skill wherever they lie."""
    folder = Path(skill.path).parent
    names = {name for name in skill.file_hashes if (folder / name).resolve() in paths}
    return replace(
        skill,
        files={name: text for name, text in skill.files.items() if name not in names},
        file_hashes={name: each for name, each in skill.file_hashes.items() if name not in names},
        assets={name: text for name, text in skill.assets.items() if name not in names},
        members=tuple(withholding(member, paths) for member in skill.members),
    )
