"""Give each of promptfoo's types of assertion the metric, or the statement, that means the same."""

import csv
import re
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.values import as_text
from skilleval.inputs.dialects import Untranslatable
from skilleval.inputs.dialects.javascript import with_flags_to_python
from skilleval.inputs.findings import Findings
from skilleval.inputs.references import CannotRun
from skilleval.inputs.tree import typed
from skilleval.inputs.unused import is_empty
from skilleval.inputs.yaml_file import parse_yaml

_CONTAINS = tuple(f"{case}contains{mode}" for case in ("", "i") for mode in ("", "-all", "-any"))
ON_TEXT = (*_CONTAINS, "equals", "regex", "starts-with", "is-json", "contains-json", "word-count")
SCRIPTS = ("javascript", "python")
_FACTS = "The answer does not contradict this reference answer: {}"
# The judge is asked whether this statement holds.
JUDGED = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "{}",
    "trajectory:goal-success": "The agent reached this goal: {}",
    "factuality": _FACTS,
    "model-graded-factuality": _FACTS,
}
# We cannot run these. A cell of a CSV file that starts with one is still no expected answer.
_OTHERS = r"""
agent-rubric answer-relevance bleu classifier contains-html contains-sql contains-xml cost
context-faithfulness context-recall context-relevance conversation-relevance finish-reason gleu
guardrails is-html is-refusal is-sql is-valid-[a-z-]+ is-xml latency levenshtein meteor moderation
perplexity perplexity-score pi rouge-[lns] ruby search-rubric similar
similar:(?:cosine|dot|euclidean) tool-call-f1 trace-[a-z-]+ trajectory:[a-z-]+ webhook
"""
# Each is a regular expression for the name of a type.
TYPES = (*ON_TEXT, *SCRIPTS, *JUDGED, "skill-used", *_OTHERS.split())
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
_AN_OBJECT = {"anyOf": [{"type": "object"}, {"type": "array", "contains": {"type": "object"}}]}
_MOST_WORDS = 20_000


def text_metric(name: str, value: Any) -> dict[str, Any]:
    """Return the metric for a type in ON_TEXT, or raise CannotRun."""
    if name.endswith("-json"):
        return _json_metric(name, value)
    if value is None or value in ("", []):
        raise CannotRun("it has no value")
    if name == "word-count":
        return _matching(_word_count_pattern(value))
    if name == "equals":
        if isinstance(value, dict | list):
            return {"type": "json_schema", "schema": {"const": value}}
        return {"type": "exact", "value": as_text(value), "verbatim": True}
    if name in _CONTAINS:
        return _contains_metric(name, value)
    if isinstance(value, dict | list):
        raise CannotRun("its value is no text")
    if name == "starts-with":
        return _matching(rf"\A{re.escape(as_text(value))}")
    try:
        # JavaScript refuses flags in a pattern, but what their author meant is plain.
        return _matching(with_flags_to_python(as_text(value)))
    except Untranslatable as error:
        raise CannotRun(str(error).rpartition("cannot be used: ")[2]) from None


def _matching(pattern: str) -> dict[str, Any]:
    return {"type": "regex", "pattern": pattern, "verbatim": True}


def _contains_metric(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, str) and name.endswith(("-all", "-any")):
        value = _cells_of(value)
    given = value if isinstance(value, list) else [value]
    if not given or any(isinstance(each, dict | list | None) or each == "" for each in given):
        raise CannotRun("its value is no text")
    texts = [as_text(each) for each in given]
    options = {"ignore_case": True} if name.startswith("i") else {}
    if all(text == text.strip() for text in texts):
        mode = "any" if name.endswith("-any") else "all"
        return {"type": "contains", "value": texts, "mode": mode, "verbatim": True, **options}
    # `contains` trims its texts, so that " no " would be found in "note".
    escaped = [re.escape(text) for text in texts]
    if name.endswith("-any") or len(texts) == 1:
        return _matching("|".join(escaped)) | options
    return _matching(r"(?s)\A" + "".join(f"(?=.*?{each})" for each in escaped)) | options


def _cells_of(text: str) -> list[str]:
    try:
        cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    except csv.Error:
        raise CannotRun("its value is too long") from None
    return [cell.strip() for cell in cells if cell.strip()]


def _json_metric(name: str, schema: Any) -> dict[str, Any]:
    if is_empty(schema):
        if name == "is-json":
            return {"type": "json_valid"}
        return {"type": "json_schema", "schema": _AN_OBJECT, "find": True}
    if isinstance(schema, str):
        try:
            schema = typed(parse_yaml(schema, Findings(Path())))
        except InputError:
            schema = None
    if not isinstance(schema, dict):
        raise CannotRun("its value is no JSON Schema")
    # promptfoo reads a schema by this draft.
    schema = {"$schema": _DRAFT_7, **schema}
    if name == "is-json":
        return {"type": "json_schema", "schema": schema}
    return {"type": "json_schema", "schema": {"type": "object", **schema}, "find": True}


def _word_count_pattern(value: Any) -> str:
    bounds = value if isinstance(value, dict) else {"min": value, "max": value}
    least = as_text(bounds.get("min", 0))
    most = as_text(bounds.get("max", ""))
    is_valid = bool(bounds) and bounds.keys() <= {"min", "max"}
    if not is_valid or not re.fullmatch("[0-9]{1,9},[0-9]{0,9}", f"{least},{most}"):
        raise CannotRun("its value is no number of words")
    if int(least) > int(most or _MOST_WORDS) or int(least) > _MOST_WORDS:
        raise CannotRun("its least number of words is too large")
    return rf"\A\s*+(?:\S++\s*+){{{least},{most}}}\Z"
