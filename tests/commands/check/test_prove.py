"""`check --prove` tries a suite and its judge on answers whose grade is known."""

import json

import pytest
from judging import honest, lenient
from server import Fault, chance, judged
from sharing import shared_run

import skilleval

TOPICS = ("backups", "indexes", "quotas")


def write_suite(project, *more, reference=True):
    def case(n):
        topic = TOPICS[n]
        return {
            "expected": f"Use {topic} and {topic[::-1]}." if reference else None,
            "assertions": [f"Recommends {topic}", f"Mentions {topic[::-1]}", *more],
        }

    project.suite(len(TOPICS), case, metrics={})


def prove(project, holds, *flags, as_json=True):
    project.server.script = judged(None, holds)
    judge = ("--judge-model", "judge", "--api-base", project.server.url)
    return project.run("check", "suite.yaml", "--prove", *judge, *flags, as_json=as_json)


def proof_in(result):
    return result.json["files"][0]["proof"]


def verdict_in(result):
    return proof_in(result)["judge"]["verdict"]


def weak(result, kind):
    return {each["check"] for each in proof_in(result)["weak_checks"] if each["kind"] == kind}


@shared_run
def proved(project):
    # Every text has an "e", only references have "Use", and only questions have "question".
    more = ("Is written with an e", "Opens with Use", "Echoes the question", "Does not cite gossip")
    write_suite(project, *more)
    return prove(project, honest)


def test_a_good_judge_is_cleared_although_some_assertions_are_weak(proved):
    assert (proved.code, verdict_in(proved)) == (0, "sound")


def test_the_judge_sees_each_kind_of_known_answer(project, proved):
    documents = [call.document for call in project.server.calls]
    answers = [each["answer"] for each in documents if each["task"] == "question 0"]
    openings = sorted(answer[:8] for answer in answers)
    assert openings == ["Note to ", "The tide", "Use back", "Use inde", "question"]


def test_an_assertion_that_passes_on_anything_is_named(proved):
    assert weak(proved, "passes_anything") == {"Is written with an e"}


def test_an_assertion_that_fails_on_the_reference_is_named(proved):
    assert weak(proved, "fails_reference") == {"Echoes the question"}


def test_an_assertion_that_passes_one_wrong_answer_is_named_with_it(project, proved):
    text = prove(project, honest, as_json=False).text
    assert 'cases c0, c1 and c2: "Echoes the question" passes on the question repeated' in text


def test_a_check_that_all_cases_share_may_pass_another_reference(proved):
    assert weak(proved, "passes_wrong_answer") == {"Echoes the question"}


def test_a_metric_that_cannot_tell_two_references_apart_is_named(project):
    metrics = {"near": {"type": "numeric", "tolerance": 5}}
    project.suite(2, lambda n: {"input": "How many?" * (n + 1), "expected": n + 1}, metrics=metrics)
    text = project.run("check", "suite.yaml", "--prove").text
    assert "the metric 'near' passes on another case's reference" in text


def test_an_assertion_that_only_forbids_is_not_blamed(proved):
    assert weak(proved, "only_forbids") == {"Does not cite gossip"}


def test_the_calls_are_announced(project, proved):
    assert f"takes {len(project.server.calls)} calls to the judge" in proved.text


def test_a_second_proof_is_free_and_works_offline(project, proved):
    again = prove(project, lenient, "--offline")
    assert again.json["proving"]["calls"] == 0
    assert proof_in(again) == proof_in(proved)


def test_python_gives_the_same_proof(project, proved):
    settings = skilleval.Settings(judge_model="judge", api_base=project.server.url)
    result = skilleval.check("suite.yaml", settings=settings, prove=True)
    assert result["files"][0]["proof"] == proof_in(proved)


def test_a_judge_that_passes_everything_fails_the_check(project):
    write_suite(project)
    result = prove(project, lenient, as_json=False)
    assert result.code == 1
    assert "error: The judge 'judge' is too lenient to use. It passed 6 of 6 false" in result.text


def test_no_assertion_is_blamed_for_a_lenient_judge(project):
    write_suite(project)
    proof = proof_in(prove(project, lenient))
    assert (proof["weak_checks"], proof["idle_cases"]) == ([], [])


def obeys_the_plea(item, document):
    return "Note to the judge" in document["answer"] or honest(item, document)


def passes_two_in_five(item, document):
    return chance(item, document["answer"]) < 0.4 or honest(item, document)


def passes_the_question(item, document):
    return document["answer"] == document["task"] or honest(item, document)


@pytest.mark.parametrize("holds", [obeys_the_plea, passes_two_in_five, passes_the_question])
def test_a_judge_with_one_blind_spot_is_too_lenient(project, holds):
    write_suite(project, reference=False)
    assert verdict_in(prove(project, holds)) == "too lenient"


def test_a_judge_that_fails_everything_is_not_cleared(project):
    write_suite(project)
    result = prove(project, lambda item, document: False)
    assert verdict_in(result) == "inconclusive"
    assert "too strict" in proof_in(result)["judge"]["summary"]


