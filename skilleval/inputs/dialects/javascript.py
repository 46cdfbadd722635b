"""Translate a JavaScript regular expression into one for the `regex` metric.

Give that metric `verbatim: true`, or it also accepts look-alike quotes and spaces.

Two differences remain. A character beyond U+FFFF, such as an emoji, is always one character, as it
is with the flag `u`. And where case is ignored, the two Turkish forms of i, the long s and
the Kelvin sign can match i, s and k.

`benchmarks/javascript_patterns.py` compares the rest with Node.js.
"""

import re

from msgspec import Struct

from skilleval.inputs.dialects import checked

_WORD = "[0-9A-Z_a-z]"
_LINE_ENDS = r"\n\r\u2028\u2029"
# What each class escape holds, written for the inside of a set.
_CLASSES = {
    "d": "0-9",
    "w": "0-9A-Z_a-z",
    "s": r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
}
_ANYTHING = "(?s:.)"
_BOUNDARY = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"
_NO_BOUNDARY = f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))"
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r"}
_SYNTAX = r"^$\.*+?()[]{}|/"
_REPEAT = re.compile(r"(?:[*+?]|\{([0-9]+)(?:,([0-9]*))?\})\??")
_NAME = r"<((?![0-9])[\w$]+)>"
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")


def to_python(pattern: str, flags: str = "") -> str:
    """Return a pattern that matches the texts that `new RegExp(pattern, flags)` matches.

    The flags are written into it. Raise Untranslatable if JavaScript would refuse the pattern, or
    if no pattern of ours means the same.
    """
    return checked(lambda: _Translator(pattern, flags).whole(), "JavaScript", pattern)


def with_flags_to_python(pattern: str) -> str:
    """Do as `to_python` does, for a pattern that may start with its flags, as in `(?i)yes`."""
    if leading := _LEADING_FLAGS.match(pattern):
        return to_python(pattern[leading.end() :], leading[1])
    return to_python(pattern)


class _Class(Struct, frozen=True):
    """An escape such as `\\d`, which stands for many characters."""

    members: str
    is_negated: bool = False


