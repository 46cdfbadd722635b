"""Provides a folder of several skills, and a scripted model that chooses among them."""

import json
import re

from server import MARK, calls


def listed(call):
    return dict(re.findall(r"^- ([\w-]+): (.*)", call.system, re.MULTILINE))


def loads(wanted):
    """Loads the skill that `wanted` names, and then answers by what it has seen."""

    def script(call):
        if call.tools and not call.results and (name := wanted(call)):
            return calls("view_skill", name=name)
        return "yes" if MARK in json.dumps(call.body) else "no"

    return script


def library(project):
    topics = {
        "tea": {},
        "tax": {"group": "money", "priority": 2},
        "vat": {"group": "money"},
        "ski": {},
    }
    for name, keys in topics.items():
        examples = {"ski": ["snow slope"], "tax": ["vat refund"]}.get(name, [])
        skill = {"name": name, "description": f"About {name}.", "examples": examples, **keys}
        project.write(f"many/{name}.yaml", skill | {"sections": {"a": f"RULE-{name}"}})
