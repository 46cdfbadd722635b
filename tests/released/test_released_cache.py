"""The release's cache answers the same commands today, with the same JSON and the same files.

Nothing listens at the address that the keys hold, and `--offline` fails on a changed key.
"""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from released_samples import RELEASED, copy_inputs, differences, outputs, printed, sample

COMMANDS = sample("commands.json")
NEED_THE_SANDBOX = {"compare-executor", "compare-text-tools", "compare-workspace"}
# These depend on the clock or on the version of skilleval.
VOLATILE = {"seconds", "age", "skilleval"}
# These follow the rules for a general verdict, which were corrected. tests/stats checks them.
CORRECTED = {"p_adjusted", "cases_needed", "power", "with_twice_the_cases"}


def expected_json(name):
    """Return what the release printed, with the verdicts that were corrected since."""
    expected = printed(name)
    if name == "ablate-against":
        # The old version scores 0%, so no harm from this change could have shown.
        expected["changes"][1]["verdict"] = "untested"
    if name == "ablate-trim":
        # A trim no longer tests its removals one by one, and ties can settle these cases.
        expected["calls"]["cached"] = 200
        for row in (1, 11):
            expected["comparisons"][row]["these_cases"] = "equivalent"
    return expected


@pytest.fixture
def released_cache(project, tmp_path_factory):
    """Import the release's export once, and give each test its own copy of that cache."""
    imported = tmp_path_factory.getbasetemp() / "released-home"
    home = Path(os.environ["SKILLEVAL_HOME"])
    if imported.exists():
        shutil.copytree(imported, home)
    else:
        assert project.run("cache", "import", RELEASED / "cache.jsonl.gz").code == 0
        shutil.copytree(home, imported)


@pytest.mark.usefixtures("released_cache")
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_the_released_result_from_the_released_cache(project, request, name):
    if name in NEED_THE_SANDBOX:
        request.getfixturevalue("sandboxed")
    released = COMMANDS[name]
    arguments = shlex.split(released["command"])
    copy_inputs(project)

    result = project.run(*arguments)

    assert result.code == released["exit_code"], result.err
    if "--json" in arguments:
        volatile = VOLATILE | CORRECTED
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