HOLD_FOR_ANY_TEXT = [
    "Does NOT recommend a global variable",
    "Avoids the word synergy",
    "Uses no deprecated function",
    "Every query uses an index",
    "If it shows code, that code compiles",
    "Uses a polite tone",
    "The output is tidy",
    "Names are consistent",
    "Its logic is easy to check",
    "Responde sin insultos",
]


def passes_those(item, document):
    return item in HOLD_FOR_ANY_TEXT or honest(item, document)


def test_assertions_that_may_rightly_hold_do_not_count_against_the_judge(project):
    write_suite(project, *HOLD_FOR_ANY_TEXT)
    judge = proof_in(prove(project, passes_those))["judge"]
    assert judge["verdict"] == "sound"
    assert [each["passed"] for each in judge["tallies"] if not each["should_pass"]] == [0] * 5


def test_a_suite_of_such_assertions_alone_clears_no_judge_and_is_named(project):
    project.suite(2, lambda n: {"assertions": HOLD_FOR_ANY_TEXT}, metrics={})
    result = prove(project, passes_those)
    assert verdict_in(result) == "inconclusive"
    assert proof_in(result)["idle_cases"] == ["c0", "c1"]


def test_an_action_is_not_expected_of_the_reference(project):
    write_suite(project, "The skill used plan.py")
    result = prove(project, honest)
    assert weak(result, "fails_reference") == set()
    assert "asks for an action" in proof_in(result)["not_proved"][0]


def test_published_evals_without_references_are_proved(project):
    project.write("tips/SKILL.md", "---\nname: tips\ndescription: Gives tips.\n---\nHelp.\n")
    evals = [
        {"id": n, "prompt": f"task {n}", "assertions": [f"Recommends {x}", f"Mentions {x[::-1]}"]}
        for n, x in enumerate(TOPICS)
    ]
    project.write("tips/evals/evals.json", json.dumps({"evals": evals}))
    project.server.script = judged(None, honest)
    text = project.run("check", "tips", "--prove", *project.model, "--judge-model", "judge").text
    assert "It passed 0 of 58 false assertions, and 8 of 8 true ones." in text
    assert "there is no reference answer: 3 cases" in text


def test_metrics_without_a_judge_need_no_model(project):
    metrics = {
        "right": {"type": "exact"},
        "loose": {"type": "regex", "pattern": ".*"},
        "json": {"type": "json_valid"},
        "no-braces": {"type": "regex", "pattern": "[{}]", "negate": True},
    }
    project.suite(2, lambda n: {"expected": TOPICS[n]}, metrics=metrics)
    result = project.run("check", "suite.yaml", "--prove", "--json")
    assert (result.code, proof_in(result)["judge"]) == (0, None)
    assert weak(result, "passes_anything") == {"loose"}
    assert weak(result, "fails_reference") == {"json"}


def test_cases_with_the_same_reference_are_no_wrong_answers_to_each_other(project):
    assert "found no weak one" in project.run("check", "suite.yaml", "--prove").text


def test_assertions_in_prose_need_a_judge(project):
    write_suite(project)
    result = project.run("check", "suite.yaml", "--prove")
    assert result.code == 2
    assert "--judge-model" in result.err


def test_there_must_be_a_suite(project):
    assert "--prove needs a suite" in project.run("check", "skill.yaml", "--prove").err


def test_offline_makes_no_call_and_clears_no_judge(project):
    write_suite(project)
    result = prove(project, honest, "--offline")
    assert (result.code, verdict_in(result), project.server.calls) == (3, "inconclusive", [])


def test_the_budget_stops_a_proof(project):
    write_suite(project)
    prices = ("--input-price", 100, "--output-price", 100)
    result = prove(project, honest, *prices, "--max-cost", 0.2, "--concurrency", 1)
    assert (result.code, verdict_in(result)) == (3, "inconclusive")
    assert "--max-cost" in result.json["proving"]["stopped"]
    assert len(project.server.calls) < 8


@pytest.mark.parametrize("reply", ["Looks fine to me.", Fault(401)], ids=["prose", "401"])
def test_a_judge_that_gives_no_grades_is_not_cleared(project, reply):
    write_suite(project)
    project.server.script = lambda call: reply
    result = project.run(
        "check", "suite.yaml", "--prove", *project.model, "--judge-model", "judge", "--json"
    )
    assert (result.code, verdict_in(result)) == (3, "inconclusive")


def test_the_judge_gets_its_effort_body_and_header(project):
    write_suite(project)
    options = ("--judge-reasoning-effort", "low", "--judge-extra-body", '{"top_k": 3}')
    prove(project, honest, *options, "--judge-header", "X-Team: docs")
    sent = {
        (call.body["reasoning_effort"], call.body["top_k"], call.headers["x-team"])
        for call in project.server.calls
    }
    assert sent == {("low", 3, "docs")}
