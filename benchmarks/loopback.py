"""A quick server with three providers' routes, and the suite that the benchmarks run.

python benchmarks/loopback.py PORT SECONDS
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass
class Timing:
    seconds: float
    # Other work on the machine changes this less than it changes the time on the clock.
    cpu_seconds: float
    peak_megabytes: float


def timed(words, folder, environment=None, codes=(0,)):
    """Run a command in a folder, and return what it took."""
    with (folder / "log").open("w") as log:
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in codes, (folder / "log").read_text()[-2000:]
    seconds = time.perf_counter() - started
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def grades(request):
    """Pass each item at a rate that depends on the item alone, so that no skill has an effect."""
    document = json.loads(request["messages"][-1]["content"])
    found = []
    for item in document["items"]:
        rate = random.Random(item["text"]).uniform(0.3, 1)
        passes = random.Random(item["text"] + document["answer"]).random() < rate
        found.append({"id": item["id"], "evidence": "seen", "pass": passes})
    return json.dumps({"grades": found})


def main(port, latency):
    from aiohttp import web

    count = 0

    async def answer(request):
        """Return the text of the answer, and the number of tokens in the prompt."""
        nonlocal count
        body = await request.read()
        count += 1
        await asyncio.sleep(latency)
        if b'"essayist"' in body:
            return f"Essay {zlib.crc32(body)}. " + "More words. " * 200, len(body) // 4
        if b'"judge"' in body:
            return grades(json.loads(body)), len(body) // 4
        right = zlib.crc32(body) % 100 < (70 if b"house rule" in body else 55)
        return "yes" if right else "no", len(body) // 4

    async def complete(request):
        text, tokens = await answer(request)
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        head = {"id": "x", "object": "chat.completion", "created": 0, "model": "scripted"}
        return web.json_response(head | {"choices": [choice], "usage": usage})

    async def complete_as_anthropic(request):
        text, tokens = await answer(request)
        message = {
            "id": "x",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": tokens, "output_tokens": 1},
        }
        return web.json_response(message)

    async def complete_as_gemini(request):
        text, tokens = await answer(request)
        content = {"role": "model", "parts": [{"text": text}]}
        counts = {"promptTokenCount": tokens, "candidatesTokenCount": 1}
        reply = {
            "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": counts | {"totalTokenCount": tokens + 1},
            "modelVersion": "scripted",
        }
        return web.json_response(reply)

    async def calls(request):
        nonlocal count
        made, count = count, 0
        return web.Response(text=str(made))

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    app.router.add_post("/v1/messages", complete_as_anthropic)
    app.router.add_post("/v1beta/models/{model}:generateContent", complete_as_gemini)
    app.router.add_get("/calls", calls)
    web.run_app(app, host="127.0.0.1", port=port, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
