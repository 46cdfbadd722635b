"""Have a model draft cases for a skill."""

import json
import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from skilleval.core.errors import CallFailed, InputError, Problem, RunStopped
from skilleval.core.files import write_whole
from skilleval.core.inputs import Case, Skill
from skilleval.core.text import encodable
from skilleval.experiment.arms import skill_text
from skilleval.inputs.discover import evals_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.lint import SHARES
from skilleval.inputs.published_shapes import ASSERTIONS, EXPECTED, LISTS, PROMPTS, entries_of
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.inputs.text_file import read_text
from skilleval.runs.context import RunContext
from skilleval.runs.folder import slug
from skilleval.runs.loop import run_async
from skilleval.scoring.asking import ask_for
from skilleval.scoring.scorer import Scorer
from skilleval.scoring.spelling import fold

_BATCH = 10
_REFERENCES = 30_000
_KINDS = {
    "typical": "everyday requests that this description covers",
    "edge": "requests that it covers, but unusual, terse, messy or incomplete",
    "adversarial": "requests that it covers, with a false premise or a push toward a mistake",
    "irrelevant": "near misses: they share its words or field, and it does not cover them",
}
_WRITE_PROMPTS = """\
You write test requests for an assistant. The user's message is JSON: the description of something \
that the assistant can do, the kind of request wanted, how many, and requests that exist already.

Write them as different people really would, each complete in itself, with any data that it needs. \
Do not quote the description, name a skill, or repeat an existing request in other words.

Reply with JSON alone: {"prompts": ["...", "..."]}"""
_WRITE_ASSERTIONS = """\
You write checks for test requests. The user's message is JSON: a skill with its reference files, \
some existing cases to match in style, and the requests.

For each request write 2 to 5 assertions about a good answer. Each is one fact that a reader can \
verify from the answer alone. None may say that the skill was loaded or followed. For a request \
marked "irrelevant", assert that it is answered well, and without the skill's habits.

Reply with JSON alone, one list for each request, in order:
{"assertions": [["...", "..."], ["..."]]}"""

# Stratum, prompt, assertions.
Draft = tuple[str, str, list[str]]


def draft_suite(
    context: RunContext, path: Path, cases: int, folder: Path, extend: bool
) -> tuple[Path, int]:
    skill = load_skill(Findings(path))
    if not skill.description:
        raise InputError(
            Problem("Prompts are drafted from the description.", "Add one.", skill.path)
        )
    evals, existing = evals_of(Path(skill.path)), list[Case]()
    if evals:
        scorer = Scorer(evals.parent, context.settings.metrics)
        existing += load_suite(Findings(evals), scorer, may_be_empty=True).cases
    if extend and skill.layout != "markdown":
        raise InputError("--extend is for a SKILL.md folder. Leave it out to write a new suite.")
    own = Path(skill.path).parent / "evals/evals.json"
    target = (
        (evals or own)
        if extend
        else Path(context.settings.out or folder / f"{slug(skill.name)}-suite.yaml")
    )
    if not extend and target.exists():
        raise InputError(Problem("This file exists.", "Name another with --out.", str(target)))
    if extend:
        _extended(evals, skill, [])  # A file that cannot be extended is refused before any spend.
    context.model.get_ready()
    try:
        drafts = run_async(_draft(context, skill, existing, cases))
    except CallFailed as failure:
        raise RunStopped(f"The model could not draft: {failure}. Nothing was written.") from None
    if not drafts:
        raise RunStopped("The model only repeated existing cases. Nothing was written.")
    text = (
        _extended(evals, skill, drafts) if extend else _as_suite(skill, drafts, context.model.name)
    )
    # Half a surrogate pair in the old entries goes back as the escape that it was.
    write_whole(target, text.encode(errors="backslashreplace"))
    return target, len(drafts)


def _quota(existing: list[Case], cases: int) -> Counter[str]:
    """Toward 50/30/10/10 for the old and the new together."""
    have, quota = Counter(case.stratum for case in existing), Counter[str]()
    for _ in range(cases):
        quota[min(SHARES, key=lambda name: (have[name] + quota[name] + 0.5) / SHARES[name])] += 1
    return quota


def _texts(value: Any) -> list[str]:
    if not isinstance(value, list) or not "".join(value).strip():
        raise ValueError(value)
    return [encodable(text.strip()) for text in value if text.strip()]


def _is_new(prompt: str, known: list[str]) -> bool:
    matcher = SequenceMatcher(None, b=re.findall(r"\w+", fold(prompt)), autojunk=False)
    for other in known:
        matcher.set_seq1(re.findall(r"\w+", fold(other)))
        if matcher.quick_ratio() > 0.85 and matcher.ratio() > 0.85:
            return False
    return True


