"""BFCL's multi-turn tasks (Berkeley Function Calling Leaderboard; Apache-2.0), as text.

Its simulators and its checker pass call strings to eval() and keep their state in globals. So
calls are parsed here and written anew from literals, and each run of them has a sandbox to itself.
"""

import ast
import json
import re
import warnings
from collections.abc import Collection
from functools import cache
from typing import Any

from skilleval.core.contents import cut
from skilleval.core.errors import CallFailed, InputError
from skilleval.core.trials import Task
from skilleval.environments.base import Environment
from skilleval.environments.bfcl_setup import CATEGORIES, RELEASE, folder, is_installed

_TASK = re.compile(rf"\s*multi_turn_({'|'.join(CATEGORIES)})_(1?\d?\d)\s*")
# BFCL's own harness allows as many.
_STEPS_A_TURN = 20
_LONGEST_RESULT = 20_000
_HOW = (
    "To call functions, reply with nothing but a list of calls, such as [f(a=1), g(b='x')]. You "
    "get their results. When the request is done, or cannot be, reply in words, with no call."
)
_RUN = """
import json, sys
package, entry, turns, truth = json.load(sys.stdin)
sys.path.insert(0, package)
from bfcl_eval.eval_checker.multi_turn_eval import multi_turn_checker, multi_turn_utils
if truth is None:
    calls = [call for turn in turns for step in turn for call in step]
    results, _ = multi_turn_utils.execute_multi_turn_func_call(
        calls, entry["initial_config"], entry["involved_classes"], "trial", entry["id"],
        long_context="long_context" in entry["id"])
    last = next(turn[-1] for turn in reversed(turns) if turn)
    found = [result[:60_000 // len(last)] for result in results[-len(last):]]
else:
    found = multi_turn_checker.multi_turn_checker(turns, truth, entry, "", "trial")["valid"]
print("\\n" + json.dumps(found, ensure_ascii=False))
"""


class Bfcl(Environment):
    # The package's release, and then our own count of changes to this adapter.
    version = f"{RELEASE}, 1"
    max_steps = 60
    needs_sandbox = True

    def check_task(self, reference: str) -> None:
        if not _TASK.fullmatch(reference):
            raise InputError("Write it like 'multi_turn_base_0'.")

    def prepare(self) -> None:
        if not is_installed():
            raise InputError("BFCL is not installed. Run: skilleval setup bfcl")

    async def reset(self, task: Task, seed: int) -> str:
        self._entry = entry_of(task.input.strip())
        self._documents = _documents(tuple(self._entry["involved_classes"]))
        # By turn, the functions that are withheld until then.
        self._late: dict[str, list[str]] = self._entry.get("missed_function", {})
        withheld = {name for names in self._late.values() for name in names}
        offered = [name for name in self._documents if name not in withheld]
        # This holds the calls of each step of each turn.
        self._turns: list[list[list[str]]] = [[]]
        return f"{self._described(offered)}\n\n{_HOW}\n\nRequest: {self._request()}"

    async def step(self, action: str) -> tuple[str, bool]:
        calls = calls_in(action)
        if calls is None or len(self._turns[-1]) == _STEPS_A_TURN:
            return self._next_turn()
        try:
            # A withheld function works if it is guessed, as in BFCL's own harness.
            self._turns[-1].append([_written(call, self._documents) for call in calls])
        except ValueError as error:
            return f"Nothing was run: {error}.", False
        try:
            results = await self._run(truth=None)
        except TimeoutError as error:
            self._turns[-1].pop()
            return f"Nothing was run: {error}.", False
        return "\n".join(cut(result, _LONGEST_RESULT) for result in results), False

    async def reward(self) -> float:
        truth = gold_of(self._entry["id"])
        while len(self._turns) < len(truth):
            self._turns.append([])
        return float(await self._run(truth))

    def _next_turn(self) -> tuple[str, bool]:
        if len(self._turns) == len(self._entry["question"]):
            return "That was the last request.", True
        self._turns.append([])
        added = self._late.get(str(len(self._turns) - 1))
        if added:
            return f"{self._described(added)}\n\nThese are new. Try the last request again.", False
        return f"Request: {self._request()}", False

    def _request(self) -> str:
        messages = self._entry["question"][len(self._turns) - 1]
        return "\n".join(message["content"] for message in messages)

    def _described(self, names: list[str]) -> str:
        return "\n".join(["Functions:", *(self._documents[name] for name in names)])

    async def _run(self, truth: list[list[str]] | None) -> Any:
        """Run every call so far. Return the last step's results, or whether they match `truth`."""
        stdin = json.dumps([str(folder()), self._entry, self._turns, truth])
        ran = await self.run(["python", "-c", _RUN], stdin=stdin, readable=[folder()])
        if ran.stopped:
            raise TimeoutError(ran.stopped)
        if ran.code:
            raise CallFailed(f"BFCL's code failed: {ran.fault}")
        last_line = ran.out.rstrip("\n").rpartition("\n")[2]
        return json.loads(last_line)


