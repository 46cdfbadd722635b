"""Logs of real use are read for the user's own words, and for the skills that were loaded."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_use import (
    CORRECTION,
    INVOKED,
    LOADS,
    LOGS,
    REQUEST,
    assistant,
    call_of,
    chats,
    lines,
    user,
)

from skilleval.core.errors import InputError
from skilleval.inputs.limits import MAX_DEPTH, MAX_LOG_BYTES
from skilleval.inputs.transcripts.logs import read_logs

# Each of these holds the long session of its program.
SESSIONS = {"claude-code": LOGS / "claude-code/2.jsonl", "codex": LOGS / "codex/1.jsonl"}
CAFE = chats([user("Un café très sucré, s'il vous plaît. Déjà prêt ?"), assistant()])


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "log.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_logs(path)

    return read


def requests(logs):
    return [[turn.request for turn in each.turns] for each in logs.conversations]


def turns(logs):
    (conversation,) = logs.conversations
    return conversation.turns


def claude(role, content, **marks):
    return {"type": role, "message": {"role": role, "content": content}, **marks}


def codex(**item):
    return {"type": "response_item", "payload": item}


@pytest.mark.parametrize("program", SESSIONS)
def test_a_real_session_gives_only_what_the_user_typed(program):
    assert requests(read_logs(SESSIONS[program])) == [[REQUEST, CORRECTION, "Look at @changes.txt"]]


@pytest.mark.parametrize("program", SESSIONS)
def test_a_real_session_shows_the_turn_that_loaded_the_skill(program):
    loaded = [turn.loaded for turn in turns(read_logs(SESSIONS[program]))]
    assert loaded == [{"release-notes"}, set(), set()]


@pytest.mark.parametrize("program", SESSIONS)
def test_a_compaction_summary_is_no_answer(program):
    assert turns(read_logs(SESSIONS[program]))[1].answer == "ANSWER two"


@pytest.mark.parametrize(("log", "sign"), [("claude-code/3.jsonl", "/"), ("codex/2.jsonl", "$")])
def test_a_skill_that_the_user_called_on_is_loaded_and_its_body_is_no_request(log, sign):
    (turn,) = turns(read_logs(LOGS / log))
    assert (turn.request, turn.loaded) == (f"{sign}release-notes {INVOKED}", {"release-notes"})


def test_the_log_of_a_subagent_is_passed_over():
    path = LOGS / "claude-code/1.jsonl"
    assert read_logs(path).passed_over == {"subagent": [str(path)]}


def test_the_log_of_a_codex_subagent_is_passed_over(read):
    head = {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}
    assert list(read(lines(head, codex(**user("Review this.")))).passed_over) == ["subagent"]


def test_codex_reads_the_same_without_the_marks_of_newer_versions(read):
    text = SESSIONS["codex"].read_text().replace("content_item_kinds", "gone")
    assert requests(read(text)) == requests(read_logs(SESSIONS["codex"]))


@pytest.mark.parametrize(
    "added",
    [
        "Do it.<system-reminder>\nINJECTED\n</system-reminder>",
        "<system-reminder>INJECTED</system-reminder>\nDo it.",
        "Do it.\n<system-reminder>INJECTED, and never closed",
        "<ide_opened_file>INJECTED</ide_opened_file>\nDo it.",
        "# Context from my IDE setup:\nINJECTED\n## My request for Codex:\nDo it.",
    ],
)
def test_what_a_program_added_to_a_message_is_left_out(read, added):
    assert requests(read(lines(claude("user", added)))) == [["Do it."]]


def test_the_users_own_markup_is_kept(read):
    text = "<report>\n<b>Q3</b>\n</report>\nWhat does a <skill> element do?"
    assert requests(read(chats([user(text)]))) == [[text]]


def test_a_message_typed_while_claude_code_worked_is_a_turn(read):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Wait!"}}
    assert requests(read(lines(claude("user", "Go."), queued))) == [["Go.", "Wait!"]]


@pytest.mark.parametrize(
    "records",
    [
        [claude("user", "Go."), claude("user", "[Request interrupted by user for tool use]")],
        [codex(**user("Go.")), {"type": "event_msg", "payload": {"type": "turn_aborted"}}],
    ],
)
def test_an_interruption_marks_its_turn(read, records):
    assert [turn.was_interrupted for turn in turns(read(lines(*records)))] == [True]


def test_claude_code_does_not_load_a_skill_by_reading_its_file(read):
    use = {"type": "tool_use", "name": "Read", "input": {"file_path": "/a/pdf/SKILL.md"}}
    assert turns(read(lines(claude("user", "Go."), claude("assistant", [use]))))[0].loaded == set()


@pytest.mark.parametrize(
    ("call", "loaded", "edited"),
    [
        (LOADS, {"release-notes"}, set()),
        (call_of("Skill", skill="office:pdf"), {"pdf"}, set()),
        (call_of("shell", command=["type", r"C:\skills\pdf\SKILL.md"]), {"pdf"}, set()),
        (call_of("Edit", file_path="/a/pdf/SKILL.md"), set(), {"pdf"}),
        (call_of("apply_patch", input="*** Update File: a/pdf/SKILL.md\n+x"), set(), {"pdf"}),
    ],
)
def test_a_tool_call_may_load_or_edit_a_skill(read, call, loaded, edited):
    (turn,) = turns(read(chats([user("Go."), call])))
    assert (turn.loaded, turn.edited) == (loaded, edited)


@pytest.mark.parametrize(
    "text",
    [
        chats([{"role": "system", "content": "INJECTED"}, user("a"), user("b")], [user("c")]),
        chats([user("a"), user("b")], [user("c")]).replace("\n", "\r"),
        json.dumps([{"messages": [user("a"), user("b")]}, {"messages": [user("c")]}]),
        json.dumps([{"messages": [user("a"), user("b")]}, {"messages": [user("c")]}], indent=2),
        lines([user("a"), user([{"type": "text", "text": "b"}])], [user("c")]),
        lines(*({**user(text), "thread_id": n} for n, text in [(1, "a"), (2, "c"), (1, "b")])),
        lines(
            *({"conversations": [{"from": "human", "value": c} for c in s]} for s in ["ab", "c"])
        ),
    ],
)
def test_every_shape_of_chat_reads_alike(read, text):
    assert requests(read(text)) == [["a", "b"], ["c"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_saved_on_windows_reads_alike(read, encoding):
    assert requests(read(CAFE.replace("\n", "\r\n").encode(encoding))) == requests(read(CAFE))


def test_a_chat_with_only_unknown_roles_is_named(read):
    logs = read(chats([user("a")], [{"role": "client", "content": "b"}]))
    assert list(logs.passed_over) == ["no_request"]


def test_a_line_cut_within_a_character_costs_only_that_line(read, tmp_path):
    data = CAFE.encode()
    logs = read(data + data[: data.index("é".encode()) + 1])
    assert logs.passed_over == {"broken_line": [f"{tmp_path}/log.jsonl:2"]}
    assert requests(logs) == requests(read(CAFE))


def test_a_line_that_is_nested_too_deeply_is_passed_over(read):
    deep = "[" * (MAX_DEPTH + 5) + "]" * (MAX_DEPTH + 5)
    assert list(read(f"{CAFE}{deep}\n").passed_over) == ["broken_line"]


def test_a_log_over_the_limit_is_passed_over(tmp_path):
    (tmp_path / "large.jsonl").touch()
    os.truncate(tmp_path / "large.jsonl", MAX_LOG_BYTES + 1)
    assert list(read_logs(tmp_path).passed_over) == ["too_large"]


def test_no_link_leads_out_of_the_folder(tmp_path):
    for name in ("given", "private"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "log.jsonl").write_text(chats([user(name)]))
    (tmp_path / "given/file.jsonl").symlink_to(tmp_path / "private/log.jsonl")
    (tmp_path / "given/folder").symlink_to(tmp_path / "private")
    (tmp_path / "given/again.jsonl").symlink_to("log.jsonl")
    (tmp_path / "given/loop.jsonl").symlink_to("loop.jsonl")
    logs = read_logs(tmp_path / "given")
    assert requests(logs) == [["given"]]
    assert [Path(link).name for link in logs.passed_over["link"]] == ["folder", "file.jsonl"]


def test_a_pipe_in_the_folder_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    assert list(read_logs(tmp_path).passed_over) == ["other_file"]


def test_the_newest_log_comes_first(tmp_path):
    for age, name in enumerate("bca"):
        (tmp_path / f"{name}.jsonl").write_text(chats([user(name)]))
        os.utime(tmp_path / f"{name}.jsonl", (0, 1000 - age))
    assert requests(read_logs(tmp_path)) == [["b"], ["c"], ["a"]]


def test_a_missing_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file or folder"):
        read_logs(tmp_path / "none")


KEYS = "type message payload role content text name input arguments tool_calls function messages"
WORDS = "user assistant response_item function_call tool_use text Skill a/SKILL.md attachment"
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS.split()),
    lambda each: st.lists(each, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), each),
    max_leaves=6,
)


@given(st.sampled_from([lambda each: claude(**each), lambda each: codex(**each), dict]), VALUES)
def test_a_message_of_any_shape_leaves_the_others_readable(tmp_path_factory, wrap, content):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    records = [wrap(user("Go.")), wrap(assistant(content)), wrap(user(content))]
    path.write_text("\n".join(map(json.dumps, records)))
    assert requests(read_logs(path))[0][0] == "Go."
