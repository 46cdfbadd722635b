"""An editor that can give no usable reply stops the command in a way that no rerun can mend."""

from players import by_model
from server import Fault


def test_an_editor_whose_context_always_overflows(project):
    project.suite(30)
    project.server.script = by_model(
        lambda call: "no", editor=lambda call: Fault(400, "maximum context length")
    )

    result = project.run(
        "evolve", "skill.yaml", "suite.yaml", *project.model, "--editor-model", "editor", "--json"
    )

    assert result.code == 3
    assert result.json["stop_kind"] == "unusable_replies"
