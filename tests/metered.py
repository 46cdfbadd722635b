"""A scripted model and judge that use tokens in the manner of real ones, and keep the bill.

Its lengths and habits are made up. It proves that estimates follow usage, and is no model.
"""

import json
import math
import re
from dataclasses import dataclass, field
from statistics import NormalDist

from server import Answer, calls, chance, judged, openai_reply

# These are dollars for a million tokens, in and out.
PRICES = (1, 5)
PRICE_FLAGS = ("--input-price", PRICES[0], "--output-price", PRICES[1])
# skilleval's own rough count takes 4, so it is off here, as it is with a real tokenizer.
_CHARACTERS_A_TOKEN = 3.3
# A call with this limit only tests whether the server reads a whole prompt.
_PROBE_TOKENS = 16
_FILLER = "The code handles this, and so on. "


def tokens_in(text):
    return math.ceil(len(text) / _CHARACTERS_A_TOKEN)


def scatter(deviation, *parts):
    """Returns a log-normal factor around 1 that is fixed by these parts."""
    share = min(max(chance(*parts), 0.001), 0.999)
    return math.exp(deviation * NormalDist().inv_cdf(share))


def words(tokens):
    characters = round(tokens * _CHARACTERS_A_TOKEN)
    return (_FILLER * (characters // len(_FILLER) + 1))[:characters]


@dataclass
class Metered:
    """Use it as a server's script. The model named `judge` grades, and any other answers."""

    # These are the tokens of a usual answer, and of the thinking before it.
    answer: int = 600
    thinking: int = 0
    judge_thinking: int = 0
    # This is the chance that it reads each of a skill's first three files.
    reads: float = 0.5
    # Unless it varies, it gives one answer to a prompt, whatever the seed.
    varies: bool = True
    # A provider may report a cost of its own, as a multiple of PRICES.
    charges: float | None = None
    # This holds the dollars of each call, at PRICES.
    bill: list = field(default_factory=list)

    def __call__(self, call):
        if call.body.get("max_tokens") == _PROBE_TOKENS:
            return self._metered(call, Answer(words(_PROBE_TOKENS), "length"), 0)
        if call.body["model"] == "judge":
            return self._metered(call, self._grades(call), self.judge_thinking)
        # Lengths differ between cases, and between the trials of one case.
        trial = (call.system, call.user, call.seed if self.varies else None)
        factor = scatter(0.4, call.user) * scatter(0.3, trial)
        if tool_call := self._next_tool_call(call, trial):
            return self._metered(call, tool_call, self.thinking // 10)
        # A long prompt, such as a skill, draws a longer answer.
        if len(call.system) > 2000:
            factor *= 1.3
        text = f"{chance(trial)} {words(self.answer * factor)}"
        thinking = self.thinking * factor * scatter(0.4, "thinking", trial)
        return self._metered(call, Answer(text), round(thinking))

    def _next_tool_call(self, call, trial):
        messages = call.body["messages"]
        shown = [message["content"] for message in messages if message["role"] == "tool"]
        plan = []
        if "view_skill" in call.tools:
            plan.append(calls("view_skill", name=_skill_name(call)))
        if "read_skill_file" in call.tools:
            seen = call.system + "".join(shown[:1])
            paths = sorted(set(re.findall(r"references/[\w-]+\.md", seen)))
            for path in paths[:3]:
                if chance(path, trial) < self.reads:
                    plan.append(calls("read_skill_file", name=_skill_name(call), path=path))
        return plan[len(shown)] if len(shown) < len(plan) else None

    def _grades(self, call):
        reply = json.loads(judged(None, lambda item, document: True)(call))
        for grade in reply["grades"]:
            grade["evidence"] = words(25 * scatter(0.3, call.user, grade["id"]))
        return Answer(json.dumps(reply))

    def _metered(self, call, answer, thinking):
        sent = [message.get("content") or "" for message in call.body["messages"]]
        given = tokens_in("".join(sent) + json.dumps(call.body.get("tools", "")))
        written = tokens_in(answer.text or json.dumps(answer.extra)) + thinking
        cost = (given * PRICES[0] + written * PRICES[1]) / 1e6
        self.bill.append(cost)
        usage = {
            "prompt_tokens": given,
            "completion_tokens": written,
            "total_tokens": given + written,
            "completion_tokens_details": {"reasoning_tokens": thinking},
        }
        if self.charges:
            usage["cost"] = cost * self.charges
        return openai_reply(call, answer) | {"usage": usage}


def _skill_name(call):
    parameters = call.body["tools"][0]["function"]["parameters"]
    return parameters["properties"]["name"]["enum"][0]
