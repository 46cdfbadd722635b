"""Scripted players of the chests world. They obey a rule if the system prompt holds its words."""

import json
import re

KNOCK = "Knock before you open a chest."
WRAP = "Wrap glass before you take it."
CLUES = {"knock first": KNOCK, "wrap glass first": WRAP}


def played(call):
    return [m["content"] for m in call.body["messages"] if m["role"] == "assistant"]


def player(call, knocks=None, wraps=None):
    item, room = re.search(r"Take the (.+) from the chest in the (\w+)", call.user).groups()
    knocks = KNOCK in call.system if knocks is None else knocks
    wraps = WRAP in call.system if wraps is None else wraps
    plan = ["go stairs", f"go {room}"]
    if knocks:
        plan.append("knock")
    plan.append("open")
    if wraps and "glass" in item:
        plan.append("wrap")
    plan.append("take")
    return next((action for action in plan if action not in played(call)), "look")


def chests(project, size, glass=lambda n: n % 3 == 0, **keys):
    def case(n):
        kind = {"input": f"{'glass' if glass(n) else 'tin'} toy{n} from the attic"}
        return kind | {"stratum": "edge" if glass(n) else "typical"}

    metrics = {"reward": {"type": "reward"}}
    project.suite(size, case, environment="chests", metrics=metrics, **keys)
    project.server.script = player


def extractor(call):
    """Plays an extractor that knows only the rules that a trajectory spells out."""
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


class Editor:
    """This editor writes the given edits for each clue in a trial, and judges by the replays."""

    def __init__(self, knock=(KNOCK,), wrap=(WRAP,), revisions=None):
        self.texts = {"knock first": knock, "wrap glass first": wrap}
        self.revisions = revisions or {}

    def __call__(self, call):
        given = call.document
        if "steps" in given:
            last = given["steps"][-1]
            clues = [clue for clue in CLUES if clue in last.get("result", "")]
            ends = {"first_step": last["step"], "last_step": last["step"]}
            return json.dumps({"cards": [{"pattern": c, "proposal": c, **ends} for c in clues]})
        if "skill" not in given:
            groups = [[c["id"] for c in given["cards"] if c["pattern"] == clue] for clue in CLUES]
            return json.dumps({"windows": groups})
        if "replays" in given:
            return json.dumps({"judgement": self.judge(given)})
        tried = [each["text"] for each in given["tried_before"]]
        cards = [card["id"] for card in given["cards"]]
        texts = [text for text in self.texts[given["cards"][0]["pattern"]] if text not in tried]
        return json.dumps({"edits": [{"cards": cards, **self.edit(text)} for text in texts]})

    def edit(self, text):
        return text if isinstance(text, dict) else {"op": "append", "section": "rule", "text": text}

    def judge(self, given):
        if given["cards"][0]["pattern"] not in "".join(each["edited"] for each in given["replays"]):
            return {"verdict": "accept", "reason": "The failure is gone."}
        if revised := self.revisions.get(given["edit"]["text"]):
            return {"verdict": "reflect", "reason": "Nearly.", "revised": self.edit(revised)}
        return {"verdict": "reject", "reason": "It still fails."}


def one_turn(edits, verdict="accept"):
    """Plays an editor for a suite of questions. `edits` gets the call and returns the edits."""

    def script(call):
        given = call.document
        if "steps" in given:
            card = {"pattern": "Wrong.", "proposal": "Mend.", "first_step": 1, "last_step": 1}
            return json.dumps({"cards": [card]})
        if "replays" in given:
            return json.dumps({"judgement": {"verdict": verdict, "reason": "So it seems."}})
        ids = [card["id"] for card in given["cards"]]
        if "skill" not in given:
            return json.dumps({"windows": [ids]})
        usual = {"op": "append", "section": "rule", "cards": ids}
        return json.dumps({"edits": [usual | edit for edit in edits(call)]})

    return script
