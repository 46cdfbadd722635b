"""A skill, logs of its use, and a scripted writer of cases."""

import json

from conftest import DATA

LOGS = DATA / "transcripts"
RULE = "Group the changes under Added, Changed and Fixed, with the newest first."
SKILL = f"""\
---
name: release-notes
description: Write release notes from a list of merged changes.
---
{RULE}
"""
# The user says these things in the recorded logs.
REQUEST = "Write release notes for: fixed the login crash"
CORRECTION = "No, put the version number first."
INVOKED = "for 2.1, which adds dark mode"
EXCERPTS = {
    "claude-code": [([], f"/release-notes {INVOKED}"), ([], REQUEST)],
    "codex": [([], f"$release-notes {INVOKED}"), ([], REQUEST)],
}


def case_writer(call):
    """Keeps each request as it is, less any command. One about weather is not covered."""
    document = call.document
    if "requests" in document:
        return json.dumps({"assertions": [["It has a heading."] for _ in document["requests"]]})
    prompt = document["request"].lstrip("/$").removeprefix("release-notes ")
    kind = "irrelevant" if "weather" in prompt else "typical"
    return json.dumps({"case": {"prompt": prompt, "kind": kind}})


def excerpts_sent(server):
    """Lists the earlier messages and the request of each excerpt, in the order of the requests."""
    documents = [call.document for call in server.calls if "request" in call.document]
    documents.sort(key=lambda document: document["request"])
    return [([each["text"] for each in doc["earlier"]], doc["request"]) for doc in documents]


def user(content):
    return {"role": "user", "content": content}


def assistant(content="ANSWER"):
    return {"role": "assistant", "content": content}


def call_of(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"function": function}]}


LOADS = call_of("read_file", path="skills/release-notes/SKILL.md")


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def chats(*conversations):
    return lines(*({"messages": messages} for messages in conversations))
