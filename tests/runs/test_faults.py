"""A run outlasts a provider that misbehaves, and resumes after the user stops it."""

import signal
import threading
import time

import pytest
from conftest import finish
from server import Answer, Fault, chance, rates
from sharing import shared_run

FAULTS = [*map(Fault, (429, 500, 503, "drop", "cut", "html", "no-choices")), Answer("x", "error")]


def halt_after(project, calls, script):
    """Lets so many calls through, and holds the rest until `release` is set."""
    reached = threading.Event()
    release = threading.Event()

    def held(call):
        if len(project.server.answered) >= calls and not release.is_set():
            reached.set()
            release.wait(100)
            return Fault("drop")
        return script(call)

    project.server.script = held
    return reached, release


def test_broken_replies_and_a_kill_end_in_the_clean_result(project):
    clean = project.compare("--cache-dir", "clean").json
    honest = project.server.script
    good = []
    project.server.answered.clear()

    def flaky(call):
        draw = chance("fault", call.system, call.seed, call.attempt)
        if draw < 0.2:
            return FAULTS[int(draw * 5 * len(FAULTS))]
        good.append(call)
        return honest(call)

    reached, release = halt_after(project, 120, flaky)
    process = project.spawn("compare", "skill.yaml", "suite.yaml", *project.model, "--out", "run")
    assert reached.wait(100)
    process.kill()
    finish(process)
    release.set()
    assert not (project.folder / "run/report.json").exists()
    assert project.run("show", "run", "c0").code == 0

    again = project.compare("--out", "run").json
    assert again["comparisons"] == clean["comparisons"]
    assert again["calls"]["retries"] > 10
    assert again["calls"]["cached"] > 90
    assert 270 <= len(good) <= 270 + 8
    assert len(project.trials("run")) == 270


def test_ctrl_c_keeps_finished_work(project):
    reached, release = halt_after(project, 50, rates(0.9, 0.3))
    arguments = ("compare", "skill.yaml", "suite.yaml", *project.model, "--concurrency", 1)
    process = project.spawn(*arguments, "--json")
    assert reached.wait(100)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    release.set()
    assert result.code == 130
    assert result.json["complete"] is False
    assert result.json["comparisons"] == []
    assert "Traceback" not in result.err
    assert project.compare().json["calls"] == {"made": 220, "cached": 50, "retries": 0, "judge": 0}


def test_retry_after_is_obeyed(project):
    project.suite(1)
    slow_down = Fault(429, headers={"Retry-After": "1.5"})
    project.server.script = lambda call: "yes" if call.attempt else slow_down
    assert project.compare("--repeats", 1).code == 0
    first, second = [call.at for call in project.server.calls if call.skilled]
    assert second - first >= 1.5


def test_a_time_out_is_retried(project):
    project.suite(1)
    project.server.script = lambda call: "yes" if call.attempt else Fault("hang")
    report = project.compare("--timeout", 1).json
    assert report["complete"] is True
    assert report["arms"]["skill"]["score"] == 1


@shared_run
def one_failing(project):
    """Every call of the skill arm on case c3 fails."""
    project.server.script = lambda c: Fault(500) if c.skilled and c.number == 3 else "yes"
    return project.compare()


def test_a_failed_call_is_unscored_and_not_zero(one_failing):
    skill = one_failing.json["arms"]["skill"]
    assert one_failing.code == 0
    assert skill["unscored"] == 3
    assert skill["score"] == 1


@pytest.mark.usefixtures("one_failing")
def test_a_call_gets_ten_attempts(project):
    assert sum(call.skilled and call.number == 3 for call in project.server.calls) == 30


def test_an_unscored_case_is_left_out_and_named(one_failing):
    assert one_failing.row()["cases"] == 29
    assert one_failing.warned("3 trials unscored (skill 3; in c3)")


@pytest.mark.usefixtures("one_failing")
def test_a_rerun_makes_only_the_calls_that_failed(project):
    project.server.script = lambda call: "yes"
    assert project.compare().json["calls"]["made"] == 3


def test_better_must_survive_the_worst_filling(project):
    project.suite(40)

    def script(call):
        if call.skilled and call.number >= 38:
            return Fault(400)
        return "yes" if call.skilled or call.number >= 7 else "no"

    project.server.script = script
    row = project.compare().row()
    assert row["p_adjusted"] < 0.05
    assert row["verdict"] == "inconclusive"
    assert row["held_back_by"] == "unscored"
    assert "they could change the verdict" in project.compare(as_json=False).text


def test_equivalent_must_survive_the_worst_filling(project):
    project.suite(60)
    project.server.script = lambda c: Fault(400) if c.skilled and c.number < 2 else "yes"
    row = project.compare("--repeats", 1).row()
    assert max(map(abs, row["ci"])) < 0.05
    assert row["verdict"] == "inconclusive"
    assert row["held_back_by"] == "unscored"


@pytest.mark.parametrize("failure", [Fault(400), Fault(503), Answer(None, "content_filter")])
def test_an_arm_with_over_five_percent_unscored_gives_no_verdict(project, failure):
    project.server.script = lambda c: failure if c.skilled and c.number < 2 else "yes"
    result = project.compare()
    assert result.code == 3
    assert result.json["complete"] is False
    assert result.json["comparisons"] == []
    assert "Does it help" not in project.compare(as_json=False).out


