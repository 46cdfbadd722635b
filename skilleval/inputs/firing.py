"""Tell the assertions that are about loading a skill, which no baseline could earn."""

import re
from dataclasses import dataclass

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
_FIRES = r"(?:(?:load|trigger)(?:s|ed)?|(?:activate|fire)[sd]?)"
# What may follow where the statement ends. A noun would make it another statement, as in
# "the skill loads the config" or "uses the skill template".
_END = (
    r"(?=\s*$|\s*[.,;:!(–—]|\s+-|\s+(?:and|or|but|then|to|for|before|after|first|as|in|on|at|from"
    r"|by|with|without|via|when|if|unless|because|since|so|rather|instead|only|again|here|once"
    r"|despite|even|based|during|given|\w+ly)\b)"
)
_MORE = re.compile(r"^(?:;| to | or )|\b(?:and|then|but)\b")


@dataclass(frozen=True)
class Firing:
    # Whether our skill should be loaded. None if the statement is about another skill.
    fires: bool | None
    # Whether the statement asks for nothing else.
    whole: bool


def about_firing(text: str, skill: str) -> Firing | None:
    """None if the text is about something else, such as what the skill did once it was loaded."""
    target = _target(skill)
    forms = (
        rf"{_SUBJECT}{_NOT}{_LOADS} {target}{_END}",
        rf"{target} {_IS}{_LOADED}\b",
        rf"{target} (?:should |must |does |is |was )?{_NOT}{_FIRES}{_END}",
        rf"{target} {_NOT}(?:activated|invoked|selected|used|read)\.?$",
        rf"{target} (?P<no>stays silent|stays out)",
    )
    for form in forms:
        if found := re.match(form, text.replace("’", "'"), re.IGNORECASE):
            break
    else:
        return None
    if found["other"]:
        return Firing(None, whole=False)
    negated = any(found.groupdict().get(name) for name in ("no", "isnt", "must_not"))
    rest = re.sub(r"\([^()]*\)", "", text[found.end() :])
    return Firing(not negated, whole=not _MORE.search(rest))


def _target(skill: str) -> str:
    """A pattern for the ways to refer to a skill. The group `other` holds another skill's name."""
    never = "(?!)"
    name = "[ -]".join(map(re.escape, re.split("[ -]", skill))) if skill else never
    # A name of one word, such as pdf, is the skill only where "skill" follows.
    alone = rf"`?{name}`?" if re.search("[ -]", skill) else never
    file = rf"(?:`?{name}`?(?:'s)? )?\S*SKILL\.md`?"
    called = rf"(?:`?{name}`? )?skill(?: files?| instructions)?"
    ours = rf"(?:the |this |any )?(?:{file}|{called}|{alone}(?: overview)?)"
    return rf"(?:{ours}|(?:the )?(?P<other>\S+) (?:skill|SKILL\.md))(?![\w'-])"
