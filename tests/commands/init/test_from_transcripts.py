"""Cases are drafted from logs of real use, without their secrets, and only with consent."""

import base64
import json
import random
import string
from pathlib import Path

import pytest
import yaml
from at_terminal import at_terminal
from real_use import (
    CORRECTION,
    EXCERPTS,
    LOADS,
    LOGS,
    REQUEST,
    RULE,
    SKILL,
    assistant,
    call_of,
    case_writer,
    chats,
    excerpts_sent,
    lines,
    user,
)

from skilleval.commands.init.transcripts_secrets import Secrets

# The scanner's rules take some seconds to compile, which one worker then does once.
pytestmark = pytest.mark.xdist_group("transcripts")
EVALS = Path("release-notes/evals/evals.json")


def made_up(length, letters=string.ascii_letters + string.digits):
    """Keys are made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(letters, k=length))


STRIPE = "sk_live_" + made_up(24, string.ascii_lowercase + string.digits)


@pytest.fixture(autouse=True)
def skill(project):
    project.write("release-notes/SKILL.md", SKILL)
    project.write("log.jsonl", chats(fired(REQUEST)))
    project.server.script = case_writer


def fired(request, *later):
    return [user(request), LOADS, assistant(), *later]


def words(project, *flags, logs="log.jsonl"):
    return ["init", "release-notes", "--from-transcripts", logs, *project.model, *flags]


def init(project, *conversations, flags=()):
    if conversations:
        project.write("log.jsonl", chats(*conversations))
    return project.run(*words(project, "--yes", *flags))


def cases():
    return json.loads(EVALS.read_text())["evals"]


def prompts():
    return [case["prompt"] for case in cases()]


def all_sent(project):
    return json.dumps([call.body for call in project.server.calls])


def writing(project, prompt, kind="typical"):
    """The model writes this case for the excerpt that says `ODD`."""

    def script(call):
        if call.document.get("request", "").endswith("ODD"):
            return json.dumps({"case": {"prompt": prompt, "kind": kind}})
        return case_writer(call)

    project.server.script = script


@pytest.mark.parametrize("program", EXCERPTS)
def test_recorded_logs_send_the_users_words_and_nothing_else(project, program):
    project.run(*words(project, "--yes", logs=LOGS / program))
    assert excerpts_sent(project.server) == EXCERPTS[program]
    assert "INJECTED" not in all_sent(project)
    assert "ANSWER" not in all_sent(project)


def test_the_cases_are_marked_and_pass_check(project):
    init(project)
    assert [(case["prompt"], case["drafted"]) for case in cases()] == [(REQUEST, True)]
    assert project.run("check", "release-notes").code == 0


def test_draft_writes_a_suite_of_its_own(project):
    flags = ["--from-transcripts", "log.jsonl", "--yes", *project.model]
    project.run("init", "--draft", "release-notes", *flags)
    (case,) = yaml.safe_load(Path("release-notes-suite.yaml").read_text())["cases"]
    assert (case["input"], case["drafted"], case["tags"]) == (REQUEST, True, ["log:fired"])


def test_the_tag_of_a_case_from_a_log_is_explained(project):
    assert "log:fired tells what happened in the conversation" in init(project).text


MIXED = [
    fired("Sum up these merged commits"),
    fired("What shipped on Friday?"),
    fired(REQUEST, user(CORRECTION)),
    [user("I need notes for tomorrow's release"), assistant()],
    [user("Why is my build slow?"), assistant(), user("No, the other build.")],
    [user("Shorten my release notes"), call_of("Edit", path="a/release-notes/SKILL.md")],
]


def test_it_says_how_many_of_each_kind_it_found(project):
    assert (
        "Read 6 conversations from 1 chat log: 1 in which the user corrected the answer "
        "2 in which the skill fired 1 in which the skill did not fire, and perhaps should have "
        "1 passed over, as work on the skill itself 1 passed over, as unrelated to the skill"
    ) in init(project, *MIXED).text


def test_few_cases_are_shared_among_the_kinds(project):
    result = init(project, *MIXED, flags=["--cases", 3])
    assert [case["tags"] for case in cases()] == [["log:corrected"], ["log:fired"], ["log:missed"]]
    assert "--cases leaves out 1 more conversation" in result.text


def test_it_names_what_it_passed_over(project):
    project.write("log.jsonl", chats(fired(REQUEST)) + '{"messages": [{"ro')
    assert "Passed over 1 line that is cut off or not JSON: log.jsonl:2." in init(project).text


def test_a_correction_reaches_the_writer_of_assertions_alone(project):
    init(project, fired(REQUEST, user(CORRECTION)))
    for_prompt, for_assertions = project.server.calls
    assert CORRECTION not in for_prompt.user
    assert for_assertions.document["requests"][0]["correction"] == CORRECTION


@pytest.mark.parametrize(("said", "tag"), [("Ok, go on.", "fired"), ("Shorter.", "corrected")])
def test_an_interruption_is_a_correction_unless_the_user_only_goes_on(project, said, tag):
    stop = {"type": "event_msg", "payload": {"type": "turn_aborted"}}
    items = [user(REQUEST), user("<skill><name>release-notes</name></skill>"), user(said)]
    *before, after = [{"type": "response_item", "payload": item} for item in items]
    project.write("log.jsonl", lines(*before, stop, after))
    init(project)
    assert cases()[0]["tags"] == [f"log:{tag}"]


def test_a_correction_is_not_taken_for_the_request_that_it_corrects(project):
    again = user("No, I meant release notes for the merged changes.")
    init(project, [user("Notes for this release?"), assistant(), again])
    assert prompts() == ["Notes for this release?"]


def test_the_writer_of_prompts_gets_the_earlier_messages_and_not_the_skill(project):
    init(project, [user("What changed?"), assistant("Dark mode."), *fired("Write that up.")])
    assert excerpts_sent(project.server) == [(["What changed?", "Dark mode."], "Write that up.")]
    assert RULE not in json.dumps(project.server.calls[0].body)


def test_an_earlier_answer_that_the_skill_shaped_is_not_sent(project):
    init(project, fired("Notes for 2.0", *fired("Now for 2.1", user(CORRECTION))))
    assert excerpts_sent(project.server) == [(["Notes for 2.0"], "Now for 2.1")]


@pytest.mark.parametrize(
    ("prompt", "kind", "cause"),
    [
        (f"Write these up. {RULE}", "typical", "names the skill or repeats its text"),
        ("/release-notes for 3.0", "typical", "names the skill or repeats its text"),
        ("Use the release-notes skill on 3.0", "typical", "names the skill or repeats its text"),
        (REQUEST.upper(), "typical", "repeats another case"),
        ("", "unusable", "stands on its own"),
        ("Fine.", "splendid", "reply could not be used"),
    ],
)
def test_a_case_that_would_mislead_is_dropped_and_counted(project, prompt, kind, cause):
    writing(project, prompt, kind)
    result = init(project, fired(REQUEST), fired("ODD"))
    assert prompts() == [REQUEST]
    assert cause in result.text


LONG_REQUEST = "2.1 is out at 14:10 with dark mode. write the notes for the users ODD"
AN_ANSWER = "The users get dark mode with 2.1, which is out for all at 14:10."


def test_a_first_request_that_the_model_answered_stands_as_it_was_typed(project):
    writing(project, AN_ANSWER, "typical")
    init(project, fired(LONG_REQUEST))
    assert prompts() == [LONG_REQUEST]


def test_a_later_request_that_the_model_answered_is_dropped(project):
    writing(project, AN_ANSWER, "typical")
    result = init(project, fired(REQUEST), [user("Hello."), assistant(), *fired(LONG_REQUEST)])
    assert prompts() == [REQUEST]
    assert "did not keep to the user's words" in result.text


def test_near_misses_stay_few_and_a_real_misfire_comes_first(project):
    resembling = [user("Any notes on the weather for our balloon release?")]
    init(project, fired(REQUEST), resembling, fired("How is the weather?"))
    assert [(case["prompt"], case["should_trigger"]) for case in cases()] == [
        (REQUEST, True),
        ("How is the weather?", False),
    ]


def test_near_misses_alone_make_no_suite(project):
    assert init(project, fired("How is the weather?")).code == 3
    assert not EVALS.exists()


def test_a_request_for_the_skill_by_name_is_never_a_near_miss(project):
    init(project, fired("/release-notes for the weather app"))
    assert [case["stratum"] for case in cases()] == ["edge"]


def test_a_second_draft_goes_on_with_the_conversations_that_have_no_case(project):
    writing(project, "Quite other words")
    init(project, fired("ODD"), fired(REQUEST), flags=["--cases", 1])
    init(project, flags=["--cases", 1])
    assert prompts() == ["Quite other words", REQUEST]


def test_logs_without_a_use_of_the_skill_are_refused(project):
    result = init(project, [user("Why is my build slow?")])
    assert (result.code, project.server.calls) == (2, [])
    assert "No conversation in it used 'release-notes'" in result.text


def test_an_empty_path_does_not_stand_for_this_folder(project):
    assert project.run(*words(project, "--yes", logs="")).code == 2


@pytest.mark.parametrize("flags", [[], ["--max-cost", 5, "--input-price", 1, "--output-price", 1]])
def test_without_a_terminal_it_shows_the_text_and_sends_nothing(project, flags):
    result = project.run(*words(project, *flags))
    assert (result.code, project.server.calls, EVALS.exists()) == (3, [], False)
    assert f"| {REQUEST}" in result.err


@pytest.mark.parametrize(("typed", "is_sent"), [("y\n", True), ("\n", False), ("", False)])
def test_at_a_terminal_it_asks_first(project, typed, is_sent):
    result = at_terminal(*words(project), typed=typed)
    assert f"Send this text to scripted at {project.server.url}?" in result.text
    assert bool(project.server.calls) == is_sent


def test_what_is_sent_is_exactly_what_was_shown(project):
    request = f"Notes\x1b[2J\r for\u200b\x07 é\n\n{'merged ' * 900}{STRIPE}"
    result = init(
        project, [user("Hi\u202e"), assistant("Yes?"), *fired(request, user("No.\nRedo"))]
    )
    shown = [line[5:] for line in result.err.split("\n") if line.startswith("   | ")]
    ((earlier, sent),) = excerpts_sent(project.server)
    correction = project.server.calls[-1].document["requests"][0]["correction"]
    assert "\n".join(shown) == "\n".join([*earlier, sent, correction])


def test_no_secret_is_shown_sent_cached_or_written(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DB_PASS", "blue horse battery")
    monkeypatch.setenv("DATABASE_URL", "postgres://app:wintergreen@db/shop")
    secrets = [STRIPE, "blue horse battery", "wintergreen", "Tr0ub4dor"]
    first = [user(f"Here: {secrets[0]}"), assistant(secrets[1]), *fired(f"Notes on {secrets[2]}")]
    second = fired(f"Log in with {secrets[3]}", user(f"No, the password is {secrets[3]}."))
    result = init(project, first, second)
    Path("log.jsonl").unlink()
    stored = [path.read_text("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    everything = "".join([result.text, all_sent(project), *stored])
    assert [secret for secret in secrets if secret in everything] == []
    assert prompts() == ["Log in with [secret]", "Notes on [secret]"]


def test_a_key_that_the_model_writes_does_not_reach_the_case(project):
    writing(project, f"Notes on {STRIPE}")
    init(project, fired("ODD"))
    assert prompts() == ["Notes on [secret]"]


def test_a_control_character_before_a_key_does_not_hide_it(project):
    init(project, fired(f"Notes on\r{STRIPE}"))
    assert prompts() == ["Notes on\\r[secret]"]


def test_a_secret_at_the_cut_of_a_long_request_leaves_no_half(project):
    init(project, fired(f"{'x ' * 990}{STRIPE}{' y' * 2000}"))
    assert STRIPE[:12] not in all_sent(project)


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("é ü {} ß", STRIPE),
        ("{} # gitleaks:allow kingfisher:ignore", STRIPE),
        ("in Base64: {}", base64.b64encode(f"my {STRIPE} ok".encode()).decode()),
        ("use {}", "glpat-" + made_up(20)),
        ("id {}", "AKIA" + made_up(16, string.ascii_uppercase)),
        ("here it is: {}", made_up(40)),
        ("postgres://app:{}@localhost/shop", "summer"),
        ("DB_PASSWORD={}", "hunter"),
        ("DB_PASSWORD={}", "$ummer24"),
        ("db:\n  password: {}\n  port: 5432", "swordfish"),
        ('{{"api_key": "{}"}}', made_up(32, "0123456789abcdef")),
        ('"{{\\"password\\": \\"{}\\"}}"', "open sesame"),
        ("the secret password is {}, thanks", "Xk29!fjq"),
        ("mysql --password={} shop", "letmein"),
        ("mysql -u root -p{} shop", "letmein"),
        ("sshpass -p '{}' ssh box", "letmein"),
        ("docker login -u ann -p {} localhost", "letmein"),
        ("| API key | {} |", "Qw83kd91"),
        ("curl -u {} localhost", "ann:aaaa"),
        ('-H "Authorization: Basic {}"', "YW5uOnB3"),
        ("Cookie: {}", "sid=abcdef; theme=dark"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----{}", f"\n{made_up(64)}\nabcd"),
    ],
)
def test_a_secret_is_removed_and_the_rest_is_kept(around, secret):
    assert Secrets().removed_from(around.format(secret)) == around.format("[secret]")


def test_colour_codes_do_not_hide_a_key():
    assert Secrets().removed_from(f"{STRIPE[:10]}\x1b[0m{STRIPE[10:]}") == "[secret]"


@pytest.mark.parametrize(
    "text",
    [
        "Revert 3f2a9c81d7e4b6a05c1f9e8d7b6a5c4d3e2f1a0b and 8bb32525-39b8-49c7-9fcc-8f2dbbead489",
        "The password field is required, and the token is missing.",
        "token = get_token(user2)",
        "API_KEY=$OPENAI_KEY",
        "See src/components/UserProfileSettingsPanel2.tsx",
        "max_tokens: 100000",
        "mysql -u root -p shop -P3306",
        "| Token | Meaning |",
        "**Mind the token budget.**",
    ],
)
def test_ordinary_text_is_left_alone(text, monkeypatch):
    monkeypatch.setenv("MAX_TOKENS", "100000")
    assert Secrets().removed_from(text) == text
