"""Score each benchmark's own right actions, and no actions. No model is called.

python benchmarks/environments.py bfcl            # all 800 tasks; after `skilleval setup bfcl`
python benchmarks/environments.py scienceworld    # the shipped suite's 60
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import yaml

from skilleval.cache.store import Store
from skilleval.core.inputs import EnvironmentSpec
from skilleval.core.settings import Settings
from skilleval.core.trials import Task
from skilleval.environments.bfcl import gold_of
from skilleval.environments.bfcl_setup import suite_text
from skilleval.environments.runner import EnvironmentRunner
from skilleval.tools.sandbox import Sandbox


def bfcl_gold(reference):
    actions = []
    for calls in gold_of(reference):
        if calls:
            actions.append(f"[{', '.join(calls)}]")
        actions.append("Done.")
    return actions


def science_gold(reference):
    from scienceworld import ScienceWorldEnv

    name, variation = reference.split()
    game = ScienceWorldEnv("")
    game.load(name, int(variation), "easy", generateGoldPath=True)
    actions = game.get_gold_action_sequence()
    game.close()
    return actions


async def reward(runner, name, reference, actions):
    task = Task(reference, reference, {}, environment=EnvironmentSpec(name))
    async with runner.episode(task, 0, "", live=True) as episode:
        await episode.reset()
        for action in actions:
            _, done = await episode.step(action)
            if done:
                break
        return await episode.reward()


async def main(name):
    if name == "bfcl":
        text = suite_text()
        gold = bfcl_gold
    else:
        text = (Path(__file__).parent.parent / "suites/scienceworld.yaml").read_text()
        gold = science_gold
    references = [case["input"] for case in yaml.safe_load(text)["cases"]]
    full = 0
    none = 0
    with tempfile.TemporaryDirectory() as folder:
        runner = EnvironmentRunner(Sandbox(True, []), Store(Path(folder)), Settings(), judge=None)
        for reference in references:
            best = await reward(runner, name, reference, gold(reference))
            idle = await reward(runner, name, reference, [])
            if best == 1:
                full += 1
            if idle == 0:
                none += 1
            if best < 1 or idle > 0:
                print(f"{reference}: gold {best:.2f}, no actions {idle:.2f}", flush=True)
    print(f"Of {len(references)}: gold has full marks on {full}, and no actions none on {none}.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
