"""Our commands against llama-server and a real, small model. Run by `make test-server`.

The checks are on what must hold however well the model answers. Each command runs once, with an
empty cache and the default concurrency. Its folder keeps what it printed, and `exchanges.json`.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import jsonschema
import pytest
import yaml
from conftest import ROOT, Result
from llama_server import HERE, KEY, Exchange, llama_server, relay

MEASURE = "--model granite --repeats 1 --temperature 0 --out run --json"
DRAFT = "--model granite --out drafted.yaml"
COMMANDS = {
    "compare": f"compare ferry-fares fares.yaml --arms bare,skill --max-tokens 56 {MEASURE}",
    "trigger": f"trigger ferry-fares fares.yaml --max-steps 1 --max-tokens 56 {MEASURE}",
    "improve": (
        "trigger ferry-timetable timetable-queries.json --improve --max-steps 1 --max-tokens 56 "
        f"--neighbours . {MEASURE}"
    ),
    "judged": (
        f"compare delay-notices --judge-model granite --arms bare,skill --max-tokens 64 {MEASURE}"
    ),
    "draft": f"init --draft delay-notices --cases 2 {DRAFT}",
    "aimed": f"init delay-notices --sections the-notice --cases 3 {DRAFT}",
    "logs": f"init delay-notices --from-transcripts chats.jsonl --yes {DRAFT}",
    "extract": (
        "extract messages.yaml --extractor-model granite --to learnt --held-out 0.2 "
        f"--pool-size 2 --arms bare,skill --max-tokens 8 {MEASURE}"
    ),
    "evolve": (
        "evolve desks.yaml messages.yaml --editor-model granite --epochs 1 "
        f"--max-tokens 8 {MEASURE}"
    ),
    "prove": "check delay-notices --prove --judge-model granite --json",
    "parcels": (
        "compare parcel-desk.yaml parcels.yaml --user-model granite --arms bare,skill "
        f"--max-steps 4 --max-tokens 80 {MEASURE}"
    ),
}


@dataclass
class Run:
    folder: Path
    result: Result
    exchanges: list[Exchange]

    def trials(self, arm=None):
        lines = (self.folder / "run/trials.jsonl").read_text().splitlines()
        trials = [json.loads(line) for line in lines]
        return [trial for trial in trials if arm in (None, trial["arm"])]


def run_command(command, folder):
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)
    shutil.copy(ROOT / "skills/parcel-desk.yaml", folder)
    shutil.copy(ROOT / "suites/parcels.yaml", folder)
    environment = {
        **os.environ,
        "OPENAI_API_KEY": KEY,
        "PYTHONPATH": str(ROOT),
        "SKILLEVAL_HOME": str(folder / "home"),
    }
    with relay() as (address, exchanges):
        arguments = [*command.split(), "--api-base", address]
        ended = subprocess.run(
            [sys.executable, "-m", "skilleval", *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
    (folder / "stdout.txt").write_text(ended.stdout)
    (folder / "stderr.txt").write_text(ended.stderr)
    (folder / "exchanges.json").write_text(json.dumps(list(map(asdict, exchanges)), indent=1))
    return Run(folder, Result(ended.returncode, ended.stdout, ended.stderr), exchanges)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Gives the run of a command by its name, and carries it out when it is first wanted."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    log = tmp_path_factory.getbasetemp() / "llama-server.log"
    done = {}

    def run_of(name):
        if name not in done:
            done[name] = run_command(COMMANDS[name], tmp_path_factory.mktemp(name, numbered=False))
        if server.poll() is not None:
            pytest.exit(f"llama-server stopped with code {server.returncode}. See {log}.", 1)
        return done[name]

    with llama_server(log) as server:
        yield run_of


@pytest.mark.parametrize("name", COMMANDS)
def test_the_command_finishes(runs, name):
    result = runs(name).result
    # `check --prove` exits with 1 for a judge that is too lenient.
    good_codes = (0, 1) if name == "prove" else (0,)
    assert result.code in good_codes, result.err


@pytest.mark.parametrize("name", COMMANDS)
def test_the_server_accepts_every_request(runs, name):
    assert {exchange.status for exchange in runs(name).exchanges} == {200}


@pytest.mark.parametrize("name", COMMANDS)
def test_no_request_is_sent_twice(runs, name):
    requests = [json.dumps(exchange.request) for exchange in runs(name).exchanges]
    assert len(set(requests)) == len(requests)


@pytest.mark.parametrize("name", ["compare", "trigger", "judged", "extract", "evolve", "parcels"])
def test_every_trial_is_scored(runs, name):
    trials = runs(name).trials()
    assert trials
    assert [trial for trial in trials if trial["score"] is None] == []


def test_the_default_concurrency_makes_a_queue(runs):
    assert max(exchange.queued_behind for exchange in runs("compare").exchanges) >= 5


def test_a_reference_file_is_read_with_a_native_tool_call(runs):
    messages = [each for one in runs("compare").exchanges for each in one.request["messages"]]
    results = [json.loads(message["content"]) for message in messages if message["role"] == "tool"]
    fares = (HERE / "project/ferry-fares/references/fares.md").read_text()
    assert {"status": "ok", "data": fares} in results


def test_a_fact_from_the_reference_file_reaches_the_answer(runs):
    arms = runs("compare").result.json["arms"]
    assert arms["skill"]["score"] > arms["bare"]["score"]


def test_a_skill_that_is_only_offered_gets_loaded(runs):
    assert any(trial["use"]["loaded"] for trial in runs("trigger").trials("skill"))


@pytest.mark.parametrize(
    "name", ["judged", "prove", "draft", "extract", "evolve", "parcels", "improve"]
)
def test_the_server_holds_replies_to_our_schemas(runs, name):
    with_schema = [each for each in runs(name).exchanges if "response_format" in each.request]
    assert with_schema
    for exchange in with_schema:
        schema = exchange.request["response_format"]["json_schema"]["schema"]
        text = exchange.reply["choices"][0]["message"]["content"]
        jsonschema.validate(json.loads(text), schema)


def test_a_proposed_description_is_offered_beside_the_neighbours(runs):
    run = runs("improve")
    found = run.result.json["improve"]
    tried = [each["description"] for each in found["proposals"] if not each["refused"]]
    prompts = [each.request["messages"][0]["content"] for each in run.exchanges]
    assert tried
    assert any(tried[0] in prompt and "- ferry-fares:" in prompt for prompt in prompts)


def test_the_judge_grades_every_known_answer(runs):
    assert runs("prove").result.json["proving"]["complete"]


def test_every_drafted_case_has_assertions(runs):
    suite = yaml.safe_load((runs("draft").folder / "drafted.yaml").read_text())
    assert [bool(case["assertions"]) for case in suite["cases"]] == [True, True]


@pytest.mark.parametrize(("name", "tag"), [("aimed", "for:the-notice"), ("logs", "log:corrected")])
def test_a_drafted_case_says_where_it_came_from(runs, name, tag):
    suite = yaml.safe_load((runs(name).folder / "drafted.yaml").read_text())
    assert [tag] in [case.get("tags") for case in suite["cases"]]


def test_the_extracted_skill_reaches_the_model(runs):
    run = runs("extract")
    last_line = (run.folder / "learnt/SKILL.md").read_text().strip().splitlines()[-1]
    assert any(last_line in each.request["messages"][0]["content"] for each in run.exchanges)


def test_an_edit_gets_as_far_as_its_replay(runs):
    edits = runs("evolve").result.json["evolve"]["edits"]
    assert any(edit["checks"] for edit in edits)


def test_a_number_from_a_later_turn_reaches_the_mocked_tool(runs):
    messages = [each for one in runs("parcels").exchanges for each in one.request["messages"]]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    assert any(town in result for result in results for town in ("Leeds", "Ghent", "Porto"))
