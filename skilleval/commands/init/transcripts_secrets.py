"""Find the secrets in texts from a log, and take them out."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from skilleval.core.errors import InputError
from skilleval.core.extras import needs_extra
from skilleval.core.headers import header_values
from skilleval.models.keys import is_secret

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

BLANK = "[secret]"
# This is where a secret starts and ends in a text.
_Span = tuple[int, int]
# A shorter value is removed only where it is given as a secret, since it may be an ordinary word.
_SHORTEST_EVERYWHERE = 6
# Colour codes and characters of no width can split a key, or hide text from whoever reads it.
_HIDDEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f]")
_SECRET_VARIABLE = re.compile(r"PASSW|PASSPHRASE|(^|_)(PASS|PAT|AUTH|COOKIE)$|_PWD$", re.IGNORECASE)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s/:@]*:(?P<secret>[^\s/]{1,200})@")

# Kingfisher knows the keys of particular services. These patterns find secrets that have no form.
_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?<![a-z])(?:pass|pwd|auth)"
    r"|(?:api|access|account|private|secret|license|signing|encryption)[ _-]?key|_key)"
)
# In JSON that stands within JSON, each quote has a backslash.
_QUOTE = r"""\\?["'`]"""
_GIVEN = rf"{_SECRET_WORD}(?:{_QUOTE})?[ \t]{{0,20}}(?:=>|[:=])[ \t]{{0,20}}"
_VALUE = r"""(?P<secret>[^\s"'`]{4,})"""
_CERTAIN = (
    _PASSWORD_IN_ADDRESS,
    re.compile(rf"""{_GIVEN}{_QUOTE}(?P<secret>[^\n"'`]{{4,200}}?){_QUOTE}""", re.IGNORECASE),
    re.compile(r"(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|TOKEN|_KEY)=(?P<secret>[^\s\"'`]\S{3,})"),
    re.compile(r"(?i)^[ \t-]{0,40}[\w.]{0,40}password ?[:=] ?(?P<secret>[^\s(\[]{4,})$", re.M),
    re.compile(r"(?i)(?:--password[= ]|curl [^\n]{0,200}?(?:-u|--user) ['\"]?)" + _VALUE),
    re.compile(r"\b(?:mysql\w*|mariadb) (?:[^\n|;&]{0,200}? )?-p['\"]?" + _VALUE),
    re.compile(r"\b(?:sshpass|docker login) (?:[^\n|;&]{0,200}? )?-p ?['\"]?" + _VALUE),
    re.compile(rf"(?i)authorization(?:{_QUOTE})?: *(?:{_QUOTE})?(?:bearer|basic|token) +{_VALUE}"),
    re.compile(r"(?i)\bcookie: *(?P<secret>[\w.-]{1,80}=[^\n\"']+)"),
    re.compile(r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16}|sk-[\w-]{20,})"),
    # A private key may have lost its last line.
    re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?P<secret>[\w\s+/=\\:,]+)"),
)
# In these places a value may also be a word or a piece of code, so it must look made up.
_LIKELY = (
    re.compile(_GIVEN + _VALUE, re.IGNORECASE),
    # This is a row of a Markdown table.
    re.compile(rf"(?i){_SECRET_WORD} {{1,40}}\| {{1,40}}`?{_VALUE}"),
    re.compile(rf"(?i)(?:{_SECRET_WORD}(?: is| was)?:?|bearer) (?:{_QUOTE})?(?={_VALUE})"),
)
_PLACEHOLDER = re.compile(r"(?:\$[A-Z_][A-Z0-9_]*|\$?\{.*|\$\(.*|<.*>|\[secret\])\W*")
_CALL_OR_LOOKUP = re.compile(r"[A-Za-z_][A-Za-z_.]*[(\[]")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")
# In random text, the kind of character changes at about two places in three.
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_LEAST_RUNS_IN_RANDOM_TEXT = 0.36


def _plain(text: str) -> str:
    return _HIDDEN.sub("", text).replace("\r\n", "\n")


