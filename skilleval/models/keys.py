"""API keys: which are set, which are missing, and keeping them out of what we write."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

from skilleval.core.errors import InputError
from skilleval.core.values import digest

# Variable to a small model that it opens.
SUGGESTED = {
    "ANTHROPIC_API_KEY": "anthropic/claude-haiku-4-5",
    "OPENAI_API_KEY": "openai/gpt-5.4-mini",
    "GEMINI_API_KEY": "gemini/gemini-flash-latest",
    "MISTRAL_API_KEY": "mistral/mistral-small-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-flash",
    "GROQ_API_KEY": "groq/openai/gpt-oss-20b",
    "OPENROUTER_API_KEY": "openrouter/anthropic/claude-haiku-4.5",
}
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_SECRET_SHAPE = re.compile(r"\bsk-[\w*.-]{8,}|(?<=Bearer )\S+|(?<=[?&]key=)[^&\s]+")


def models_with_keys() -> dict[str, str]:
    return {name: model for name, model in SUGGESTED.items() if os.environ.get(name)}


def key_in(variable: str, needed: bool) -> str:
    """A server of one's own often needs none, but a header must hold something."""
    if not (key := os.environ.get(variable, "").strip()) and needed:
        raise InputError(f"The server's key is missing. Set {variable} in the environment.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or another odd character. Set it again.")
    return key or "none"


def first_set(*variables: str) -> str | None:
    """Return the first of these environment variables that holds something."""
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


def is_secret(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable))


def keys_set() -> list[str]:
    """For blanking in answers, so a short password that may be an ordinary word is left out."""
    values = {name: value.strip() for name, value in os.environ.items() if is_secret(name)}
    keys = [
        value
        for name, value in values.items()
        if len(value) >= (8 if name.endswith(("API_KEY", "TOKEN")) else 12)
        and not (value.isdigit() or value.startswith("/"))
    ]
    return sorted(keys, key=len, reverse=True)


def redact(text: str, address: str | None = None) -> str:
    """Providers echo keys in their errors."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    if address:
        parts = urlsplit(address)
        secrets += [parts.password or parts.username or ""]
        secrets += [value for _, value in parse_qsl(parts.query)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "[key]")
    return _SECRET_SHAPE.sub("[key]", text)


def public_address(address: str) -> str:
    """Without a password or a query, either of which may hold a key.

    A query may also choose the model, so a hash stands for those of its parts that name no key.
    """
    parts = urlsplit(address)
    query = sorted(pair for pair in parse_qsl(parts.query) if not is_secret(pair[0]))
    mark = f"#{digest(query)[:8]}" * bool(query)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}{mark}"
