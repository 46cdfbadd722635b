"""An extractor that cannot keep the format stops the command in a way that no rerun can mend."""

import pytest
from players import by_model


@pytest.mark.parametrize("flags", [(), ("--study", "format", "--skill", "skill.yaml")])
def test_an_extractor_that_never_keeps_the_format(project, flags):
    project.suite(4)
    project.server.script = by_model(lambda call: "no", mute=lambda call: "Hm.")

    result = project.run(
        "extract", "suite.yaml", *project.model, "--extractor-model", "mute", "--json", *flags
    )

    assert result.code == 3
    assert result.json["stop_kind"] == "unusable_replies"
