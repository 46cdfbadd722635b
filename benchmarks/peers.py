"""Time skilleval and two peers on 200 cases x 3 arms x 3 repeats, with 64 calls at once.

python benchmarks/peers.py FOLDER [RUNS]

The calls go to a loopback server that takes 50 ms. The peers are installed in FOLDER, with npm and
pip. Everything then runs with an empty home folder, in a namespace with loopback alone, because
promptfoo reports home even when told not to. It needs Linux and bubblewrap. With ONLY=PATTERN in
the environment, it runs just the rows whose names match that regular expression.
"""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from loopback import SKILL, question, serving, timed, write_inputs

from skilleval.experiment.controls import GENERIC

ROOT = Path(__file__).resolve().parent.parent
PROMPTFOO = "promptfoo@0.121"
INSPECT = "inspect-ai==0.3.298"
CASES = 200
REPEATS = 3
AT_ONCE = 64
PROMPTS = ["Answer.", f"Answer.\n\n{GENERIC}", f"Answer.\n\n{SKILL}"]
CLAUDE = "claude-haiku-4-5"
GEMINI = "gemini-2.5-flash"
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
LITELLM_ALONE = f"""
import asyncio, sys
from skilleval.models.litellm_calls.library import litellm
async def main():
    calls = iter(range({CASES * REPEATS * 3}))
    async def work():
        for _ in calls:
            messages = [dict(role="user", content="Yes?")]
            await litellm().acompletion("openai/scripted", messages, api_base=sys.argv[1])
    await asyncio.gather(*(work() for _ in range({AT_ONCE})))
asyncio.run(main())
"""
# promptfoo exits with 100 where an assertion fails. Its logger sometimes crashes with 1 after the
# results are out, so check in each row that all the calls were made.
PROMPTFOO_CODES = (0, 1, 100)


def is_wanted(row):
    return bool(re.search(os.environ.get("ONLY", ""), row))


def install(home):
    if not (home / "node_modules/.bin/promptfoo").exists():
        subprocess.run(
            ["npm", "install", "--no-package-lock", "--prefix", home, PROMPTFOO], check=True
        )
    if is_wanted("Inspect, own server") and not (home / "inspect/bin/inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", home / "inspect"], check=True)
        subprocess.run([home / "inspect/bin/pip", "install", INSPECT, "openai"], check=True)


def skilleval(flags):
    words = [sys.executable, "-m", "skilleval", "compare", "skill.yaml", "suite.yaml"]
    return [*words, "--concurrency", str(AT_ONCE), *flags.split()]


def promptfoo(home, file, provider, address):
    """Write promptfoo's configuration to `file`, and return the command that runs it."""
    chats = [
        json.dumps([{"role": "system", "content": text}, {"role": "user", "content": "{{q}}"}])
        for text in PROMPTS
    ]
    config = {
        "prompts": chats,
        "providers": [{"id": provider, "config": {"apiBaseUrl": address}}],
        "defaultTest": {"assert": [{"type": "equals", "value": "yes"}]},
        "tests": [{"vars": {"q": question(n)}} for n in range(CASES)],
    }
    file.write_text(json.dumps(config))
    flags = f"--repeat {REPEATS} -j {AT_ONCE} --no-table --no-progress-bar"
    return [home / "node_modules/.bin/promptfoo", "eval", "-c", file, *flags.split()]


def inspect(home, file, address):
    """Write Inspect's task to `file`, and return the command that runs it."""
    file.write_text(TASKS)
    flags = f"--model openai-api/own/scripted --model-base-url {address}"
    flags += f" --max-connections {AT_ONCE} --display none"
    return [home / "inspect/bin/inspect", "eval", file.name, *flags.split()]


def commands(home, folder, address):
    write_inputs(folder, CASES)
    own_server = f"--model scripted --api-base {address}"
    return {
        "skilleval, own server": skilleval(own_server),
        "skilleval, DeepSeek": skilleval("--model deepseek/deepseek-flash"),
        "skilleval, own server, --client litellm": skilleval(f"{own_server} --client litellm"),
        "promptfoo, own server": promptfoo(
            home, folder / "openai.json", "openai:chat:scripted", address
        ),
        "Inspect, own server": inspect(home, folder / "tasks.py", address),
        "skilleval, Anthropic": skilleval(f"--model anthropic/{CLAUDE}"),
        "promptfoo, Anthropic": promptfoo(
            home, folder / "claude.json", f"anthropic:messages:{CLAUDE}", root_of(address)
        ),
        "skilleval, Gemini": skilleval(f"--model gemini/{GEMINI}"),
        "promptfoo, Gemini": promptfoo(
            home, folder / "gemini.json", f"google:{GEMINI}", root_of(address)
        ),
        "the calls alone, aiohttp": [sys.executable, "-c", CALLS_ALONE, address],
        "the calls alone, litellm": [sys.executable, "-c", LITELLM_ALONE, address],
    }


def root_of(address):
    return address.removesuffix("/v1")


def environment(folder, address):
    """Return an environment with an empty home, in which every provider is the loopback server."""
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT),
        "HOME": tempfile.mkdtemp(dir=folder),
        "ANTHROPIC_API_BASE": root_of(address),
        "ANTHROPIC_API_KEY": "dummy",
        "DEEPSEEK_API_BASE": address,
        "DEEPSEEK_API_KEY": "dummy",
        "GEMINI_API_BASE": f"{root_of(address)}/v1beta",
        "GEMINI_API_KEY": "dummy",
        "OPENAI_API_KEY": "dummy",
        "OWN_API_KEY": "dummy",
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
    }


def measure(home, runs):
    results = {}
    with serving(8731, 0.05) as (address, calls):
        # In turns, so that a busy spell on the machine hits all alike.
        for _ in range(runs):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                for tool, words in commands(home, folder, address).items():
                    if not is_wanted(tool):
                        continue
                    variables = environment(folder, address)
                    has_cache = not tool.startswith("the calls alone")
                    codes = PROMPTFOO_CODES if tool.startswith("promptfoo") else (0,)
                    for state in ("cold", "cached") if has_cache else ("cold",):
                        timing = timed(words, folder, variables, codes)
                        results.setdefault(f"{tool}, {state}", []).append((timing, calls()))
    for row, measured in results.items():
        print(f"{row}: {summary(measured)}")
    print(f"load average over the last 5 minutes: {os.getloadavg()[1]:.1f}")
    # The build matters: pyenv's default is not optimised, and is slower than a distribution's.
    print(f"Python {sys.version}")


def summary(measured):
    seconds = [timing.seconds for timing, _ in measured]
    cpu_seconds = median(timing.cpu_seconds for timing, _ in measured)
    calls = sorted({made for _, made in measured})
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
    return f"{median(seconds):.2f} s ({spread}); CPU {cpu_seconds:.2f} s; calls: {calls}"


def main():
    home = Path(sys.argv[1]).resolve()
    if os.environ.get("APART"):
        measure(home, runs=int(sys.argv[2]) if sys.argv[2:] else 3)
        return
    install(home)
    # An installed package has its bytecode, and without it the first row would pay for compiling.
    compileall.compile_dir(ROOT / "skilleval", quiet=1)
    apart = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    words = [*apart, "--setenv", "APART", "1", sys.executable, *sys.argv]
    sys.exit(subprocess.run(words, check=False).returncode)


if __name__ == "__main__":
    main()
