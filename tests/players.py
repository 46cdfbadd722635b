"""Scripted players of the chests world. They obey a rule if the system prompt holds its words."""

import json
import re

KNOCK, WRAP = "Knock before you open a chest.", "Wrap glass before you take it."
CLUES = {"knock first": KNOCK, "wrap glass first": WRAP}


def played(call):
    return [m["content"] for m in call.body["messages"] if m["role"] == "assistant"]


def player(call, knocks=None, wraps=None):
    item, room = re.search(r"Take the (.+) from the chest in the (\w+)", call.user).groups()
    knocks = KNOCK in call.system if knocks is None else knocks
    wraps = WRAP in call.system if wraps is None else wraps
    plan = ["go stairs", f"go {room}", *["knock"] * knocks, "open"]
    plan += [*["wrap"] * (wraps and "glass" in item), "take"]
    return next((action for action in plan if action not in played(call)), "look")


def chests(project, size, glass=lambda n: n % 3 == 0, **keys):
    def case(n):
        kind = {"input": f"{'glass' if glass(n) else 'tin'} toy{n} from the attic"}
        return kind | {"stratum": "edge" if glass(n) else "typical"}

    metrics = {"reward": {"type": "reward"}}
    project.suite(size, case, environment="chests", metrics=metrics, **keys)
    project.server.script = player


def extractor(call):
    """It knows no rule but those that a trajectory spells out."""
    given = call.document
    if "steps" in given:
        seen = json.dumps(given["steps"])
        rules = [rule for clue, rule in CLUES.items() if clue in seen]
        return json.dumps({"patterns": rules or ["Read the task."]})
    if "kind" in given:
        texts = dict.fromkeys(each["text"] for each in given["patterns"])
        merged = [
            {
                "text": text,
                "from": [each["id"] for each in given["patterns"] if each["text"] == text],
            }
            for text in texts
        ]
        return json.dumps({"merged": merged})
    if "form" in given:
        body = given["form"] if "prose" in given["form"] else given["skill"]["body"]
    else:
        patterns = given["failure_patterns"] + given["success_patterns"]
        body = "## Rules\n\n" + "\n".join(f"- {each['text']}" for each in patterns)
    return json.dumps({"skill": {"description": "Fetch things: chests.", "body": body}})


def by_model(other=player, **scripts):
    return lambda call: scripts.get(call.body["model"], other)(call)


def sent_to(project, model):
    return [call for call in project.server.calls if call.body["model"] == model]
