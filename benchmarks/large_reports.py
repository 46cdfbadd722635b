"""Time `analyze --by` on 400 groups, and the HTML report on 10,000 trials. Needs chromium.

python benchmarks/large_reports.py
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from server import Server


@contextmanager
def timed(label):
    started = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - started:.2f} s")


def skilleval(*arguments):
    subprocess.run([sys.executable, "-m", "skilleval", *arguments], check=True, capture_output=True)


def many_groups():
    draw = random.Random(0)
    for kind, score in (("pass/fail", lambda: draw.randrange(2)), ("continuous", draw.random)):
        rows = [
            f"{group},{case},{arm},{score()}"
            for group in range(400)
            for case in range(60)
            for arm in ("bare", "skill") * 3
        ]
        Path("trials.csv").write_text("\n".join(["model,case,arm,score", *rows]))
        with timed(f"analyze, 400 groups, {len(rows):,} {kind} rows"):
            skilleval("analyze", "trials.csv", "--by", "model", "--json")


def large_page():
    server = Server()
    server.script = lambda call: f"Answer {call.seed}. " * 20
    Path("skill.yaml").write_text("name: s\nsections: {a: b}\n")
    Path("cases.csv").write_text("input,expected\n" + "".join(f"q{n},a\n" for n in range(1112)))
    model = ("--model", "scripted", "--api-base", server.url, "--cache-dir", "cache")
    skilleval("compare", "skill.yaml", "cases.csv", *model, "--out", "run")
    with timed("write the page of 10,008 trials"):
        skilleval("report", "run", "--out", "run.html")
    print(f"its size: {Path('run.html').stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with timed("open it"):
            page.goto(Path("run.html").absolute().as_uri())
            page.locator(".case").first.wait_for()
        with timed("search it, and open a case"):
            page.fill("#search", "q1111")
            page.click(".case > summary")
            page.locator(".trial").first.wait_for()


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    many_groups()
    large_page()
