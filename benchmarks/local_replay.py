"""Local replay on the real ScienceWorld. The agent and the editor are scripted.

First `evolve` runs on 30 tasks: the agent follows the gold path, and botches its last `focus`
unless the skill has a rule. Then longer gold paths are replayed from near their end: in fresh
JVMs, in one that is reused, and in a game whose containers start closed, which should diverge.

python benchmarks/local_replay.py
"""

import json
import sys
import tempfile
from pathlib import Path

from scienceworld import ScienceWorldEnv

import skilleval
from skilleval.core.inputs import EnvironmentSpec
from skilleval.core.observer import Observer
from skilleval.core.records import replace
from skilleval.core.trials import Arm, Replay, Task
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from players import by_model, one_turn, played
from server import Server

RULE = "Focus only on what the task names."
LONG = (
    "boil",
    "melt",
    "freeze",
    "use-thermometer",
    "grow-plant",
    "chemistry-mix",
    "power-component",
)
CLOSED = "teleportAction,openDoors,selfWateringFlowerPots"
REUSED = """
import scienceworld
from skilleval.environments.science_world import ScienceWorld
game = scienceworld.ScienceWorldEnv("", envStepLimit=10**6)
class Reused(ScienceWorld):
    def _new_game(self):
        return game
    def close(self):
        pass
"""


def gold_paths(tasks):
    """Return gold paths by the task's description and first room, which the agent is shown."""
    game = ScienceWorldEnv("")
    paths = {}
    for task in tasks:
        name, variation = task.split()
        game.load(name, int(variation), "easy", generateGoldPath=True)
        actions = game.get_gold_action_sequence()
        room = game.reset()[0].partition(".")[0]
        paths.setdefault((game.get_task_description(), room), (task, actions))
    game.close()
    return paths


def agent(paths):
    def gold_for(observation):
        for (description, room), (_, actions) in paths.items():
            if description in observation and room in observation:
                return actions
        raise LookupError(observation)

    def act(call):
        gold = gold_for(call.user)
        step = len(played(call))
        last = max(n for n, action in enumerate(gold) if action.startswith("focus"))
        if step == last and RULE not in call.system:
            return "focus on air"
        return gold[step] if step < len(gold) else "wait1"

    return act


def editor(call):
    reply = one_turn(lambda call: [{"text": RULE}])(call)
    steps = call.document.get("steps")
    return reply.replace('_step": 1', f'_step": {steps[-1]["step"]}') if steps else reply


def evolve(server, folder, settings):
    kinds = ("non-living-thing", "living-thing", "animal", "plant")
    paths = gold_paths([f"find-{kind} {n}" for n in range(0, 120, 12) for kind in kinds])
    cases = [{"id": task, "input": task} for task, _ in paths.values()][:30]
    server.script = by_model(agent(paths), editor=editor)
    skill = folder / "skill.yaml"
    skill.write_text("name: s\nsections: {rule: Do science.}")
    suite = {"name": "science", "environment": "scienceworld", "max_steps": 20, "cases": cases}
    (folder / "suite.yaml").write_text(json.dumps(suite))
    report = skilleval.evolve(
        skill, folder / "suite.yaml", settings, editor_model="editor", epochs=1
    )
    print("evolve: promoted", report["evolve"]["promoted"], report["evolve"]["steps"], flush=True)


def diverge(server, settings):
    paths = gold_paths([f"{name} 0" for name in LONG])
    agent_loop = RunContext(settings, Observer()).agent
    server.script = agent(paths)
    fresh = EnvironmentSpec("scienceworld")
    reused = EnvironmentSpec("r.py:Reused", {}, "r.py", REUSED)
    closed = EnvironmentSpec("scienceworld", {"simplifications": CLOSED})
    pairs = {"fresh": (fresh, fresh), "reused": (reused, reused), "altered": (fresh, closed)}
    arm = Arm("skill", RULE)
    for label, (recorded_in, replayed_in) in pairs.items():
        diverged = 0
        saved = 0
        steps = 0
        for reference, gold in paths.values():
            task = Task(reference, reference, {}, environment=recorded_in, max_steps=len(gold))
            record = run_async(agent_loop.run(task, arm, 0)).steps
            replay = Replay(record[:-2], 0, len(record))
            again = replace(task, environment=replayed_in, replay=replay)
            steps += len(record)
            if run_async(agent_loop.run(again, arm, 1)).divergence == "replay":
                diverged += 1
            else:
                # The model takes over at the last step of the replay's record.
                saved += len(replay.steps) - 1
        print(
            f"{label}: {diverged} of {len(paths)} diverged; {saved} of {steps} steps restored",
            flush=True,
        )


if __name__ == "__main__":
    scripted = Server()
    with tempfile.TemporaryDirectory() as name:
        places = {"cache_dir": Path(name, "cache"), "out": Path(name, "run")}
        given = skilleval.Settings(
            model="m", api_base=scripted.url, repeats=1, concurrency=2, **places
        )
        evolve(scripted, Path(name), given)
        diverge(scripted, given)
