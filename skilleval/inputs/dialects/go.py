"""Translate a regular expression of Go's (RE2) into one for the `regex` metric.

Give that metric `verbatim: true`, or it also accepts look-alike quotes and spaces.

One difference remains: where case is ignored, the Turkish dotted and dotless i can match ours.
`benchmarks/go_patterns.py` compares the rest with Go itself.
"""

import re
from contextlib import suppress

import regex
from msgspec import Struct

from skilleval.inputs.dialects import checked

_WORD = "(?-i:[0-9A-Z_a-z])"
_BOUNDARY = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"
_NO_BOUNDARY = f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))"
_ANYTHING = "(?s:.)"
# What each class holds, written for the inside of a set. Go's classes hold only ASCII.
_PERL_CLASSES = {"d": "0-9", "w": "0-9A-Z_a-z", "s": r"\t\n\f\r "}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Z_a-z",
    "xdigit": "0-9A-Fa-f",
}
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_COUNT = "(0|[1-9][0-9]*)"
_REPEAT = rf"(?:[*+?]|\{{{_COUNT}(?:,{_COUNT}?)?\}})\??"
# Go refuses a larger count, and so it does counts within each other that multiply to more.
_MOST_REPEATS = 1000


def to_python(pattern: str) -> str:
    """Return a pattern that matches the texts that `regexp.MatchString(pattern, text)` matches.

    Raise Untranslatable if Go would refuse the pattern, or if no pattern of ours means the same.
    """
    return checked(lambda: _Translator(pattern).whole(), "Go", pattern)


class _Class(Struct, frozen=True):
    """Some characters of a set, such as `a-z` or `\\D`."""

    members: str
    is_negated: bool = False


class _Term(Struct, frozen=True):
    text: str
    # The product of the counts that stand within each other in it.
    repeats: int = 1
    is_repeated: bool = False


