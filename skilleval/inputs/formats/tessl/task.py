"""Read what a task.md holds besides its words: files that it spells out, and downloads."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

# A line such as `===== FILE: inputs/a.txt =====` starts a file, and `===== END FILE =====` ends it.
_MARK = re.compile(
    r"^={3,} *(?:FILE: *+(.{1,300}?)|END\b[^=\n]*+) *+={3,}+[ \t]*$\n?", re.MULTILINE
)
_ANY_SECTION = re.compile(r"\n\n## ")
# A Markdown file has headings of its own, so only one that tasks usually have can end it.
_USUAL_SECTION = re.compile(r"\n\n## (?:Output Specification|Your Task|Task)\n")
_FENCED = re.compile(r"\s*(`{3,})[\w+-]*[ \t]*\n(.*\n)\1\s*", re.DOTALL)
_NAME = re.compile(r"[\w.@+\[\]()$/ -]{1,200}")
_CODE_BLOCK = re.compile(r"^ *```[\w+-]*[ \t]*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_DOWNLOAD = re.compile(r"^[ \t]*(?:curl\b.* -\w*[oO]\b|wget |git clone )", re.MULTILINE)
_ADDRESS = re.compile(r"https?://(?!localhost|127\.|[\w.-]*example\.)")


@dataclass
class Task:
    files: dict[str, str] = field(default_factory=dict)
    # These stand where a file's name should, and are none.
    unusable_names: list[str] = field(default_factory=list)
    # It tells the agent to fetch its input from the internet.
    downloads: bool = False


def read_task(text: str) -> Task:
    task = Task()
    marks = list(_MARK.finditer(text))
    words = text[: marks[0].start()] if marks else text
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        content = text[mark.end() : following.start() if following else len(text)]
        if mark[1] is None:
            words += content
            continue
        name = mark[1].strip("` ")
        if following is None:
            # With no mark at its end, nobody can be sure where the task's own words go on.
            words += content
            heading = _USUAL_SECTION if name.endswith(".md") else _ANY_SECTION
            content = heading.split(content, maxsplit=1)[0]
        if _is_usable(name, task.files):
            task.files[str(PurePosixPath(name))] = _without_fence(content)
        else:
            task.unusable_names.append(name)
    blocks = _CODE_BLOCK.findall(words)
    task.downloads = any(_DOWNLOAD.search(block) and _ADDRESS.search(block) for block in blocks)
    return task


def _is_usable(name: str, earlier: dict[str, str]) -> bool:
    path = PurePosixPath(name)
    is_remark = " (" in name and name.endswith(")")
    if not _NAME.fullmatch(name) or len(name.encode()) > 250 or is_remark or name.endswith("/"):
        return False
    if path.is_absolute() or ".." in path.parts or not path.parts:
        return False
    others = map(PurePosixPath, earlier)
    return not any(path.is_relative_to(other) or other.is_relative_to(path) for other in others)


def _without_fence(content: str) -> str:
    fenced = _FENCED.fullmatch(content)
    if fenced and f"\n{fenced[1]}" not in fenced[2]:
        return fenced[2]
    return content.rstrip("\n") + "\n" if content.strip() else ""
