"""The manual's example of an environment runs as it is printed."""

import re

from conftest import ROOT


def first_block(text, language):
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_the_example_of_an_environment_scores_the_model_that_opens_the_lock(project):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    section = page[page.index("## Your own environment") :]
    project.write("suite.yaml", first_block(section, "yaml"))
    project.server.script = lambda call: "42" if call.skilled else "41"
    scripted = f'model="scripted", api_base="{project.server.url}", repeats=1'
    example = {}
    exec(first_block(section, "python").replace('model="local"', scripted), example)
    arms = example["result"]["arms"]
    assert (arms["bare"]["score"], arms["skill"]["score"]) == (0, 1)
