"""Read the keys that make a case a conversation: `history`, `turns`, `user` and `max_turns`."""

from collections.abc import Mapping
from typing import Any

from skilleval.core.calls import Message
from skilleval.core.inputs import Case, Suite
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.inputs.findings import Findings
from skilleval.inputs.tree import line_of


def with_conversation(
    case: Case, data: Mapping[str, Any], tree: Any, suite: Suite, findings: Findings
) -> Case:
    """Add the conversation in a case's valid `data` to the case, and report what cannot work."""
    user = data.get("user")
    max_turns = data.get("max_turns")
    if user is not None:
        max_turns = max_turns or suite.max_turns
    case = replace(
        case,
        history=tuple(Message(each["role"], each["content"]) for each in data.get("history", ())),
        turns=tuple(data.get("turns", ())),
        user=user,
        max_turns=max_turns,
    )
    for key, message, fix in _faults(case, suite):
        findings.error(line_of(tree, key) or line_of(tree), f"Case '{case.id}' {message}", fix)
    return case


def _faults(case: Case, suite: Suite) -> list[tuple[str, str, str]]:
    """Return the key, the cause and the fix of each fault."""
    faults = []
    roles = [message.role for message in case.history]
    if roles != ["user", "assistant"] * (len(roles) // 2):
        message = "has a `history` whose roles do not alternate from `user` to `assistant`."
        fix = "Start with the user and end with the assistant, since `input` comes next."
        faults.append(("history", message, fix))
    scripted = 1 + len(case.turns)
    if case.user is None and case.max_turns is not None and case.max_turns < scripted:
        message = f"has {scripted} messages to send, and `max_turns` is {case.max_turns}."
        faults.append(("max_turns", message, "Raise it, or leave it out."))
    if case.user is not None and case.most_turns <= scripted:
        message = f"ends after turn {case.most_turns}, before its simulated `user` can speak."
        faults.append(("max_turns", message, f"Set `max_turns` to {scripted + 1} or more."))
    for spec in suite.metrics_of(case):
        late = [turn for turn in spec.turns_checked if turn > case.most_turns]
        if late:
            message = (
                f"has at most {count(case.most_turns, 'turn')}, but metric '{spec.name}' checks "
                f"turn {max(late)}."
            )
            faults.append(("id", message, "Change that `turn`, or give the case more turns."))
    if suite.environment and (case.history or case.is_conversation):
        message = "has `turns`, `history` or `user`, but the suite's environment answers the model."
        faults.append(("id", message, "Move the case to a suite with no `environment`."))
    return faults