def calls_in(action: str) -> list[ast.Call] | None:
    """Return the calls in a reply, or None if it is a reply in words."""
    text = re.sub(r"^```\w*|```$", "", action.strip()).strip("` \n")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    nodes = tree.elts if isinstance(tree, ast.List | ast.Tuple) else [tree]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return calls if calls and len(calls) == len(nodes) else None


def _written(call: ast.Call, known: Collection[str]) -> str:
    """Write a call anew from its literals, so that nothing else reaches BFCL's eval()."""
    if not isinstance(call.func, ast.Name) or call.func.id not in known:
        raise ValueError(f"there is no function {ast.unparse(call.func)[:60]}")
    try:
        given = [repr(ast.literal_eval(value)) for value in call.args]
        for keyword in call.keywords:
            if keyword.arg is None:
                raise ValueError("A mapping is unpacked with **.")
            given.append(f"{keyword.arg}={ast.literal_eval(keyword.value)!r}")
    except (ValueError, TypeError, RecursionError):
        raise ValueError(f"the arguments of {call.func.id} must be plain values") from None
    return f"{call.func.id}({', '.join(given)})"


@cache
def _rows(file: str) -> list[dict[str, Any]]:
    text = (folder() / "bfcl_eval/data" / file).read_text(encoding="utf-8")
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def entry_of(name: str, under: str = "") -> dict[str, Any]:
    category = name.rpartition("_")[0]
    rows = _rows(f"{under}BFCL_v4_{category}.json")
    return next(row for row in rows if row["id"] == name)


def gold_of(name: str) -> list[list[str]]:
    """Return the right calls for each turn."""
    return list(entry_of(name, "possible_answer/")["ground_truth"])


def _documents(classes: tuple[str, ...]) -> dict[str, str]:
    """Return the description of each function of these simulators, by its name."""
    config = folder() / "bfcl_eval/constants/executable_backend_config.py"
    first = ast.parse(config.read_text(encoding="utf-8")).body[0]
    assert isinstance(first, ast.Assign)
    files = ast.literal_eval(first.value)
    rows = [row for name in classes for row in _rows(f"multi_turn_func_doc/{files[name]}")]
    return {row["name"]: _document(row) for row in rows}


def _document(row: dict[str, Any]) -> str:
    """Describe a function, without its result's schema or the paragraph that its class repeats."""
    schema = row["parameters"]
    description = row["description"].rpartition("Tool description: ")[2].strip()
    lines = [f"{row['name']}: {description}"]
    for name, parameter in schema["properties"].items():
        kind = parameter["type"]
        if name not in schema.get("required", ()):
            kind += ", optional"
        line = f"  {name} ({kind}): {parameter.get('description', '').strip()}"
        rest = {key: parameter[key] for key in parameter if key not in ("type", "description")}
        if rest:
            line += f" {json.dumps(rest)}"
        lines.append(line)
    return "\n".join(lines)
