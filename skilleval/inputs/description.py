"""Put another description into a skill's file, and leave every other byte as it is."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from skilleval.core.errors import InputError, Problem
from skilleval.core.files import read_start, rewriting
from skilleval.core.inputs import Skill
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import head_of
from skilleval.inputs.in_place.saved_text import require_writable
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.skill import parse_skill
from skilleval.inputs.text_file import to_text

_KEY = "description"
_BYTE_ORDER_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")
# This matches the key and its value, up to the next key, in front matter that is not valid YAML.
_LOOSE_ENTRY = re.compile(
    r"(?<![^\r\n])description:[^\r\n]*(?:[\r\n]+(?![A-Za-z][\w-]*:|#|---)[^\r\n]+)*"
)


def write_description(skill: Skill, description: str) -> None:
    """Change the skill's own file. A link is followed, and the file keeps its permissions."""
    data = with_description(skill, description)
    with rewriting(Path(skill.path)) as file:
        file.write(data)


def with_description(skill: Skill, description: str) -> bytes:
    """Return the skill's file with this description, which is one line of printable text."""
    text = _text_on_disk(skill)
    body = text.lstrip(_BYTE_ORDER_MARK)
    mark = text.removesuffix(body)
    for edited in _edits(skill, body, description):
        data = (mark + edited).encode()
        if _reads_back(data, skill, description):
            return data
    message = "The description cannot be replaced without changing something else in this file."
    raise InputError(Problem(message, 'Write it as `description: "TEXT"`.', skill.path))


def _text_on_disk(skill: Skill) -> str:
    """Return the file's text, with its own line ends."""
    path = Path(skill.path)
    require_writable(path)
    data = read_start(path, MAX_BYTES + 1)
    if to_text(data, Findings(path)) != skill.source:
        message = "The file has changed since it was read."
        raise InputError(Problem(message, "Run the command again.", skill.path))
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode()
    message = "The file is not UTF-8, so a new description cannot be written into it."
    raise InputError(Problem(message, "Save it as UTF-8.", skill.path))


def _edits(skill: Skill, text: str, description: str) -> Iterator[str]:
    """Yield ways to put the description into the text, the least intrusive first."""
    first_line_end = _LINE_END.search(text)
    line_end = first_line_end[0] if first_line_end else "\n"
    start, end = _yaml_span(skill, text)
    for keys in _edits_of_keys(text[start:end], skill.description, description, line_end):
        if end:
            yield text[:start] + keys + text[end:]
        else:
            yield f"---{line_end}{keys}---{line_end}{text}"


def _edits_of_keys(keys: str, old: str, new: str, line_end: str) -> Iterator[str]:
    quoted = json.dumps(new, ensure_ascii=False)
    entry = f"{_KEY}: {quoted}"
    value = _value_in(keys)
    if value and value.start_mark and value.end_mark and value.value.strip() == old:
        start = value.start_mark.index
        # A block's end lies beyond the blank lines that follow it.
        written = keys[start : value.end_mark.index].rstrip()
        rest = keys[start + len(written) :]
        if not written:
            yield f"{keys[:start]} {quoted}{rest}"
        if written and not value.style and _needs_no_quotes(new):
            yield keys[:start] + new + rest
        yield keys[:start] + quoted + rest
    if loose := _LOOSE_ENTRY.search(keys):
        yield keys[: loose.start()] + entry + keys[loose.end() :]
    elif keys.lstrip().startswith("{"):
        yield keys.replace("{", f'{{"{_KEY}": {quoted}, ', 1)
    elif keys and not keys.endswith(("\r", "\n")):
        yield keys + line_end + entry
    else:
        yield keys + entry + line_end


def _yaml_span(skill: Skill, text: str) -> tuple[int, int]:
    """Return where the keys start and end. Both are 0 for Markdown without front matter."""
    if skill.layout != "markdown":
        return 0, len(text)
    head = head_of(skill.source).removesuffix("\n").split("\n")
    if len(head) < 2:
        return 0, 0
    opening_fence = [line.strip() for line in head].index("---")
    line_starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
    return line_starts[opening_fence + 1], line_starts[len(head) - 1]


def _value_in(keys: str) -> yaml.ScalarEvent | None:
    """Find the value of the outermost `description`, if the YAML is valid as far as that."""
    depth = 0
    # The outermost mapping's keys and values take turns.
    nodes: list[yaml.Event] = []
    with suppress(yaml.YAMLError):
        for event in yaml.parse(keys, Loader=yaml.SafeLoader):
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                nodes.append(event)
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
    for key, value in zip(nodes[::2], nodes[1::2], strict=False):
        if getattr(key, "value", None) == _KEY and isinstance(value, yaml.ScalarEvent):
            return value
    return None


def _needs_no_quotes(text: str) -> bool:
    """Tell whether every YAML reader takes this for the same text, also without quotes."""
    if not text[:1].isalpha() or " " not in text:
        return False
    return not text.endswith(":") and ": " not in text and "#" not in text


def _reads_back(data: bytes, skill: Skill, description: str) -> bool:
    """Tell whether a file holds this description, and otherwise the same skill as before."""
    findings = Findings(Path(skill.path))
    try:
        new = parse_skill(to_text(data, findings), findings)
    except InputError:
        return False
    old = parse_skill(skill.source, Findings(findings.path))
    if _is_valid_yaml(old) and not _is_valid_yaml(new):
        return False
    return new.description == description and _all_else(new) == _all_else(old)


def _is_valid_yaml(skill: Skill) -> bool:
    text = head_of(skill.source) if skill.layout == "markdown" else skill.source
    try:
        list(yaml.compose_all(text, Loader=yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return False
    return True


def _all_else(skill: Skill) -> tuple[object, ...]:
    texts = [section.text for section in skill.sections]
    offered_by = (skill.examples, skill.priority, skill.group)
    return skill.name, texts, skill.executor, skill.settings, offered_by
