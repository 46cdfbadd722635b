"""Give hints on how a skill is written. Only a run can tell whether it works."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from skilleval.core.inputs import Skill
from skilleval.core.text import listing, rough_tokens
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.imports import expanded

_MOST_LINES = 500
_MOST_TOKENS = 5000
# Text with more bytes a character than this is mostly in another script than the Latin one.
_LATIN_BYTES_PER_CHARACTER = 1.3
# The limits of the Agent Skills specification, in characters.
_LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
_LONGEST_VALUES = {"description": LONGEST_DESCRIPTION, "compatibility": 500}
_VALID_NAME = re.compile(r"[^\W_A-Z]+(-[^\W_A-Z]+)*")
# A path into one of the specification's folders counts as a link, also where it is inline code.
_BUNDLED_PATH = re.compile(r"(references|scripts|assets)/[\w./-]+")
_URL_OR_ABSOLUTE = re.compile(r"[\w+.-]+:|/")
# A longer name makes the file system raise an error.
_LONGEST_PATH = 250


class _Topic(Struct, frozen=True):
    """Something that a skill should speak of, and the warning for one that does not."""

    kind: str
    message: str
    pattern: str
    in_description: bool = False


_TOPICS = (
    _Topic(
        "no_when_to_use",
        "The description does not say when to use it.",
        r"\b(use|when\w*|for|if|trigger\w*)\b",
        in_description=True,
    ),
    _Topic(
        "no_when_not_to_use",
        "It does not say when not to use it.",
        r"\b(not (for|when|to use|use|apply|intended|cover)"
        r"|don't use|never use|instead|only (for|when)|out of scope)",
    ),
    _Topic(
        "no_output_format",
        "It names no output format.",
        r"\b(output|format\w*|reply|respond|return\w*|answer with)\b",
    ),
    _Topic(
        "no_limits",
        "It names no limits.",
        r"\b(limit\w*|never|only|cannot|can't|do not|don't|not for|must not|at most|avoid)\b",
    ),
)


def lint_skill(skill: Skill, findings: Findings) -> None:
    body = "\n\n".join(section.text for section in skill.sections)
    if skill.kind == "instructions":
        _warn_of_long_instructions(expanded(skill), findings)
        _warn_of_dangling_links(skill, findings)
        return
    _warn_of_missing_topics(skill.description, body, findings)
    _warn_of_undescribed_parameters(skill, findings)
    _warn_of_length(body, findings)
    if skill.layout == "markdown":
        _warn_of_specification(skill, findings)
        _warn_of_dangling_links(skill, findings)


def _warn_of_missing_topics(description: str, body: str, findings: Findings) -> None:
    whole = f"{description}\n{body}"
    # The words are English, so a skill in another script would miss them all.
    if len(whole.encode()) >= _LATIN_BYTES_PER_CHARACTER * len(whole):
        return
    for topic in _TOPICS:
        text = description if topic.in_description else whole
        if not re.search(topic.pattern, text, re.IGNORECASE):
            findings.warn(None, topic.message, "Add a sentence on that.", kind=topic.kind)


def _warn_of_undescribed_parameters(skill: Skill, findings: Findings) -> None:
    if not skill.executor:
        return
    properties = skill.executor["parameters"].get("properties", {})
    names = [name for name, schema in properties.items() if "'description'" not in repr(schema)]
    if names:
        message = f"Parameters have no description: {listing(names)}."
        findings.warn(None, message, "Add `parameters`.", kind="undescribed_parameters")


def _warn_of_length(body: str, findings: Findings) -> None:
    lines = body.count("\n") + 1
    tokens = rough_tokens(body)
    if lines > _MOST_LINES or tokens > _MOST_TOKENS:
        message = f"It is long: {lines} lines, about {tokens:,} tokens."
        fix = f"Keep to {_MOST_LINES} lines and {_MOST_TOKENS:,} tokens; try `ablate`."
        findings.warn(None, message, fix, kind="long_skill")


def _warn_of_long_instructions(text: str, findings: Findings) -> None:
    tokens = rough_tokens(text)
    if tokens > _MOST_TOKENS:
        message = f"It adds about {tokens:,} tokens to every request, with what it imports."
        fix = "`ablate --trim` finds the sections that can go."
        findings.warn(None, message, fix, kind="long_instructions")


def _warn_of_specification(skill: Skill, findings: Findings) -> None:
    """Warn of each breach of the Agent Skills specification."""
    keys, _ = read_front_matter(skill.source, Findings(findings.path))
    path = Path(skill.path)
    for key in ("name", "description"):
        if not keys.get(key):
            message = f"The front matter has no `{key}`, which the specification requires."
            findings.warn(1, message, kind="missing_front_matter_key")
    if len(skill.name) > _LONGEST_NAME or not _VALID_NAME.fullmatch(skill.name):
        message = (
            f"The name should be at most {_LONGEST_NAME} lower-case letters, digits and hyphens."
        )
        findings.warn(1, message, kind="invalid_name")
    if path.name == "SKILL.md" and path.resolve().parent.name != skill.name:
        message = f"The name '{skill.name}' should be that of its folder."
        findings.warn(1, message, kind="name_unlike_folder")
    for key, most in _LONGEST_VALUES.items():
        text = keys.get(key)
        if isinstance(text, str) and len(text) > most:
            message = f"`{key}` has {len(text):,} characters; the specification allows {most:,}."
            findings.warn(1, message, kind="long_front_matter_value")


def _warn_of_dangling_links(skill: Skill, findings: Findings) -> None:
    folder = Path(skill.path).parent / Path(skill.written_in).parent
    first_lines: dict[str, int] = {}
    for target, line in _local_links(skill.source):
        if not (folder / target[:_LONGEST_PATH]).exists():
            first_lines.setdefault(target, line)
    if first_lines:
        message = f"Links lead to no file: {listing(list(first_lines))}."
        fix = "Add the files, or mend the links."
        findings.warn(min(first_lines.values()), message, fix, kind="dangling_links")


def _local_links(source: str) -> Iterator[tuple[str, int]]:
    """Yield each relative path that the Markdown refers to, with the line of its block."""
    from markdown_it import MarkdownIt

    for block in MarkdownIt("commonmark").parse(source):
        line = block.map[0] + 1 if block.map else 1
        for token in block.children or ():
            target = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if token.type == "code_inline" and _BUNDLED_PATH.fullmatch(token.content):
                target = token.content
            target = unquote(target.partition("#")[0])
            if target and not _URL_OR_ABSOLUTE.match(target) and "\0" not in target:
                yield target, line
