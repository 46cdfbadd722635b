"""Plays the model that drafts cases."""

import json


def drafter(call):
    asked = call.document
    if "requests" in asked:
        return json.dumps({"assertions": [["alpha"]] * len(asked["requests"])})
    start = len(asked["existing"])
    fresh = [f"{asked['kind'][:4]}{n} topic{n}" for n in range(start, start + asked["count"])]
    return json.dumps({"prompts": ["Q 1!", *fresh, fresh[0].upper()]})
