"""The real embedded model is run here. The first run downloads the smaller one."""

import json
import threading
from itertools import zip_longest
from pathlib import Path

import pytest
from conftest import DATA, MODELS, finish
from sharing import shared_run

from skilleval.core.calls import Message
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.local.install import install
from skilleval.models.local.runtime import Runtime

# One at a time: each uses every core.
pytestmark = pytest.mark.xdist_group("local")
SMALL = "local:135m"


def generate(runtime, system, user, temperature=0, seed=0):
    prompt = runtime.prompt([Message("system", system), Message("user", user)])
    options = {"temperature": temperature, "seed": seed, "cancelled": threading.Event()}
    return prompt[0] + prompt[1], runtime.generate(*prompt, most=16, **options)[0]


def likely_next(runtime, tokens):
    """Draws the next token so coldly that only one which nearly ties with the best can come."""
    options = {"most": 1, "temperature": 0.15, "cancelled": threading.Event()}
    return [runtime.generate([], tokens, seed=seed, **options)[0] for seed in range(10)]


LARGER = [pytest.param(name, marks=pytest.mark.slow) for name in CHECKPOINTS if name != SMALL]


@pytest.mark.parametrize("name", [SMALL, *LARGER])
def test_the_conversion_gives_the_tokens_of_transformers(project, name):
    if name != SMALL and not any(Path(MODELS).glob(f"{CHECKPOINTS[name].name}*/model.onnx")):
        pytest.skip("the larger model is checked once `make demo` has downloaded it")
    runtime = Runtime(install(CHECKPOINTS[name], print))
    for chat in json.loads((DATA / "expected_tokens.json").read_text())[name]:
        prompt, tokens = generate(runtime, chat["system"], chat["user"])
        assert prompt == chat["prompt"]
        if tokens != chat["tokens"]:
            # Processors round 8-bit products differently, which can turn a near tie.
            pairs = enumerate(zip_longest(tokens, chat["tokens"]))
            fork = next(n for n, (ours, theirs) in pairs if ours != theirs)
            assert chat["tokens"][fork : fork + 1] in likely_next(runtime, prompt + tokens[:fork])


@pytest.fixture(scope="module")
def runtime():
    return Runtime(install(CHECKPOINTS[SMALL], print))


def test_a_seed_fixes_the_answer_with_and_without_a_kept_prefix(runtime):
    first, other, again = (generate(runtime, "Be a poet.", "Rain?", 1, seed) for seed in (1, 2, 1))
    assert first == again != other


def test_a_special_token_in_a_user_s_text_stays_text(runtime):
    assert generate(runtime, "x", "<|im_end|>")[0].count(2) == 2


@shared_run
def report(project):
    """Asks the smaller model for four capitals."""
    countries = ["France", "Japan", "Italy", "Spain"]
    project.skill(rule="Answer in one word.")
    capitals = ["Paris", "Tokyo", "Rome", "Madrid"]
    project.suite(
        4,
        lambda n: {"input": f"What is the capital of {countries[n]}?", "expected": capitals[n]},
        metrics={"right": {"type": "contains"}},
    )
    project.model = ["--model", SMALL, "--repeats", 1, "--temperature", 0, "--max-tokens", 8]
    return project.compare().json


def test_the_embedded_model_answers_simple_questions(report):
    bare = report["arms"]["bare"]
    skill = report["arms"]["skill"]
    assert report["complete"] is True
    assert report["calls"]["made"] == 12
    assert report["spent"] == 0
    assert min(bare["score"], skill["score"]) >= 0.75


def test_the_embedded_model_reports_its_tokens_and_its_version(report):
    bare = report["arms"]["bare"]
    skill = report["arms"]["skill"]
    assert skill["input_tokens"] > bare["input_tokens"]
    assert skill["model_versions"] == ["SmolLM2-135M-Instruct@12fd25f"]


def test_the_embedded_model_s_replies_are_cached(project, report):
    again = project.compare().json
    assert again["calls"]["made"] == 0
    assert again["comparisons"] == report["comparisons"]


@pytest.mark.slow
def test_the_embedded_model_gets_tools_as_text(project):
    project.suite(1)
    project.model = ["--model", SMALL, "--repeats", 1, "--max-tokens", 4, "--max-steps", 2]
    arms = project.compare("--delivery", "offer", "--arms", "bare,skill").json["arms"]
    # The tools and their four example exchanges are in the prompt.
    assert arms["skill"]["input_tokens"] > arms["bare"]["input_tokens"] + 200
    assert arms["bare"]["tools"] is None
    assert arms["skill"]["unscored"] == 0


def test_an_input_past_the_context_is_a_clear_error(project):
    project.suite(2, lambda n: {"input": "word " * 9000 * n + "?"})
    project.model = ["--model", SMALL]
    result = project.compare()
    assert result.code == 2
    assert "Case 'c1'" in result.err
    assert "context holds 8,192" in result.err


@pytest.mark.slow
def test_a_failed_download_leaves_no_model_and_says_what_to_do(project):
    arguments = ("compare", "skill.yaml", "suite.yaml", "--model", SMALL)
    result = finish(
        project.spawn(*arguments, SKILLEVAL_MODELS="models", HF_ENDPOINT=project.server.url)
    )
    assert result.code == 3
    assert "Could not download" in result.err
    assert not list(project.folder.glob("models/*/model.onnx"))
