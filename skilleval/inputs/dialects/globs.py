"""Translate other tools' globs into patterns for the `name` of the `any_file` metric."""

import re

from skilleval.core.text import shorten
from skilleval.inputs.dialects import Untranslatable, checked

_PICOMATCH_PART = re.compile(r"\\.|\{[^{}]*,[^{}]*\}|\[[^\]\[/]+\]|\*+|.", re.DOTALL)
# These are extglobs, groups, ranges such as {1..3}, nested brackets, and a negation of the whole.
_PICOMATCH_EXTRAS = re.compile(r"[()|]|\{[^}]*(\.\.|\{|/)|\[\[|^!")


def from_dotnet(glob: str) -> str:
    """Translate a glob of FileSystemGlobbing, which ignores case and knows only * and **."""
    path = glob.replace("\\", "/").lstrip("/")
    if path.endswith("/"):
        path += "**"
    segments = []
    for segment in path.split("/"):
        if segment.startswith("**."):
            segments += ["**", segment[1:]]
        elif segment != ".":
            segments.append("*" if segment == "*.*" else segment)
    parts = [each if each == "**" else _with_stars(each) for each in segments]
    return "(?i)" + _joined(parts)


def from_picomatch(glob: str) -> str:
    """Translate a glob of picomatch, with its option `dot`."""
    if _PICOMATCH_EXTRAS.search(glob):
        raise Untranslatable(f"the glob '{shorten(glob)}' uses more than *, ?, [] and {{a,b}}")
    segments = glob.removeprefix("./").split("/")
    parts = [each if each == "**" else _picomatch_segment(each) for each in segments]
    return checked(lambda: _joined(parts), "glob", glob)


def _with_stars(segment: str) -> str:
    return "[^/]*".join(map(re.escape, segment.split("*")))


def _picomatch_segment(segment: str) -> str:
    return "".join(map(_picomatch_part, _PICOMATCH_PART.findall(segment)))


def _picomatch_part(part: str) -> str:
    if part.startswith("*"):
        return "[^/]*"
    if part == "?":
        return "[^/]"
    if len(part) == 1 or part.startswith("\\"):
        return re.escape(part[-1])
    if part.startswith("{"):
        return f"(?:{'|'.join(map(_picomatch_segment, part[1:-1].split(',')))})"
    # A path such as pages/[id].js also matches itself.
    return f"(?:{re.escape(part)}|(?!/){part})"


def _joined(segments: list[str]) -> str:
    *folders, last = segments or [""]
    start = "".join("(?:.*/)?" if each == "**" else f"{each}/" for each in folders)
    return rf"\A{start}{'.+' if last == '**' else last}\Z"
