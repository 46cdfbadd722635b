"""Translate the graders that are code. Their code is only read here, and runs in the sandbox."""

import ast
import builtins
import re
import warnings
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from skilleval.core.files import is_file, is_within, read_start
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.waza.checks import Check, Place, left_out, place_of
from skilleval.inputs.formats.waza.values import Keys
from skilleval.inputs.limits import MAX_REFERENCE
from skilleval.inputs.setup import SCRIPT_SUFFIXES

_PYTHON_NAMES = {"output", "tool_calls", "re", *vars(builtins)}
# These hold Copilot's own events and timing.
_NOT_KEPT = re.compile(r"(?<![\w.])(transcript|errors|duration_ms|outcome)\b")
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_LOADING = re.compile(r"""["'.]skill\b(?![-/ ])|SKILL\.md""")
_RESULT_OF_A_CALL = re.compile(r"""(\[|get\()["'](result|success)["']|\.(result|success)\b""")
_OTHER_TOOL = re.compile(r"""name["'\])]*\s*[=!]==?\s*["'](?!(?:bash|view|create|edit)["'])(\w+)""")
_PATH = re.compile(r"[\w./-]{1,200}")


def code(config: Keys, suite: Findings) -> Iterator[Check]:
    language = config.text("language").lower() or "python"
    for expression in config.texts("assertions"):
        metric = {"type": "waza_code", "expression": expression, "language": language}
        yield Check(expression.strip(), metric, _why_it_cannot_run(expression, language))


def _why_it_cannot_run(expression: str, language: str) -> str:
    """Find what would make an expression give every arm the same result, or favour one."""
    if language not in ("python", "javascript"):
        return f"waza has no language '{language}'"
    if "tool_calls" in expression:
        if _LOADING.search(expression):
            return "loading a skill does not count toward the score"
        if _RESULT_OF_A_CALL.search(expression):
            return "the results of calls cannot be checked"
        if other := _OTHER_TOOL.search(expression):
            return f"only Copilot has the tool {other[1]}"
    if language == "javascript":
        unknown = _NOT_KEPT.findall(_QUOTED.sub("", expression))
    else:
        try:
            unknown = sorted(_free_names(expression) - _PYTHON_NAMES)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return "it is not a Python expression"
    return f"there is no `{unknown[0]}` here" if unknown else ""


def _free_names(expression: str) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(expression.strip(), mode="eval")))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return {name.id for name in names} - bound


def program(config: Keys, suite: Findings) -> Iterator[Check]:
    words = [config.text("command"), *config.texts("args")]
    label = " ".join(" ".join(words).split())
    timeout = int(config.number("timeout") or 0)
    if not words[0] or "\0" in label:
        return
    home = suite.path.parent
    named = _PATH.findall(label)
    places = [place for word in named if (place := _file_named(word, home))]
    files = _with_neighbours(places, home)
    scripts = [home / name for name in files if name.endswith(SCRIPT_SUFFIXES)]
    texts = [read_start(script, MAX_REFERENCE).decode(errors="replace") for script in scripts]
    outside = [word for word in _PATH.findall(" ".join([label, *texts])) if _is_outside(word, home)]
    is_script_lost = not places and any(word.endswith(SCRIPT_SUFFIXES) for word in words[:2])
    if outside or is_script_lost:
        lost = outside[0] if outside else "its script"
        yield left_out(f"runs {label}", f"{lost} is not in the suite's folder")
        return
    metric: dict[str, object] = {"type": "waza_program", "command": words}
    if files:
        metric |= {"files": files, "under": places[0].under or "."}
    if timeout > 0:
        metric["timeout"] = timeout
    yield Check(f"runs {label}", metric)


def _file_named(word: str, home: Path) -> Place | None:
    place = place_of(word, home)
    return place if place and (home / place.name).is_file() else None


def _with_neighbours(places: list[Place], home: Path) -> list[str]:
    """List these files, and those beside a script in a folder such as graders/."""
    names = {place.name for place in places}
    for name in sorted(names):
        folder = PurePosixPath(name).parent
        if name.endswith(SCRIPT_SUFFIXES) and folder.parts:
            beside = [path for path in (home / folder).iterdir() if is_within(path, home)]
            kept = [path for path in beside if path.is_file() and not path.name.startswith(".")]
            names |= {str(folder / path.name) for path in kept}
    return sorted(names)


def _is_outside(word: str, home: Path) -> bool:
    """Tell whether this is the path of a script elsewhere in the repository."""
    if "/" not in word or word.startswith("/") or not word.endswith(SCRIPT_SUFFIXES):
        return False
    if place_of(word, home):
        return False
    return any(is_file(folder / word) for folder in [home, *home.resolve().parents[:4]])
