"""Hints on how a skill is written. Only a run can tell whether it works."""

import re
from pathlib import Path
from urllib.parse import unquote

from skilleval.core.inputs import Skill
from skilleval.core.text import listing, rough_tokens
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter

_LINES, _TOKENS = 500, 5000
# What is looked for, whether in the description alone, and what is said where it is missing.
_TOPICS = (
    (r"\b(use|when\w*|for|if|trigger\w*)\b", True, "The description does not say when to use it."),
    (
        r"\b(not (for|when|to use|use|apply|intended|cover)"
        r"|don't use|never use|instead|only (for|when)|out of scope)",
        False,
        "It does not say when not to use it.",
    ),
    (
        r"\b(output|format\w*|reply|respond|return\w*|answer with)\b",
        False,
        "It names no output format.",
    ),
    (
        r"\b(limit\w*|never|only|cannot|can't|do not|don't|not for|must not|at most|avoid)\b",
        False,
        "It names no limits.",
    ),
)


def lint_skill(skill: Skill, findings: Findings) -> None:
    body = "\n\n".join(section.text for section in skill.sections)
    whole = f"{skill.description}\n{body}"
    # The words are English, so a skill in another script would miss them all.
    for pattern, in_description, message in (
        _TOPICS if len(whole.encode()) < 1.3 * len(whole) else ()
    ):
        if not re.search(pattern, skill.description if in_description else whole, re.IGNORECASE):
            findings.warn(None, message, "Add a sentence on that.")
    properties = skill.executor["parameters"].get("properties", {}) if skill.executor else {}
    if bare := [name for name, each in properties.items() if "'description'" not in repr(each)]:
        findings.warn(
            None, f"Parameters have no description: {listing(bare)}.", "Add `parameters`."
        )
    if (lines := body.count("\n") + 1) > _LINES or rough_tokens(body) > _TOKENS:
        message = f"It is long: {lines} lines, about {rough_tokens(body):,} tokens."
        findings.warn(
            None, message, f"Keep to {_LINES} lines and {_TOKENS:,} tokens; try `ablate`."
        )
    if skill.layout == "markdown":
        _spec(skill, findings)
        _links(skill, findings)


def _spec(skill: Skill, findings: Findings) -> None:
    """Breaches of the Agent Skills specification."""
    keys, _ = read_front_matter(skill.source, Findings(findings.path))
    path = Path(skill.path)
    for key in ("name", "description"):
        if not keys.get(key):
            findings.warn(1, f"The front matter has no `{key}`, which the specification requires.")
    if len(skill.name) > 64 or not re.fullmatch(r"[^\W_A-Z]+(-[^\W_A-Z]+)*", skill.name):
        findings.warn(1, "The name should be at most 64 lower-case letters, digits and hyphens.")
    if path.name == "SKILL.md" and path.resolve().parent.name != skill.name:
        findings.warn(1, f"The name '{skill.name}' should be that of its folder.")
    for key, most in (("description", 1024), ("compatibility", 500)):
        if isinstance(text := keys.get(key), str) and len(text) > most:
            findings.warn(
                1, f"`{key}` has {len(text):,} characters; the specification allows {most:,}."
            )


def _links(skill: Skill, findings: Findings) -> None:
    from markdown_it import MarkdownIt

    dangling: dict[str, int] = {}
    for block in MarkdownIt("commonmark").parse(skill.source):
        for token in block.children or ():
            target = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if token.type == "code_inline" and re.fullmatch(
                r"(references|scripts|assets)/[\w./-]+", token.content
            ):
                target = token.content
            target = unquote(target.partition("#")[0])
            local = target and not re.match(r"[\w+.-]+:|/", target) and "\0" not in target
            if local and not (Path(skill.path).parent / target[:250]).exists():
                dangling.setdefault(target, block.map[0] + 1 if block.map else 1)
    if dangling:
        message = f"Links lead to no file: {listing(list(dangling))}."
        findings.warn(min(dangling.values()), message, "Add the files, or mend the links.")
