"""The assertions for pytest pass only on evidence, and print the short report otherwise."""

import asyncio
import subprocess
import sys
import tomllib
from unittest import SkipTest

import pytest
from conftest import ROOT
from repository import GUTTED, commit, write_evals, write_skill
from server import MARK, Fault

from skilleval import InputError, Settings
from skilleval.testing import assert_helps, assert_no_regression

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
# So wide a margin lets a gate pass on few trials.
QUICK = {"margin": 0.4, "repeats": 1}
REWORDED = f"Always follow the {MARK}."


@pytest.fixture
def settings(project):
    """Commits a skill that helps, and returns a function that makes settings."""
    write_skill(project, "skills/parcels")
    write_evals(project, "skills/parcels/evals/evals.json", 12)
    commit()
    usual = {"model": "scripted", "api_base": project.server.url, "repeats": 1, "max_cost": 1}
    usual |= {"input_price": 1, "output_price": 5}
    return lambda **changes: Settings(**usual | changes)


def failure_of(assertion, *arguments, **keywords):
    with pytest.raises(AssertionError) as raised:
        assertion(*arguments, **keywords)
    return " ".join(str(raised.value).split())


def helps_fails(settings, skill="skills/parcels"):
    return failure_of(assert_helps, skill, None, settings)


def gate_fails(settings, skill="skills/parcels"):
    return failure_of(assert_no_regression, skill, None, settings, against="main")


def test_a_skill_that_helps_passes_and_its_result_is_returned(settings):
    result = assert_helps("skills/parcels", None, settings())
    assert [row["action"] for row in result["skills"]] == ["keep"]


def test_a_skill_is_run_on_the_suite_that_is_named(settings):
    result = assert_helps("skill.yaml", "suite.yaml", settings(), arms="bare,skill")
    assert result["skills"][0]["suite"] == "suite.yaml"


def test_an_inconclusive_comparison_fails_with_the_short_report(project, settings):
    project.server.script = lambda call: "yes" if call.skilled or call.number else "no"
    assert "Does it help? Not shown" in helps_fails(settings())


def test_a_gain_that_any_prompt_gives_fails(project, settings):
    project.server.script = lambda call: "yes" if call.system else "no"
    assert "a general prompt may do just as well" in helps_fails(settings())


def test_a_gain_fails_while_one_trial_is_unscored(project, settings):
    write_evals(project, "skills/parcels/evals/evals.json", 30)
    usual = project.server.script
    project.server.script = lambda call: (
        Fault(400) if call.skilled and call.number == 7 else usual(call)
    )
    assert "1 trial got no score" in helps_fails(settings())


def test_a_comparison_over_its_budget_fails(settings):
    assert helps_fails(settings(max_cost=0.0002)).startswith("The run did not finish.")


def test_a_folder_fails_if_one_of_its_skills_has_no_cases(project, settings):
    write_skill(project, "skills/labels", name="labels")
    failure = helps_fails(settings(), "skills")
    assert failure.startswith("labels is not shown to help. It has no evals.")


@pytest.mark.parametrize(
    ("assertion", "keywords"), [(assert_helps, {}), (assert_no_regression, {"against": "main"})]
)
def test_nothing_is_spent_without_consent(project, settings, assertion, keywords):
    write_skill(project, "skills/parcels", REWORDED)
    with pytest.raises(InputError, match="cannot ask before it spends"):
        assertion("skills/parcels", None, settings(max_cost=None), **keywords)
    assert project.server.calls == []


def test_an_assertion_works_within_a_running_event_loop(settings):
    async def asynchronous_test():
        return assert_helps("skills/parcels", None, settings())

    assert asyncio.run(asynchronous_test())["complete"]


def test_a_harmless_edit_passes(project, settings):
    write_skill(project, "skills/parcels", REWORDED)
    result = assert_no_regression("skills/parcels", None, settings(**QUICK), against="main")
    assert result["gate"]["status"] == "pass"


def test_a_harmful_edit_fails_with_the_short_report(project, settings):
    write_skill(project, "skills/parcels", GUTTED)
    assert "FAIL against main" in gate_fails(settings())


def test_an_inconclusive_gate_fails(project, settings):
    write_skill(project, "skills/parcels", REWORDED)
    assert "INCONCLUSIVE against main" in gate_fails(settings())


def test_a_gate_over_its_budget_fails(project, settings):
    write_skill(project, "skills/parcels", REWORDED)
    assert "No verdict." in gate_fails(settings(max_cost=0.0002, **QUICK))


def test_a_passing_gate_fails_while_one_trial_is_unscored(project, settings):
    write_skill(project, "skills/parcels", REWORDED)
    project.server.script = lambda call: (
        Fault(400) if "Always" in call.system and call.user == "question 7" else "yes"
    )
    paths = ["skills/parcels", "suite.yaml"]
    assert gate_fails(settings(**QUICK), paths).startswith("1 trial got no score")


def test_a_changed_skill_without_cases_fails_the_gate(project, settings):
    write_skill(project, "skills/labels", name="labels")
    assert "UNTESTED: labels" in gate_fails(settings(), "skills")


@pytest.mark.parametrize("path", ["skills", "skills/parcels"])
def test_a_gate_with_nothing_to_gate_is_skipped(settings, path):
    with pytest.raises(SkipTest, match="Nothing was gated"):
        assert_no_regression(path, None, settings(), against="main")


def test_the_warnings_of_a_pass_reach_pytest(project, settings):
    write_evals(project, "skills/unused/evals/evals.json")
    with pytest.warns(UserWarning, match="No skill was run on these suites"):
        assert_helps("skills", None, settings())


def test_the_package_declares_no_plugin_that_every_pytest_would_load():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "pytest11" not in declared.get("entry-points", {})


def test_importing_the_assertions_loads_no_large_library():
    code = "import sys, skilleval.testing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"pytest", "numpy", "rich", "litellm", "yaml"}.isdisjoint(loaded)


USERS_TESTS = """
from skilleval import Settings
from skilleval.testing import assert_helps, assert_no_regression

SETTINGS = Settings(model="scripted", api_base={url!r}, repeats=1, yes=True)

def test_parcels():
    assert_helps("skills/parcels", None, SETTINGS)

def test_idle():
    assert_helps("skills/idle", None, SETTINGS)

def test_no_regression():
    assert_no_regression("skills/parcels", None, SETTINGS, against="main")
"""


@pytest.mark.slow
def test_a_real_pytest_passes_fails_and_skips_and_shows_the_report(project, settings):
    write_skill(project, "skills/idle", GUTTED, name="idle")
    write_evals(project, "skills/idle/evals/evals.json")
    project.write("test_skills.py", USERS_TESTS.format(url=project.server.url))
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--color=no"]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert "1 failed, 1 passed, 1 skipped" in printed
    assert "Does it help?" in printed
    assert "testing.py" not in printed
