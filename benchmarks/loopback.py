"""A quick OpenAI-compatible server for the speed benchmarks, and the suite that they run.

python benchmarks/loopback.py PORT SECONDS
"""

import asyncio
import json
import os
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from urllib.request import urlopen

SKILL = "Follow the house rule. " * 40
STRATA = ["typical"] * 5 + ["edge"] * 3 + ["adversarial", "irrelevant"]


def question(n):
    return f"Is the statement number {n} true? Answer yes or no."


def write_inputs(folder, cases):
    skill = {"name": "helper", "sections": {"rule": SKILL}}
    suite = {"name": "quiz", "system": "Answer.", "metrics": {"right": {"type": "exact"}}}
    (folder / "skill.yaml").write_text(json.dumps(skill))
    (folder / "suite.yaml").write_text(json.dumps(suite | {"cases": "cases.jsonl"}))
    rows = (
        {"id": f"c{n}", "input": question(n), "expected": "yes", "stratum": STRATA[n % 10]}
        for n in range(cases)
    )
    (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@contextmanager
def serving(port, latency):
    """Gives the address, and a function that counts the calls since it was last asked."""
    server = subprocess.Popen([sys.executable, __file__, str(port), str(latency)])

    def calls():
        return int(urlopen(f"http://127.0.0.1:{port}/calls").read())

    try:
        for _ in range(100):
            try:
                calls()
                break
            except OSError:
                time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1", calls
    finally:
        server.kill()


def timed(words, folder, environment=None, codes=(0,)):
    """Seconds, and the most memory in MB."""
    with (folder / "log").open("w") as log:
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in codes, (folder / "log").read_text()[-2000:]
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main(port, latency):
    from aiohttp import web

    count = 0

    async def complete(request):
        nonlocal count
        body, count = await request.read(), count + 1
        await asyncio.sleep(latency)
        right = zlib.crc32(body) % 100 < (70 if b"house rule" in body else 55)
        message = {"role": "assistant", "content": "yes" if right else "no"}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 1}
        usage["total_tokens"] = sum(usage.values())
        head = {"id": "x", "object": "chat.completion", "created": 0, "model": "scripted"}
        return web.json_response(head | {"choices": [choice], "usage": usage})

    async def calls(request):
        nonlocal count
        made, count = count, 0
        return web.Response(text=str(made))

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/calls", calls)])
    web.run_app(app, host="127.0.0.1", port=port, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