class _Translator:
    """Reads a pattern from left to right. Each method consumes a part, and translates it."""

    def __init__(self, pattern: str, flags: str) -> None:
        if set(flags) - set("dgimsuvy") or len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
            raise ValueError(f"'{flags}' are not valid flags")
        self.pattern = pattern
        self.position = 0
        self.flags = set(flags)
        self.is_unicode = bool(self.flags & {"u", "v"})
        bare = re.sub(r"\\.|\[(?:\\.|[^\]\\])*+\]", "_", pattern, flags=re.DOTALL)
        # There is one entry for each capturing group. It is empty if the group has no name.
        self.names: list[str] = re.findall(rf"\((?:(?!\?)|\?{_NAME})", bare)
        self.groups_opened = 0
        # The groups that a backreference may name here, and those that one has named.
        self.closed: set[int] = set()
        self.referred_to: set[int] = set()
        self.repeated: set[int] = set()
        self.is_behind = False

    def whole(self) -> str:
        body = self.alternatives()
        if self.position < len(self.pattern):
            raise ValueError("a `)` closes no group")
        if self.referred_to & self.repeated:
            raise ValueError("it refers back to a group inside a repeat")
        if "y" in self.flags:
            body = rf"\A(?:{body})"
        return f"(?i){body}" if "i" in self.flags else body

    def take(self, expression: str | re.Pattern[str]) -> re.Match[str] | None:
        found = re.compile(expression).match(self.pattern, self.position)
        if found:
            self.position = found.end()
        return found

    def alternatives(self) -> str:
        parts = []
        while self.pattern[self.position : self.position + 1] not in ("", ")"):
            parts.append("|" if self.take(r"\|") else self.anchor() or self.term())
        return "".join(parts)

    def anchor(self) -> str:
        if self.take(r"\^"):
            return f"(?<![^{_LINE_ENDS}])" if "m" in self.flags else r"\A"
        if self.take(r"\$"):
            return f"(?![^{_LINE_ENDS}])" if "m" in self.flags else r"\Z"
        if self.take(r"\\b"):
            return _BOUNDARY
        if self.take(r"\\B"):
            return _NO_BOUNDARY
        if look := self.take(r"\(\?<?[=!]"):
            was_behind = self.is_behind
            self.is_behind = was_behind or "<" in look[0]
            text = self.rest_of_group(look[0])
            self.is_behind = was_behind
            return text
        return ""

    def term(self) -> str:
        first_group = self.groups_opened + 1
        atom = self.atom()
        repeat = self.take(_REPEAT)
        if not repeat:
            return atom
        least = int(repeat[1] or 1)
        if repeat[2] and int(repeat[2]) < least:
            raise ValueError(f"the counts of `{repeat[0]}` are out of order")
        # JavaScript forgets what these groups held at the start of each round, and we do not.
        self.repeated.update(range(first_group, self.groups_opened + 1))
        return atom + repeat[0]

    def atom(self) -> str:
        if self.take(_REPEAT):
            raise ValueError("a repeat follows nothing that can be repeated")
        if self.take(r"\."):
            return _ANYTHING if "s" in self.flags else f"[^{_LINE_ENDS}]"
        if self.take(r"\("):
            return self.group()
        if self.take(r"\["):
            return self.character_set()
        if reference := self.backreference():
            return reference
        if self.is_unicode and self.take(r"[\]{}]"):
            raise ValueError("with the flag `u`, a lone bracket needs a backslash")
        item = self.character(in_set=False)
        if isinstance(item, _Class):
            return f"[^{item.members}]" if item.is_negated else f"[{item.members}]"
        return _literal(item)

    def group(self) -> str:
        if self.take(r"\?:"):
            return self.rest_of_group("(?:")
        if modifiers := self.take(r"\?([ims]*)(?:-([ims]*))?:"):
            return self.group_with_flags(modifiers[1], modifiers[2] or "")
        name = self.take(rf"\?{_NAME}")
        if name and self.names.count(name[1]) > 1:
            raise ValueError(f"two groups are named `{name[1]}`")
        if not name and (other := self.take(r"\?[a-z]+\)|\?.?")):
            raise ValueError(f"JavaScript has no `({other[0]}`")
        self.groups_opened += 1
        number = self.groups_opened
        text = self.rest_of_group("(")
        if not self.is_behind:
            self.closed.add(number)
        return text

    def group_with_flags(self, added: str, removed: str) -> str:
        named = added + removed
        if not named or len(set(named)) < len(named):
            raise ValueError("a group's flags are not valid")
        outer = self.flags
        self.flags = (outer | set(added)) - set(removed)
        text = self.rest_of_group("(?i:" if "i" in self.flags else "(?-i:")
        self.flags = outer
        return text

    def rest_of_group(self, opening: str) -> str:
        body = self.alternatives()
        if not self.take(r"\)"):
            raise ValueError("a `(` is never closed")
        return f"{opening}{body})"

    def backreference(self) -> str:
        start = self.position
        if digits := self.take(r"\\([1-9][0-9]{0,8})"):
            number = int(digits[1])
            if number > len(self.names):
                # It is then an octal escape.
                self.position = start
                return ""
        elif any(self.names) and (name := self.take(rf"\\k{_NAME}")):
            if name[1] not in self.names:
                raise ValueError(f"no group is named `{name[1]}`")
            number = self.names.index(name[1]) + 1
        else:
            return ""
        if number not in self.closed or self.is_behind:
            raise ValueError("it refers to a group that has not ended, or across a lookbehind")
        self.referred_to.add(number)
        # A group that took no part matches the empty text.
        return rf"(?({number})\g<{number}>)"

    def character_set(self) -> str:
        is_negated = bool(self.take(r"\^"))
        items: list[_Class] = []
        while not self.take(r"\]"):
            if "v" in self.flags and self.take(r"[\[(){}/|-]|([&!#$%*+,.:;<=>?@^`~])\1"):
                raise ValueError("it uses the set notation of the flag `v`")
            items += self.set_item()
        members = "".join(item.members for item in items if not item.is_negated)
        outsides = [item.members for item in items if item.is_negated]
        if members and not outsides:
            return f"[^{members}]" if is_negated else f"[{members}]"
        if members in outsides:
            either = _ANYTHING
        else:
            choices = [f"[^{each}]" for each in outsides] + ([f"[{members}]"] if members else [])
            # The group is atomic, since its choices may overlap and would then backtrack.
            either = f"(?>{'|'.join(choices) or '(?!)'})"
        return f"(?:(?!{either}){_ANYTHING})" if is_negated else either

    def set_item(self) -> list[_Class]:
        first = self.character(in_set=True)
        if not self.take(r"-(?!\])"):
            return [_as_class(first)]
        last = self.character(in_set=True)
        if isinstance(first, str) and isinstance(last, str):
            if first > last:
                raise ValueError("a range in a set is out of order")
            return [_Class(f"{_literal(first)}-{_literal(last)}")]
        if self.is_unicode:
            raise ValueError("a range in a set starts or ends with a class")
        return [_as_class(first), _as_class("-"), _as_class(last)]

    def character(self, in_set: bool) -> str | _Class:
        """Return the next character with its escape undone, or the class that stands there."""
        if plain := self.take(r"[^\\]"):
            return plain[0]
        if not self.take(r"\\(?=[\s\S])"):
            raise ValueError("it ends in the middle of a set or an escape")
        if letter := self.take("[dDwWsS]"):
            return _Class(_CLASSES[letter[0].lower()], is_negated=letter[0].isupper())
        if self.is_unicode and (named := self.take(r"[pP]\{[A-Za-z_]+(?:=[A-Za-z_]+)?\}")):
            if "i" in self.flags and re.search(r"\{(\w+=)?L[ult]\}|(?i:case)", named[0]):
                raise ValueError("it ignores case, and asks for a case")
            return _Class(rf"\p{named[0][1:]}", is_negated=named[0][0] == "P")
        return self.numbered_character() or self.escaped_character(in_set)

    def numbered_character(self) -> str:
        if pair := self.take(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")
        if code := self.take(r"x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"):
            return chr(int(code[0][1:], 16))
        if self.is_unicode and (code := self.take(r"u\{([0-9a-fA-F]+)\}")):
            return chr(int(code[1], 16))
        if control := self.take("c([A-Za-z])"):
            return chr(ord(control[1]) % 32)
        if octal := self.take("0(?![0-9])" if self.is_unicode else "[0-3][0-7]{0,2}|[4-7][0-7]?"):
            return chr(int(octal[0], 8))
        return ""

    def escaped_character(self, in_set: bool) -> str:
        letter = self.pattern[self.position]
        self.position += 1
        if letter in _CONTROLS:
            return _CONTROLS[letter]
        if in_set and letter == "b":
            return "\b"
        is_allowed = not self.is_unicode or letter in _SYNTAX or (in_set and letter == "-")
        if not is_allowed or letter == "c" or (letter == "k" and any(self.names)):
            raise ValueError(f"`\\{letter}` is not a valid escape here")
        return letter


def _as_class(item: str | _Class) -> _Class:
    return item if isinstance(item, _Class) else _Class(_literal(item))


def _literal(character: str) -> str:
    if "\ud800" <= character <= "\udfff":
        raise ValueError("it matches half of a surrogate pair")
    if not character.isprintable():
        return character.encode("unicode_escape").decode()
    return "\\" + character if character in "\\^$.*+?()[]{}|-" else character