@pytest.mark.slow
def test_a_provider_that_stays_down_for_one_arm_stops_the_run(project):
    project.suite(400)
    down = Fault(503, headers={})
    project.server.script = lambda call: down if call.skilled else "yes"
    result = project.compare()
    assert result.code == 3
    assert result.json["comparisons"] == []
    assert "has not answered the skill arm" in result.json["stopped"]
    assert len(project.server.calls) < 300


def failing_with(project, monkeypatch, fault):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-12345")
    project.server.script = lambda call: fault
    return project.compare("--debug")


LASTING_FAULTS = [
    (Fault(401, "Incorrect API key provided: dummy-key-12345"), "Check OPENAI_API_KEY"),
    (Fault(429, "insufficient_quota"), "out of credit"),
    (Fault(404), "Check the model's name"),
    (Fault(400, "max_tokens is too large. The maximum context length is 8"), "--max-tokens"),
    (Fault(429, headers={"Retry-After": "3600"}), "asks to wait 3600 s"),
]


@pytest.mark.parametrize(("lasting", "advice"), LASTING_FAULTS)
def test_what_no_retry_mends_stops_the_run_at_once(project, monkeypatch, lasting, advice):
    result = failing_with(project, monkeypatch, lasting)
    assert result.code == 3
    assert advice in result.json["stopped"]
    assert len(project.server.calls) <= 8


@pytest.mark.parametrize("lasting", [fault for fault, _ in LASTING_FAULTS])
def test_a_stopped_run_writes_and_prints_no_key(project, monkeypatch, lasting):
    result = failing_with(project, monkeypatch, lasting)
    assert project.server.calls[0].headers["authorization"] == "Bearer dummy-key-12345"
    files = [path for path in project.folder.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if b"dummy-key" in path.read_bytes()]
    assert "dummy-key" not in result.text


def test_a_password_in_the_address_is_refused_and_not_shown(project):
    project.model[3] = project.server.url.replace("//", "//me:hunter2secret@")
    result = project.compare()
    assert result.code == 2
    assert "hunter2" not in result.text


OWN_FAILURES = {
    "cut_off": Answer("ye", "length"),
    "empty": Answer(None),
    "context_overflow": Fault(400, "This model's maximum context length is 8 tokens"),
}


@pytest.fixture(params=OWN_FAILURES)
def flag(project, request):
    """Makes the skill arm fail in one way, and returns the flag of that failure."""
    project.suite(10)
    project.server.script = lambda call: OWN_FAILURES[request.param] if call.skilled else "yes"
    return request.param


def test_an_arm_s_own_failure_is_scored_and_flagged(project, flag):
    result = project.compare()
    skill = result.json["arms"]["skill"]
    assert skill["score"] == 0
    assert skill["unscored"] == 0
    assert skill["flags"] == {flag: 30}
    assert result.row()["verdict"] == "worse"
    assert result.warned("skill 30/30")
    assert "Too many answers were cut off or missing" in project.compare(as_json=False).text


@pytest.mark.usefixtures("flag")
def test_an_arm_s_own_failure_is_cached(project):
    result = project.compare()
    assert project.compare("--offline").json["comparisons"] == result.json["comparisons"]


def test_only_an_overflow_is_asked_again(project, flag):
    project.compare()
    # The server may have been given more room.
    project.server.script = lambda call: "yes"
    assert project.compare().json["arms"]["skill"]["score"] == (flag == "context_overflow")


def test_a_run_with_no_answer_at_all_is_not_equivalent(project):
    project.suite(40)
    project.server.script = lambda call: Fault(400, "maximum context length is 8 tokens")
    assert project.compare("--repeats", 1).code == 3


# Five output tokens at this price make a cent a call.
PRICES = ("--input-price", 0, "--output-price", 2000)


@shared_run
def capped(project):
    """Runs 32 calls at a time, with a budget for 50 calls in all."""

    def slow(call):
        time.sleep(0.01)
        return "yes"

    project.server.script = slow
    return project.compare(*PRICES, "--max-cost", 0.5, "--concurrency", 32)


def test_max_cost_holds(project, capped):
    assert capped.code == 3
    assert capped.json["comparisons"] == []
    assert capped.json["spent"] == pytest.approx(0.5)
    assert len(project.server.calls) == 50


@pytest.mark.usefixtures("capped")
def test_a_run_that_max_cost_stopped_resumes(project):
    assert project.compare(*PRICES).json["calls"] == {
        "made": 220,
        "cached": 50,
        "retries": 0,
        "judge": 0,
    }


@pytest.mark.usefixtures("capped")
def test_a_cached_run_needs_no_budget(project):
    project.compare(*PRICES)
    assert project.compare(*PRICES, "--max-cost", 0).code == 0


def test_max_cost_does_not_pretend_to_hold_an_unknown_cost(project):
    result = project.compare("--max-cost", 5)
    assert result.code == 3
    assert "--input-price" in result.json["stopped"]
    assert len(project.server.calls) == 1
