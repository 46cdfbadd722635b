"""API keys: which are set, which are missing, and keeping them out of what we write."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

from skilleval.core.errors import InputError
from skilleval.core.headers import header_values
from skilleval.core.values import digest

# For each variable, this is a small model that its key gives access to.
SUGGESTED = {
    "ANTHROPIC_API_KEY": "anthropic/claude-haiku-4-5",
    "OPENAI_API_KEY": "openai/gpt-5.4-mini",
    "GEMINI_API_KEY": "gemini/gemini-flash-latest",
    "MISTRAL_API_KEY": "mistral/mistral-small-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-flash",
    "GROQ_API_KEY": "groq/openai/gpt-oss-20b",
    "OPENROUTER_API_KEY": "openrouter/anthropic/claude-haiku-4.5",
}
_SHORTEST_KEY = 8
_SHORTEST_PASSWORD = 12
_SHORTEST_REDACTED = 6
_SHORTEST_HEADER = 4
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_SECRET_SHAPE = re.compile(r"\bsk-[\w*.-]{8,}|(?<=Bearer )\S+|(?<=[?&]key=)[^&\s]+")


def models_with_keys() -> dict[str, str]:
    return {name: model for name, model in SUGGESTED.items() if os.environ.get(name)}


def key_in(variable: str, chosen_with: str | None = None) -> str:
    """Return the key in a variable. It must be set if the user chose it with an option.

    Otherwise it may be missing: a server of one's own often needs none, though a header must hold
    something.
    """
    key = os.environ.get(variable, "").strip()
    if chosen_with and not key:
        raise InputError(
            f"The server's key is missing. Set {variable} in the environment, or name another "
            f"variable with {chosen_with}."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or another odd character. Set it again.")
    return key or "none"


def first_set(*variables: str) -> str | None:
    """Return the first of these environment variables that holds something."""
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


def is_secret(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable))


def keys_set() -> list[str]:
    """Return the keys to blank in answers, longest first.

    A short password is left out, since it may be an ordinary word.
    """
    keys = []
    for name, text in os.environ.items():
        value = text.strip()
        if not is_secret(name) or value.isdigit() or value.startswith("/"):
            continue
        shortest = _SHORTEST_KEY if name.endswith(("API_KEY", "TOKEN")) else _SHORTEST_PASSWORD
        if len(value) >= shortest:
            keys.append(value)
    keys += [value for value in header_values() if len(value) >= _SHORTEST_PASSWORD]
    return sorted(keys, key=len, reverse=True)


def redact(text: str, address: str | None = None) -> str:
    """Replace every key in a text, since providers echo keys in their errors."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    secrets += header_values()
    if address:
        parts = urlsplit(address)
        secrets += [parts.password or parts.username or ""]
        secrets += [value for _, value in parse_qsl(parts.query)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_REDACTED:
            text = text.replace(secret, "[key]")
    return _SECRET_SHAPE.sub("[key]", _without_short_headers(text))


def _without_short_headers(text: str) -> str:
    """Replace a short value only as a whole word. One like `1` or `on` cannot be a secret."""
    for value in header_values():
        if _SHORTEST_HEADER <= len(value) < _SHORTEST_REDACTED:
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "[key]", text)
    return text


def public_address(address: str) -> str:
    """Return the address without its password and its query, either of which may hold a key.

    A query may also choose the model, so a hash stands for those of its parts that name no key.
    """
    parts = urlsplit(address)
    query = sorted(pair for pair in parse_qsl(parts.query) if not is_secret(pair[0]))
    host = parts.netloc.rpartition("@")[2]
    public = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
    return f"{public}#{digest(query)[:8]}" if query else public
