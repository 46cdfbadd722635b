"""Recognise the assertions that are about loading a skill, which no baseline could earn."""

import re

from msgspec import Struct

_SUBJECT = r"(?:the )?(?:(?:agent|assistant|model|claude|it) )?(?:should |must |correctly )?"
_NOT = r"(?P<no>(?:did |does |do )?not |didn't |doesn't |never )?"
_LOAD = r"(?:reads?|(?:load|select|trigger|open|consult)(?:s|ed)?|(?:activate|invoke|use)[sd]?)"
# Also "read or activate", "invoke or reference" and "loads (activates)".
_LOADS = rf"(?:reference or )?{_LOAD}(?: or (?:{_LOAD}|reference)| \({_LOAD}\))?"
_IS = (
    r"(?:(?:is|was|gets|got) (?P<no>not |never )?|(?P<isnt>isn't |wasn't )"
    r"|(?:should|must) (?P<must_not>not |never )?be )"
)
_LOADED = r"(?:loaded|activated|invoked|selected|triggered|used|read)"
_LOADS_ITSELF = r"(?:(?:load|trigger)(?:s|ed)?|(?:activate|fire)[sd]?)"
# What may follow where the statement ends. A noun would make it another statement, as in
# "the skill loads the config" or "uses the skill template".
_END = (
    r"(?=\s*$|\s*[.,;:!(–—]|\s+-|\s+(?:and|or|but|then|to|for|before|after|first|as|in|on|at|from"
    r"|by|with|without|via|when|if|unless|because|since|so|rather|instead|only|again|here|once"
    r"|despite|even|based|during|given|\w+ly)\b)"
)
# After the statement, these words start another requirement.
_MORE = re.compile(r"^(?:;| to | or )|\b(?:and|then|but)\b")


class LoadingStatement(Struct, frozen=True):
    # Whether our skill should be loaded. It is None if the statement is about another skill.
    loads: bool | None
    asks_nothing_else: bool


def loading_statement(text: str, skill: str) -> LoadingStatement | None:
    """Return what the text says of loading a skill.

    Return None if it is about something else, such as what the skill did once it was loaded.
    """
    found = _match(text.replace("’", "'"), _target(skill))
    if found is None:
        return None
    if found["other"]:
        return LoadingStatement(loads=None, asks_nothing_else=False)
    is_negated = any(found.groupdict().get(name) for name in ("no", "isnt", "must_not"))
    rest = re.sub(r"\([^()]*\)", "", text[found.end() :])
    return LoadingStatement(loads=not is_negated, asks_nothing_else=not _MORE.search(rest))


def _match(text: str, target: str) -> re.Match[str] | None:
    forms = (
        # "The agent does not load the skill."
        rf"{_SUBJECT}{_NOT}{_LOADS} {target}{_END}",
        # "The skill was loaded."
        rf"{target} {_IS}{_LOADED}\b",
        # "The skill should trigger."
        rf"{target} (?:should |must |does |is |was )?{_NOT}{_LOADS_ITSELF}{_END}",
        # "Skill not invoked."
        rf"{target} {_NOT}(?:activated|invoked|selected|used|read)\.?$",
        rf"{target} (?P<no>stays silent|stays out)",
    )
    for form in forms:
        if found := re.match(form, text, re.IGNORECASE):
            return found
    return None


def _target(skill: str) -> str:
    """Return a pattern for the ways to refer to a skill. Its group `other` is another's name."""
    never = "(?!)"
    name = "[ -]".join(map(re.escape, re.split("[ -]", skill))) if skill else never
    # A name of one word, such as pdf, is the skill only where "skill" follows.
    alone = rf"`?{name}`?" if re.search("[ -]", skill) else never
    file = rf"(?:`?{name}`?(?:'s)? )?\S*SKILL\.md`?"
    called = rf"(?:`?{name}`? )?skill(?: files?| instructions)?"
    ours = rf"(?:the |this |any )?(?:{file}|{called}|{alone}(?: overview)?)"
    return rf"(?:{ours}|(?:the )?(?P<other>\S+) (?:skill|SKILL\.md))(?![\w'-])"
