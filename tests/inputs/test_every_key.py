"""Change any one value of a generated file: what is loaded changes, or a warning names its key."""

import csv
import io
import json
import re
import tempfile
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from skilleval.core.errors import InputError
from skilleval.core.records import replace
from skilleval.experiment.arms import loadable
from skilleval.inputs.assertions import negated, read_assertions
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer

TEXT = st.sampled_from(["red fox", "blue jay", "green frog"])
TEXTS = st.lists(TEXT, min_size=1, max_size=2, unique=True)
# Keys that no format knows.
STRANGE = st.dictionaries(st.from_regex(r"x[a-z]{3,6}", fullmatch=True), TEXT, max_size=1)


def texts(names, value=TEXT):
    return dict.fromkeys(names.split(), value)


def mapping(required, optional, strange=STRANGE):
    known = st.fixed_dictionaries(required, optional=optional)
    return st.builds(dict.__or__, known, strange)


def closed(required, optional):
    """Our own formats refuse a key that they do not know."""
    return mapping(required, optional, st.just({}))


def one_of_keys(names):
    """Draws a mapping with a few of these keys, and at least one."""
    return st.dictionaries(st.sampled_from(names.split()), TEXT, min_size=1, max_size=3)


def merged(*parts):
    return st.tuples(*parts).map(lambda maps: {k: v for each in maps for k, v in each.items()})


TYPE = st.sampled_from(["llm-rubric", "semantic", "contains", "not-regex", "equals"])
ASSERTION = TEXT | merged(
    one_of_keys("text check value description name assertion criteria phrase pattern"),
    mapping({}, {"type": TYPE, "weight": st.just(2), "id": TEXT}),
)
ASSERTIONS = st.lists(ASSERTION, min_size=1, max_size=2)
SHARED = {"tags": TEXTS, "group": TEXT, "expected_skill": TEXT}
SHARED |= texts("critical drafted should_trigger", st.booleans())
PUBLISHED_CASE = merged(
    one_of_keys("prompt question task query"),
    mapping(
        {},
        SHARED
        | texts("id name description input expected expected_output ground_truth expected_script")
        | texts("assertions expectations forbidden_behaviors asertions", ASSERTIONS),
    ),
)
PUBLISHED = mapping(
    {"evals": st.lists(PUBLISHED_CASE, min_size=1, max_size=1)},
    texts("skill_name version system") | {"assertions": TEXTS, "prompts": TEXTS},
)
OPTIONS = mapping({}, texts("prefix suffix provider"))
PROMPTFOO = mapping(
    {
        "prompts": st.sampled_from([["Say {{q}}"], [{"raw": "{{q}} {{r}}", "label": "red fox"}]]),
        "defaultTest": mapping(
            {"vars": mapping({"r": TEXT}, {})}, {"assert": ASSERTIONS, "threshold": st.just(1)}
        ),
        "tests": st.lists(
            mapping(
                {"vars": mapping({"q": TEXT | TEXTS}, {"s": TEXT})},
                {"assert": ASSERTIONS, "options": OPTIONS} | texts("description provider"),
            ),
            min_size=1,
            max_size=1,
        ),
    },
    {"providers": TEXTS, "description": TEXT},
)
METRIC = closed(
    {"type": st.just("contains")},
    {"value": TEXT, "weight": st.just(2), "ignore_case": st.booleans()},
) | closed({"type": st.just("assertions"), "items": st.just([{"name": "a", "check": "b c"}])}, {})
OWN_CASE = closed(texts("id input expected"), SHARED | {"assertions": ASSERTIONS})
OWN_SUITE = closed(
    {"name": TEXT, "metrics": closed({"m": METRIC}, {}), "cases": st.tuples(OWN_CASE).map(list)},
    texts("version system generic") | {"workspace": st.booleans(), "max_steps": st.just(3)},
)
TABLE_ROW = mapping(texts("input expected"), texts("id group notes history expected_tone"))
EXECUTOR = st.just({"type": "http", "url": "http://tool.test/a", "function": "red fox"})
OWN_SKILL = closed(
    {"name": TEXT, "sections": closed({"rule": TEXT}, {"tone": TEXT})},
    texts("description group") | {"examples": TEXTS, "priority": st.just(1), "executor": EXECUTOR},
)
FRONT_MATTER = mapping(
    {"name": TEXT | TEXTS},
    texts("description group examples when_to_use", TEXT | TEXTS) | {"priority": TEXT | st.just(1)},
)


def as_csv(row):
    text = io.StringIO()
    csv.writer(text).writerows([row.keys(), row.values()])
    return text.getvalue()


def as_skill_md(head):
    return f"---\n{yaml.safe_dump(head)}---\nBe brief.\n"


def effect_of(findings):
    """Returns what a run would use, without hashes and kept keys, which any edit changes."""
    if findings.path.name in ("skill.yaml", "SKILL.md"):
        return replace(loadable(load_skill(findings)), settings={})
    suite = load_suite(findings, Scorer(findings.path.parent))
    return replace(suite, hash="", cases=[replace(case, extra={}) for case in suite.cases])


def load(path, text):
    """Returns the effect and the warnings. The effect of a refused file is its errors."""
    path.write_text(text)
    findings = Findings(path)
    try:
        return effect_of(findings), " ".join(each.message for each in findings.warnings)
    except InputError as error:
        return error, ""


def places_in(tree, above=()):
    if not isinstance(tree, dict | list):
        yield above
        return
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield from places_in(tree[key], (*above, key))


def changed_at(tree, place):
    tree = owner = deepcopy(tree)
    for key in place[:-1]:
        owner = owner[key]
    value = owner[place[-1]]
    if isinstance(value, bool):
        owner[place[-1]] = not value
    else:
        owner[place[-1]] = value + 1 if isinstance(value, int) else f"new {value}"
    return tree


def is_named(place, tree, warnings):
    keys = [key for key in place if isinstance(key, str)]
    if re.search(rf"[`'.]{keys[-1]}[`']", warnings):
        return True
    # All that stands below an unknown key is named with it.
    if "asertions" in keys:
        return "`asertions`" in warnings
    # A check that cannot be run is named as a whole.
    for depth, key in enumerate(place[:-1]):
        tree = tree[key]
        if key in ("assertions", "expectations", "forbidden_behaviors", "assert"):
            return cannot_be_run(tree[place[depth + 1]], key) and "cannot be run" in warnings
    return False


def cannot_be_run(assertion, key):
    alone = negated(assertion) if key == "forbidden_behaviors" else assertion
    return bool(read_assertions([alone]).unchecked)


@pytest.mark.parametrize(
    ("name", "trees", "write"),
    [
        ("evals.json", PUBLISHED, json.dumps),
        ("promptfooconfig.yaml", PROMPTFOO, yaml.safe_dump),
        ("suite.yaml", OWN_SUITE, yaml.safe_dump),
        ("cases.csv", TABLE_ROW, as_csv),
        ("cases.jsonl", TABLE_ROW, json.dumps),
        ("skill.yaml", OWN_SKILL, yaml.safe_dump),
        ("SKILL.md", FRONT_MATTER, as_skill_md),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@settings(max_examples=20, phases=[Phase.generate])
@given(data=st.data())
def test_no_key_is_neither_used_nor_named(name, trees, write, data):
    tree = data.draw(trees)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        effect, warnings = load(path, write(tree))
        assert not isinstance(effect, InputError)
        for place in places_in(tree):
            if not is_named(place, tree, warnings):
                other, _ = load(path, write(changed_at(tree, place)))
                assert other != effect, f"{place} is neither used nor named"