class Secrets:
    """Remembers each secret that it has found, so that no other text can give it away."""

    def __init__(self, key_variable: str | None = None) -> None:
        self._scanner = _scanner()
        self._known = set(_in_environment(key_variable))

    def learn(self, texts: Iterable[str]) -> None:
        for text in map(_plain, texts):
            places = [*self._keys_in(text), *_guesses_in(text)]
            found = (text[start:end].strip() for start, end in places)
            self._known.update(filter(_is_safe_to_remove_everywhere, found))

    def removed_from(self, text: str) -> str:
        text = _plain(text)
        return _blanked(text, [*self._known_in(text), *self._keys_in(text), *_guesses_in(text)])

    def keys_removed_from(self, text: str) -> str:
        """Guess at nothing, for a text that may well speak of passwords, and is from no log."""
        return _blanked(text, [*self._known_in(text), *self._keys_in(text)])

    def _known_in(self, text: str) -> Iterator[_Span]:
        for secret in self._known:
            if secret in text:
                yield from (found.span() for found in re.finditer(re.escape(secret), text))

    def _keys_in(self, text: str) -> Iterator[_Span]:
        data = text.encode()
        for finding in self._scanner.scan(data):
            # A finding that is not visible only goes with a key, as a user's name or a host does.
            if not finding.visible:
                continue
            # Its offsets count bytes, and cover the whole of a text in Base64 that holds a key.
            location = finding.to_dict()["location"]
            start = len(data[: location["start_offset"]].decode(errors="ignore"))
            end = len(data[: location["end_offset"]].decode(errors="ignore"))
            yield start, end


def _guesses_in(text: str) -> Iterator[_Span]:
    for pattern in _CERTAIN:
        for found in pattern.finditer(text):
            if not _PLACEHOLDER.fullmatch(found["secret"]):
                yield found.span("secret")
    for pattern in _LIKELY:
        for found in pattern.finditer(text):
            value = found["secret"].rstrip(".,;:)?*")
            if _looks_made_up(value):
                yield found.start("secret"), found.start("secret") + len(value)
    for found in _LONG_WORD.finditer(text):
        if _looks_random(found[0]):
            yield found.span()


def _blanked(text: str, places: list[_Span]) -> str:
    """Put one blank in each of the places, which may overlap."""
    pieces = []
    done = 0
    for start, end in sorted(places):
        if start >= done:
            pieces += [text[done:start], BLANK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


@cache
def _scanner() -> "Scanner":
    """Load Kingfisher's rules. Its Scanner never uses the network, as its Validator would."""
    try:
        from kingfisher_sdk import Rules, Scanner
    except ImportError:
        raise InputError(needs_extra("--from-transcripts", "transcripts")) from None
    return Scanner(Rules(confidence="low"))


def _in_environment(key_variable: str | None) -> Iterator[str]:
    values = list(header_values())
    for name, value in os.environ.items():
        values += _PASSWORD_IN_ADDRESS.findall(value)
        is_named_so = is_secret(name) or _SECRET_VARIABLE.search(name) or name == key_variable
        # MAX_TOKENS holds a number, and GOOGLE_APPLICATION_CREDENTIALS the path of a file.
        is_a_count = "TOKENS" in name.upper() and value.isdigit()
        is_a_path = value.startswith("/") and os.path.lexists(value)
        if is_named_so and not is_a_count and not is_a_path:
            values.append(value)
    for value in values:
        if len(value.strip()) >= _SHORTEST_EVERYWHERE:
            yield _plain(value.strip())


def _is_safe_to_remove_everywhere(secret: str) -> bool:
    """Tell a secret from a short word such as `postgres`, which a request may well need."""
    is_a_word = secret.isalpha() and secret.islower() and len(secret) < 2 * _SHORTEST_EVERYWHERE
    return len(secret) >= _SHORTEST_EVERYWHERE and not is_a_word


def _looks_made_up(value: str) -> bool:
    if len(value) < _SHORTEST_EVERYWHERE:
        return False
    if _PLACEHOLDER.fullmatch(value) or _CALL_OR_LOOKUP.match(value):
        return False
    return re.search(r"[0-9!@#$%^&*+]", value) is not None


def _looks_random(word: str) -> bool:
    """Tell a generated token from a path, a name in code and a hash, which has only one case."""
    has_every_kind = all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return has_every_kind and len(_RUNS.findall(word)) >= _LEAST_RUNS_IN_RANDOM_TEXT * len(word)
