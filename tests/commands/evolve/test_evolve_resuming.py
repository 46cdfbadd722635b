"""Recorded trials are replayed without the model, and a stopped `evolve` resumes."""

import signal
import time
from pathlib import Path

import pytest
from conftest import finish
from evolving import FLAGS, TIN, evolve
from players import Editor, by_model, chests, one_turn
from server import MARK, calls
from sharing import shared_run


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.slow
def test_a_workspace_is_restored_without_the_model(project):
    def agent(call):
        steps = ["echo $RANDOM | tee n", f"cp n {'out' if MARK in call.system else 'elsewhere'}"]
        done = len(call.results)
        return calls("shell", command=steps[done]) if done < 2 else "Done."

    def editor(call):
        return one_turn(lambda call: [{"text": MARK}])(call).replace('_step": 1', '_step": 2')

    project.skill(rule="Work.")
    project.suite(30, metrics={"f": {"type": "file", "path": "out"}}, workspace=True)
    project.server.script = by_model(agent, editor=editor)
    made = evolve(project, "--epochs", 1).json["evolve"]
    assert made["promoted"] == 1
    assert made["steps"]["saved"] == 6
    assert made["steps"]["whole"] == 0


@shared_run
def diverged(project):
    """Evolves a skill in a world that never shows the same thing twice."""
    project.write(
        "noisy.py",
        "import random\nfrom skilleval.environments.chests import Chests\n"
        "class Noisy(Chests):\n    def _look(self):\n        return f'{random.random()}'\n",
    )
    chests(project, 30, **TIN)
    project.write("suite.yaml", Path("suite.yaml").read_text().replace("chests", "noisy.py:Noisy"))
    project.server.script = by_model(editor=Editor())
    return evolve(project, "--epochs", 1)


def test_a_prefix_that_comes_out_otherwise_is_replayed_whole(diverged):
    made = diverged.json["evolve"]
    assert made["promoted"] == 1
    assert made["steps"]["saved"] == 0
    assert made["steps"]["diverged"] == 6
    assert diverged.warned("Some replays played the whole trial")


@pytest.mark.usefixtures("diverged")
def test_a_rerun_of_whole_replays_makes_no_call(project):
    assert evolve(project, "--epochs", 1).json["calls"]["made"] == 0


@pytest.mark.slow
def test_it_resumes_after_a_budget_and_a_kill_to_the_same_result(project):
    chests(project, 30)
    project.server.script = by_model(editor=Editor())
    whole = evolve(project, "--cache-dir", "first").json
    needed = len(project.server.calls)
    prices = ("--input-price", 1000, "--output-price", 0)
    project.server.calls.clear()
    stopped = evolve(project, *prices, "--max-cost", 5)
    assert stopped.code == 3
    assert stopped.json["spent"] <= 5.5
    assert stopped.json["comparisons"] == []
    process = project.spawn(
        "evolve", "skill.yaml", "suite.yaml", *project.model, *FLAGS, "--out", "run"
    )
    while process.poll() is None:
        if any("replays" in call.user for call in list(project.server.calls)):
            break
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    assert finish(process).code == -9
    resumed = evolve(project).json
    assert [resumed[key] for key in ("evolve", "comparisons")] == [
        whole["evolve"],
        whole["comparisons"],
    ]
    assert len(project.server.calls) <= needed + 8
