"""200 cases x 3 arms x 3 repeats, 64 at once, against a loopback server that takes 50 ms.

python benchmarks/peers.py FOLDER [RUNS]

It installs the peers in FOLDER, with npm and pip. Everything then runs with an empty home folder,
in a namespace with loopback alone, because promptfoo reports home even when told not to. It needs
Linux and bubblewrap. ONLY=skilleval in the environment runs just that one.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from loopback import SKILL, question, serving, timed, write_inputs

from skilleval.experiment.controls import GENERIC

PROMPTFOO, INSPECT = "promptfoo@0.121", "inspect-ai==0.3.298"
CASES, REPEATS, AT_ONCE = 200, 3, 64
PROMPTS = ["Answer.", f"Answer.\n\n{GENERIC}", f"Answer.\n\n{SKILL}"]
TASKS = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import exact
from inspect_ai.solver import generate, system_message

@task
def arms():
    samples = [
        Sample([dict(role="system", content=prompt), dict(role="user", content=text)], target="yes")
        for prompt in {PROMPTS!r}
        for text in {[question(n) for n in range(CASES)]!r}
    ]
    return Task(dataset=samples, solver=generate(cache=True), scorer=exact(), epochs={REPEATS})
"""
CALLS_ALONE = f"""
import aiohttp, asyncio, sys
async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit={AT_ONCE})) as session:
        async def one():
            async with session.post(sys.argv[1] + "/chat/completions", json={{}}) as reply:
                await reply.json()
        await asyncio.gather(*(one() for _ in range({CASES * REPEATS * 3})))
asyncio.run(main())
"""


def install(home):
    if not (home / "node_modules/.bin/promptfoo").exists():
        subprocess.run(
            ["npm", "install", "--no-package-lock", "--prefix", home, PROMPTFOO], check=True
        )
    if not (home / "inspect/bin/inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", home / "inspect"], check=True)
        subprocess.run([home / "inspect/bin/pip", "install", INSPECT, "openai"], check=True)


def commands(home, folder, address):
    write_inputs(folder, CASES)
    (folder / "tasks.py").write_text(TASKS)
    chats = [
        json.dumps([{"role": "system", "content": text}, {"role": "user", "content": "{{q}}"}])
        for text in PROMPTS
    ]
    config = {
        "prompts": chats,
        "providers": [{"id": "openai:chat:scripted", "config": {"apiBaseUrl": address}}],
        "defaultTest": {"assert": [{"type": "equals", "value": "yes"}]},
        "tests": [{"vars": {"q": question(n)}} for n in range(CASES)],
    }
    (folder / "promptfoo.json").write_text(json.dumps(config))
    ours = [Path(sys.executable).with_name("skilleval"), "compare", "skill.yaml", "suite.yaml"]
    ours += f"--model scripted --api-base {address} --concurrency {AT_ONCE}".split()
    promptfoo = (
        f"eval -c promptfoo.json --repeat {REPEATS} -j {AT_ONCE} --no-table --no-progress-bar"
    )
    inspect = f"eval tasks.py --model openai-api/own/scripted --model-base-url {address}"
    inspect += f" --max-connections {AT_ONCE} --display none"
    return {
        "skilleval": ours,
        "skilleval --client litellm": [*ours, "--client", "litellm"],
        "promptfoo": [home / "node_modules/.bin/promptfoo", *promptfoo.split()],
        "Inspect": [home / "inspect/bin/inspect", *inspect.split()],
        "the calls alone": [sys.executable, "-c", CALLS_ALONE, address],
    }


def measure(home, runs):
    results = {}
    with serving(8731, 0.05) as (address, calls):
        # In turns, so that a busy spell on the machine hits all alike.
        for _ in range(runs):
            with tempfile.TemporaryDirectory() as name:
                for tool, words in commands(home, Path(name), address).items():
                    if os.environ.get("ONLY", tool) != tool:
                        continue
                    environment = {"PATH": os.environ["PATH"], "HOME": tempfile.mkdtemp(dir=name)}
                    environment |= dict.fromkeys(("OPENAI_API_KEY", "OWN_API_KEY"), "dummy")
                    environment |= {f"PROMPTFOO_DISABLE_{x}": "1" for x in ("TELEMETRY", "UPDATE")}
                    for state in ("cold", "cached"):
                        # promptfoo exits 100 where an assertion fails.
                        seconds, _ = timed(words, Path(name), environment, (0, 100))
                        results.setdefault((tool, state), []).append((seconds, calls()))
    for (tool, state), rows in results.items():
        times, made = [row[0] for row in rows], {row[1] for row in rows}
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"{tool}, {state}: {median(times):.2f} s ({spread}); calls: {sorted(made)}")


if __name__ == "__main__":
    place, times = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 3
    if os.environ.get("APART"):
        measure(place, times)
    else:
        install(place)
        apart = [
            shutil.which("bwrap"),
            "--dev-bind",
            "/",
            "/",
            "--unshare-net",
            "--die-with-parent",
        ]
        words = [*apart, "--setenv", "APART", "1", sys.executable, *sys.argv]
        sys.exit(subprocess.run(words, check=False).returncode)
