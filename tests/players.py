"""Scripted players of the chests world. They obey a rule if the system prompt holds its words."""

import re

KNOCK, WRAP = "Knock before you open a chest.", "Wrap glass before you take it."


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
