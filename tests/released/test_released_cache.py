"""The release's cache answers the same commands today, with the same JSON and the same files.

Nothing listens at the address that the keys hold, and `--offline` fails on a changed key.
"""

import shlex
from pathlib import Path

import pytest
from released_samples import RELEASED, copy_inputs, differences, outputs, printed, sample

COMMANDS = sample("commands.json")
NEED_THE_SANDBOX = {"compare-executor", "compare-text-tools", "compare-workspace"}
# These depend on the clock or on the version of skilleval.
VOLATILE = {"seconds", "age", "skilleval"}


def expected_json(name):
    """Return what the release printed, with the verdicts that were corrected since."""
    expected = printed(name)
    if name == "ablate-against":
        # The old version scores 0%, so no harm from this change could have shown.
        expected["changes"][1]["verdict"] = "untested"
    return expected


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_the_released_result_from_the_released_cache(project, request, name):
    if name in NEED_THE_SANDBOX:
        request.getfixturevalue("sandboxed")
    released = COMMANDS[name]
    arguments = shlex.split(released["command"])
    copy_inputs(project)
    if "--api-base" in arguments or "--agent" in arguments:
        assert project.run("cache", "import", RELEASED / "cache.jsonl.gz").code == 0

    result = project.run(*arguments)

    assert result.code == released["exit_code"], result.err
    if "--json" in arguments:
        volatile = set(VOLATILE)
        if "--plan" in arguments:
            # This is the plan in sentences.
            volatile.add("text")
        assert differences(result.json, expected_json(name), volatile) == []
    for file in released["writes"]:
        assert without_comments(Path(file).read_bytes()) == without_comments(
            outputs()[f"written/{file}"]
        )


def without_comments(content):
    return [line for line in content.splitlines() if not line.startswith(b"# ")]
