"""Read promptfoo's prompts, and make each into messages that do not hold the skill."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.errors import InputError
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.promptfoo.places import names_a_skill
from skilleval.inputs.references import FILE, CannotRun, References
from skilleval.inputs.templates import SKILL_MARK, Variables, as_list
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml

# A prompt may name its file without file://.
_PROMPT_PATH = re.compile(r"[^\s{]+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:\w+)?")
_ELSEWHERE = re.compile(r"exec:|(langfuse|portkey|helicone)://")
_CHAT = re.compile(r'\s*(\[\s*\{.*?"role"\s*:|- role:)', re.DOTALL)
# This is a line such as `<skill>`, `---BEGIN SKILL---` or a fence.
_BORDER = r"""[ \t]*(?:</?[\w "=-]+>|[-=*`~"]{3}[\w :=*`~"-]*+)[ \t]*"""
# A filter such as `upper` or `dump` may have changed the mark.
_MARKS = re.compile(rf"(?:{SKILL_MARK}|\\u0000skill\\u0000)(?:\s*{SKILL_MARK})*", re.IGNORECASE)
_ALONE = rf"[ \t]*{SKILL_MARK}[ \t]*"
_LEAD_IN = r"(?:#+ [^\n]*skill[^\n]*|[^\n]*skill[^\n]*:[ \t]*)\n+"
_FRAMED = re.compile(
    rf"^(?:{_LEAD_IN})?(?:{_BORDER}\n+{_ALONE}\n+{_BORDER}|{_ALONE})$\n*",
    re.MULTILINE | re.IGNORECASE,
)


class Prompt(Struct, frozen=True):
    template: str
    # A test may choose among the prompts by these.
    labels: tuple[str, ...] = ()
    # The path of the SKILL.md, if that is the whole prompt.
    skill: str = ""


class Messages(Struct, frozen=True):
    input: Any
    system: str = ""
    # The pairs of role and text that stand before the input.
    history: tuple[tuple[str, str], ...] = ()


def read_prompts(given: Any, files: References) -> list[Prompt]:
    if isinstance(given, dict) and not given.keys() & {"id", "raw"}:
        given = [{"raw": source, "label": label} for source, label in given.items()]
    prompts = []
    for prompt in as_list(given):
        keys = prompt if isinstance(prompt, dict) else {"raw": prompt}
        source = keys.get("raw", keys.get("id"))
        if not isinstance(source, str) or _ELSEWHERE.match(source):
            raise CannotRun(f"the prompt '{shorten(as_text(prompt), 40)}' is not plain text")
        labels = tuple(as_text(keys[key]) for key in ("label", "id") if key in keys)
        if not source.startswith(FILE) and not _PROMPT_PATH.fullmatch(source):
            prompts.append(Prompt(source, labels))
            continue
        for reference in files.matching(source):
            if names_a_skill(reference):
                prompts.append(Prompt(SKILL_MARK, labels, skill=reference))
            else:
                prompts += [Prompt(text, labels) for text in files.prompts(reference)]
    return prompts


def is_chosen(prompt: Prompt, choices: list[Any]) -> bool:
    """Tell whether a test's `prompts` let this one in. A prompt without a label cannot be told."""
    if not choices or not prompt.labels:
        return True
    return any(
        label == choice or label.startswith(choice[:-1] if choice[-1:] == "*" else f"{choice}:")
        for choice in map(as_text, choices)
        for label in prompt.labels
    )


def skills_in_template(template: str) -> list[str]:
    """Return the paths of the skills that a chat prompt has for the content of a message."""
    return re.findall(r'"(file://[^"]*SKILL\.md)"', template)


def render_prompt(template: str, variables: Variables, files: References) -> str | list[Any]:
    """Return the prompt's text, or its list of chat messages."""
    chat = None
    if _CHAT.match(template):
        with suppress(InputError):
            chat = parse_json(template, Findings(Path()))
    if isinstance(chat, list):
        return [_rendered_message(each, variables, files) for each in chat]
    return as_chat(variables.render(template))


def as_chat(text: str) -> str | list[Any]:
    """Return the messages that a text spells out as JSON or YAML, or else the text."""
    if not _CHAT.match(text):
        return text
    # The mark holds characters that neither language allows.
    stand_in = "SKILLEVAL_SKILL_MARK"
    source = text.replace(SKILL_MARK, stand_in).replace(json.dumps(SKILL_MARK)[1:-1], stand_in)
    parse = parse_json if source.lstrip().startswith("[") else parse_yaml
    try:
        chat = typed(parse(source, Findings(Path())))
    except InputError as error:
        cause = error.problems[0].message.rstrip(".")
        raise CannotRun(
            f"the prompt's chat messages are not valid JSON or YAML ({cause})"
        ) from None
    return list(json.loads(json.dumps(chat).replace(stand_in, json.dumps(SKILL_MARK)[1:-1])))


def _rendered_message(message: Any, variables: Variables, files: References) -> Any:
    if not isinstance(message, dict):
        return message
    content = _text_of(message)
    if content.startswith(FILE):
        content = SKILL_MARK if names_a_skill(content) else files.variable(content)
    return message | {"content": variables.render(content)}


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = [part.get("text") if isinstance(part, dict) else None for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise CannotRun("a chat message holds something other than text")
    return "\n".join(map(str, texts))


def messages_of(prompt: str | list[Any]) -> Messages:
    """Take the skill out, and split a chat into its system prompt, its history and its input."""
    if isinstance(prompt, str):
        return Messages(without_skill(prompt))
    system = []
    said: list[tuple[str, str]] = []
    for message in prompt:
        role = message.get("role") if isinstance(message, dict) else None
        if role not in ("system", "developer", "user", "assistant"):
            raise CannotRun("a chat message is not from the system, the user or the assistant")
        text = without_skill(_text_of(message))
        if not text.strip():
            continue
        if role in ("system", "developer"):
            system.append(text)
        elif said and said[-1][0] == role:
            said[-1] = (role, f"{said[-1][1]}\n\n{text}")
        else:
            said.append((role, text))
    if not said or said[0][0] != "user" or said[-1][0] != "user":
        raise CannotRun("the chat messages do not start and end with the user")
    return Messages(said[-1][1], "\n\n".join(system), tuple(said[:-1]))


def holds_the_skill(prompt: str | list[Any]) -> bool:
    return bool(_MARKS.search(as_text(prompt)))


def without_skill(text: str) -> str:
    """Remove the skill and the lines that frame it, or a baseline would hear of an empty one."""
    if not _MARKS.search(text):
        return text
    return _FRAMED.sub("", _MARKS.sub(SKILL_MARK, text)).replace(SKILL_MARK, "").strip()