class _Translator:
    """Reads a pattern from left to right. Each method consumes a part, and translates it."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._position = 0
        self._flags: frozenset[str] = frozenset()
        # Most patterns set this once for the whole. Any other change is written on each character.
        self._starts_ignoring_case = pattern.startswith("(?i)")

    def whole(self) -> str:
        body = self._alternatives().text
        if self._position < len(self._pattern):
            raise ValueError("a `)` closes no group")
        return f"(?i){body}" if self._starts_ignoring_case else body

    def _take(self, expression: str) -> re.Match[str] | None:
        found = re.compile(expression, re.DOTALL).match(self._pattern, self._position)
        if found:
            self._position = found.end()
        return found

    def _alternatives(self) -> _Term:
        terms: list[_Term] = []
        while self._pattern[self._position : self._position + 1] not in ("", ")"):
            if repeat := self._take(_REPEAT):
                if not terms or terms[-1].text == "|":
                    raise ValueError(f"`{repeat[0]}` follows nothing that can be repeated")
                terms[-1] = _repeated(terms[-1], repeat)
                if self._take(_REPEAT):
                    raise ValueError("Go allows no repeat right after another")
            elif flags := self._take(r"\(\?([imsU]*)(?:-([imsU]+))?\)"):
                self._set_flags(flags)
            elif quoted := self._take(r"\\Q(.*?)(?:\\E|\Z)"):
                terms += [_Term(self._cased(_literal(each))) for each in quoted[1]]
            elif self._take(r"\("):
                terms.append(self._group())
            else:
                terms.append(_Term("|" if self._take(r"\|") else self._anchor() or self._atom()))
        repeats = max((term.repeats for term in terms), default=1)
        return _Term("".join(term.text for term in terms), repeats)

    def _set_flags(self, flags: re.Match[str]) -> None:
        # The flag U changes which match is found, and never whether there is one.
        self._flags = (self._flags | set(flags[1])) - set(flags[2] or "")

    def _group(self) -> _Term:
        outer = self._flags
        if flags := self._take(r"\?([imsU]*)(?:-([imsU]+))?:"):
            self._set_flags(flags)
        elif not self._take(r"\?P?<[0-9A-Z_a-z]+>") and (other := self._take(r"\?<?.?")):
            raise ValueError(f"Go has no `({other[0]}`")
        body = self._alternatives()
        if not self._take(r"\)"):
            raise ValueError("a `(` is never closed")
        self._flags = outer
        return _Term(f"(?:{body.text})", body.repeats)

    def _anchor(self) -> str:
        if self._take(r"\^"):
            return "(?m:^)" if "m" in self._flags else r"(?:\A)"
        if self._take(r"\$"):
            return "(?m:$)" if "m" in self._flags else r"(?:\Z)"
        if found := self._take(r"\\([AzbB])"):
            return {"A": r"(?:\A)", "z": r"(?:\Z)", "b": _BOUNDARY, "B": _NO_BOUNDARY}[found[1]]
        return ""

    def _atom(self) -> str:
        if self._take(r"\."):
            return _ANYTHING if "s" in self._flags else "."
        if self._take(r"\["):
            return self._cased(self._character_set())
        if named := self._named_class():
            return self._cased(_set_of([named], is_negated=False))
        return self._cased(_literal(self._character()))

    def _cased(self, text: str) -> str:
        ignores_case = "i" in self._flags
        if ignores_case == self._starts_ignoring_case:
            return text
        return f"(?i:{text})" if ignores_case else f"(?-i:{text})"

    def _character_set(self) -> str:
        is_negated = bool(self._take(r"\^"))
        # A `]` that comes first is a member.
        items = [self._set_item()]
        while not self._take(r"\]"):
            items.append(self._set_item())
        return _set_of(items, is_negated)

    def _set_item(self) -> _Class:
        if posix := self._take(r"\[:(\^?)(.*?):\]"):
            if posix[2] not in _POSIX_CLASSES:
                raise ValueError(f"Go has no class `{posix[0]}`")
            return _Class(_POSIX_CLASSES[posix[2]], bool(posix[1]))
        if named := self._named_class():
            return named
        first = self._character()
        if not self._take(r"-(?!\])"):
            return _Class(_literal(first))
        last = self._character()
        if first > last:
            raise ValueError("a range in a set is out of order")
        return _Class(f"{_literal(first)}-{_literal(last)}")

    def _named_class(self) -> _Class | None:
        if perl := self._take(r"\\([dDwWsS])"):
            return _Class(_PERL_CLASSES[perl[1].lower()], perl[1].isupper())
        found = self._take(r"\\([pP])(?:([A-Z])|\{(\^?)([A-Za-z_]+)\})")
        if not found:
            return None
        name = found[2] or found[4]
        if "i" in self._flags and name in ("Lu", "Ll", "Lt"):
            raise ValueError("it ignores case, and asks for a case")
        return _Class(_unicode_class(name), (found[1] == "P") != bool(found[3]))

    def _character(self) -> str:
        """Return the next character, with its escape undone."""
        if plain := self._take(r"[^\\]"):
            return plain[0]
        if octal := self._take(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})"):
            return chr(int(octal[1], 8))
        if code := self._take(r"\\x(?:([0-9a-fA-F]{2})|\{([0-9a-fA-F]+)\})"):
            return chr(int(code[1] or code[2], 16))
        escape = self._take(r"\\(.)")
        if not escape:
            raise ValueError("it ends in the middle of a set or an escape")
        if escape[1] in _CONTROLS:
            return _CONTROLS[escape[1]]
        if escape[1].isalnum() or not escape[1].isascii():
            raise ValueError(f"Go has no `{escape[0]}` here")
        return escape[1]


def _repeated(term: _Term, repeat: re.Match[str]) -> _Term:
    least = int(repeat[1] or 1)
    most = int(repeat[2] or least)
    if most < least:
        raise ValueError(f"the counts of `{repeat[0]}` are out of order")
    repeats = term.repeats * max(most, 1)
    if repeats > _MOST_REPEATS:
        raise ValueError(f"Go allows no count above {_MOST_REPEATS}")
    text = f"(?:{term.text})" if term.is_repeated else term.text
    return _Term(text + repeat[0], repeats, is_repeated=True)


def _unicode_class(name: str) -> str:
    if name == "Any":
        return r"\x00-\U0010ffff"
    for kind in ("General_Category", "Script"):
        members = rf"\p{{{kind}={name}}}"
        with suppress(regex.error):
            regex.compile(members)
            return members
    raise ValueError(f"`{name}` is no category or script of Unicode")


def _set_of(items: list[_Class], is_negated: bool) -> str:
    members = "".join(item.members for item in items if not item.is_negated)
    choices = [f"[^{item.members}]" for item in items if item.is_negated]
    if not choices:
        return f"[^{members}]" if is_negated else f"[{members}]"
    if members:
        choices.append(f"[{members}]")
    if len(choices) == 1 and not is_negated:
        return choices[0]
    # The choices may overlap, so as alternatives they would backtrack.
    none_of_them = "".join(f"(?!{choice})" for choice in choices)
    if is_negated:
        return f"(?:{none_of_them}{_ANYTHING})"
    return f"(?:(?!{none_of_them}){_ANYTHING})"


def _literal(character: str) -> str:
    if not character.isprintable():
        return character.encode("unicode_escape").decode()
    return "\\" + character if character in "\\^$.*+?()[]{}|-" else character
