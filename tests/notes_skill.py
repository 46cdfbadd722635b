"""Provides `notes`, a SKILL.md folder with a reference file and evals of any shape."""

import json

from server import MARK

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
