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
from skilleval.core.trials import Task
from skilleval.environments.bfcl import gold_of
from skilleval.environments.bfcl_setup import suite_text
from skilleval.environments.runner import EnvironmentRunner
from skilleval.tools.runner import ToolRunner
from skilleval.tools.sandbox import Sandbox


def bfcl_gold(reference):
    turns = [[f"[{', '.join(calls)}]"] * bool(calls) for calls in gold_of(reference)]
    return [action for turn in turns for action in [*turn, "Done."]]


def science_gold(reference):
    from scienceworld import ScienceWorldEnv

    name, variation = reference.split()
    game = ScienceWorldEnv("")
    game.load(name, int(variation), "easy", generateGoldPath=True)
    actions = game.get_gold_action_sequence()
    game.close()
    return actions


async def reward(worlds, name, reference, actions):
    task = Task(reference, reference, {}, environment=EnvironmentSpec(name))
    async with worlds.episode(task, 0, "", live=True) as episode:
        await episode.look()
        for action in actions:
            if (await episode.look(action))[1]:
                break
        return await episode.reward()


async def main(name):
    shipped = Path(__file__).parent.parent / "suites/scienceworld.yaml"
    text, gold = (
        (suite_text(), bfcl_gold) if name == "bfcl" else (shipped.read_text(), science_gold)
    )
    references = [case["input"] for case in yaml.safe_load(text)["cases"]]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        worlds = EnvironmentRunner(ToolRunner(Sandbox(True, []), store, [], False), store)
        full = none = 0
        for reference in references:
            best = await reward(worlds, name, reference, gold(reference))
            idle = await reward(worlds, name, reference, [])
            full, none = full + (best == 1), none + (idle == 0)
            if best < 1 or idle > 0:
                print(f"{reference}: gold {best:.2f}, no actions {idle:.2f}", flush=True)
    print(f"Of {len(references)}: gold has full marks on {full}, and no actions none on {none}.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
