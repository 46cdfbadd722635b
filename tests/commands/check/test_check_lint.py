"""The `check` command lints every skill in a tree."""

import json

import pytest
from server import MARK, judged

SKILL = f"""---
name: notes
description: Use when: the user has notes. Not for poems.
argument-hint: [file] [style]
x-unknown: {{a: 1}}
---
# Notes
## Rules
{MARK} Reply in a list. See [the guide](references/guide.md).
## Tone
Plain.
"""


def folder(project, evals):
    project.write("notes/SKILL.md", SKILL)
    project.write("notes/references/guide.md", "GUIDE text")
    project.write(
        "notes/evals/evals.json", evals if isinstance(evals, str) else json.dumps(evals, indent=1)
    )


def run(project, command="compare", *flags):
    arguments = (command, "notes", *project.model, "--judge-model", "judge", "--repeats", 1)
    return project.run(*arguments, *flags, "--json")


@pytest.fixture(autouse=True)
def _answers(project):
    project.server.script = judged(lambda call: "alpha" if call.skilled else "no")


def test_check_lints_a_tree(project):
    folder(project, [{"query": "q", "should_trigger": True}])
    project.write(
        "deep/Other/SKILL.md",
        "---\nname: Bad_Name\n---\n[x](gone.md) `scripts/a.py`\n" + "x\n" * 600,
    )
    files = {
        file["path"]: " ".join(file["warnings"])
        for file in project.run("check", ".", "--json").json["files"]
    }
    for words in (
        "when to use",
        "when not",
        "output format",
        "limits",
        "It is long",
        "gone.md and scripts/a.py",
        "lower-case",
        "no `description`",
    ):
        assert words in files["deep/Other/SKILL.md"]
        assert words not in files["notes/SKILL.md"]
    assert "SKILL.md:3: `description` is not valid YAML" in files["notes/SKILL.md"]
    assert "skilleval trigger" in run(project).err
