"""The manual's example of a user's own metric works as it is printed."""

import re

import yaml
from conftest import ROOT
from server import judged

import skilleval


def first_block(text, language):
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_the_example_scores_length_and_then_tone(project):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    section = page[page.index("## Your own metric") :]
    example = {}
    exec(first_block(section, "python"), example)
    project.suite(2, **yaml.safe_load(first_block(section, "yaml")))
    project.server.script = judged(
        lambda call: "Gladly!" if call.skilled else "Gladly! " * 51,
        holds=lambda item, document: item == "The answer is friendly.",
    )
    settings = skilleval.Settings(
        model="scripted",
        api_base=project.server.url,
        judge_model="judge",
        metrics={"tone": example["Tone"]},
    )
    arms = skilleval.compare("skill.yaml", "suite.yaml", settings)["arms"]
    assert (arms["bare"]["score"], arms["skill"]["score"]) == (0, 1)