async def _draft(
    context: RunContext, skill: Skill, existing: list[Case], cases: int
) -> list[Draft]:
    request: dict[str, Any] = {"temperature": context.settings.temperature, "arm": "drafter"}
    request |= {"seed": context.settings.seed, "max_tokens": context.settings.max_tokens}
    known, drafts = [case.input for case in existing], list[Draft]()
    for stratum, wanted in _quota(existing, cases).items():
        prompts, idle = list[str](), 0
        while len(prompts) < wanted and idle < 3:
            # The description alone: a prompt that echoes the body would flatter the skill.
            data: dict[str, Any] = {"description": skill.description, "kind": _KINDS[stratum]}
            data |= {"count": min(_BATCH, wanted - len(prompts)), "try": idle}
            data["existing"] = [text[:200] for text in known[-60:]]
            idle += 1
            for prompt in await ask_for(
                context.model, _WRITE_PROMPTS, data, "prompts", _texts, **request
            ):
                if len(prompts) < wanted and _is_new(prompt, known):
                    prompts.append(prompt)
                    known.append(prompt)
                    idle = 0
        for start in range(0, len(prompts), _BATCH):
            batch = prompts[start : start + _BATCH]
            drafts += await _with_assertions(context, skill, existing, stratum, batch, request)
        context.observer.say(f"Drafted {len(drafts)} of {cases} cases.")
    return drafts


async def _with_assertions(
    context: RunContext,
    skill: Skill,
    existing: list[Case],
    stratum: str,
    prompts: list[str],
    request: Any,
) -> list[Draft]:
    share = _REFERENCES // max(1, len(skill.files))
    data = {
        "skill": skill_text(skill),
        "references": {name: text[:share] for name, text in skill.files.items()},
        "existing": [
            {
                "request": case.input,
                "assertions": [
                    item["text"]
                    for spec in case.metrics or ()
                    for item in spec.options.get("items", ())
                ],
            }
            for case in existing[:5]
        ],
        "requests": [{"kind": stratum, "text": prompt} for prompt in prompts],
    }

    def read(lists: Any) -> list[Draft]:
        return [
            (stratum, prompt, _texts(each)) for prompt, each in zip(prompts, lists, strict=True)
        ]

    return await ask_for(context.model, _WRITE_ASSERTIONS, data, "assertions", read, **request)


def _as_suite(skill: Skill, drafts: list[Draft], model: str) -> str:
    cases = [
        {"id": f"d{n}", "drafted": True, "stratum": stratum, "input": prompt, "assertions": checks}
        for n, (stratum, prompt, checks) in enumerate(drafts, 1)
    ]
    note = f"Model-written by {model}. Review each case, then remove its `drafted`."
    suite = {"format": 1, "name": skill.name, "version": 1, "description": note, "cases": cases}
    return yaml.safe_dump(suite, sort_keys=False, allow_unicode=True, width=100)


def _extended(evals: Path | None, skill: Skill, drafts: list[Draft]) -> str:
    """New entries take the keys of the old ones, which stay as they are."""
    source = read_text(Findings(evals)) if evals else ""
    tree = (json.loads(source, strict=False) if source.strip() else {}) or (
        [] if "[" in source else {}
    )
    if tree == {}:
        tree = {"skill_name": skill.name, "evals": []}
    entries = entries_of(tree)
    if entries is None or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(Problem("--extend takes a published shape.", "Leave it out.", str(evals)))
    if isinstance(tree, dict) and not any(tree.get(key) is entries for key in LISTS):
        # One case alone becomes a list, which keeps its name for the skill.
        tree = (
            {"skill_name": tree["skill_name"], "evals": entries}
            if "skill_name" in tree
            else entries
        )
    like: Any = {key: value for entry in entries for key, value in entry.items()}
    like = like or {"id": 0, "prompt": "", "assertions": []}
    if not like.keys() & set(PROMPTS):
        raise InputError(
            Problem("--extend takes cases with a prompt.", "Leave it out.", str(evals))
        )
    prompt_key = next((key for key in PROMPTS if key in like), "prompt")
    checks_key = next((key for key in ASSERTIONS if key in like), None)
    as_objects = any(isinstance(each, dict) for each in like.get(checks_key) or ())
    taken = {str(entry.get("id")) for entry in entries}
    number = max((int(name) for name in taken if name.isdecimal()), default=0)
    for stratum, prompt, checks in drafts:
        while f"drafted-{(number := number + 1)}" in taken:
            pass
        entry: dict[str, Any] = {}
        if "id" in like:
            entry["id"] = number if isinstance(like["id"], int) else f"drafted-{number}"
        entry[prompt_key] = prompt
        if "expected_skill" in like:
            entry["expected_skill"] = None if stratum == "irrelevant" else skill.name
        if checks_key == "assert":
            entry["assert"] = [{"type": "llm-rubric", "value": text} for text in checks]
        elif checks_key:
            entry[checks_key] = [{"text": text} for text in checks] if as_objects else checks
        elif key := next((key for key in EXPECTED if key in like), None):
            entry[key] = " ".join(checks)
        else:
            entry["assertions"] = checks
        entries.append(
            entry | {"should_trigger": stratum != "irrelevant", "stratum": stratum, "drafted": True}
        )
    indent = re.search(r"\n([ \t]+)", source)
    return json.dumps(tree, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
