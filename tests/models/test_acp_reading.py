"""An agent's messages become the calls that it made, whatever ids it gives them."""

import json

import pytest

from skilleval.models.programs.acp.reading import reading_of, turn_in
from skilleval.models.programs.process import Ended


def read(*updates, usage=None):
    messages = [{"method": "session/update", "params": {"update": each}} for each in updates]
    messages.append({"result": {"stopReason": "end_turn", "usage": usage}})
    return reading_of(turn_in(Ended(0, "\n".join(map(json.dumps, messages)), "", None)))


def call(kind, status, command=None):
    update = {"sessionUpdate": kind, "toolCallId": "0", "kind": "execute", "status": status}
    return update | {"rawInput": command and {"command": command}}


def commands(reading):
    return [json.loads(action.arguments)["command"] for action in reading.actions]


FIRST = [call("tool_call", "pending", "rm a"), call("tool_call_update", "completed")]
SECOND = {
    "announced": [call("tool_call", "pending"), call("tool_call_update", "completed", "ls")],
    "only updated": [
        call("tool_call_update", "in_progress", "ls"),
        call("tool_call_update", "completed"),
    ],
    "reported at its end": [call("tool_call", "completed", "ls")],
}


@pytest.mark.parametrize("way", SECOND)
def test_a_later_call_with_the_same_id_does_not_hide_an_earlier_one(way):
    assert commands(read(*FIRST, *SECOND[way])) == ["rm a", "ls"]


@pytest.mark.parametrize("kind", ["tool_call", "tool_call_update"])
def test_a_finished_call_that_is_reported_again_counts_once(kind):
    assert commands(read(*FIRST, call(kind, "completed", "rm a"))) == ["rm a"]


@pytest.mark.parametrize(("given", "tokens"), [(90.0, 90), (10**400, None), (-1, None)])
def test_tokens_are_read_only_where_they_are_a_count(given, tokens):
    assert read(usage={"inputTokens": given, "outputTokens": 1}).usage.input_tokens == tokens
