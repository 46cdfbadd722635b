"""The `check` command asks a judge where a skill contradicts the system prompt."""

import json

from judging import JUDGE


def test_check_quotes_real_conflicts_only(project):
    found = [
        {"skill": "Be brief.", "system": "Answer."},
        {"skill": "Invented.", "system": "Answer."},
    ]
    project.server.script = lambda call: json.dumps({"conflicts": found})
    text = project.run("check", "skill.yaml", "suite.yaml", *project.model[2:], *JUDGE).text
    assert 'says "Be brief.", and the system prompt says "Answer."' in text
    assert "Invented" not in text
