"""Read a provider's error: its status, its message, and how long it asks us to wait."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART_OF_A_WAIT = re.compile(rf"({_NUMBER}) ?(ms|s|m|h)", re.IGNORECASE)
# Gemini has a field for it. OpenAI, Groq and Azure say "try again in 1m3.5s" or the like.
_WAIT_IN_BODY = re.compile(
    r"(?:retryDelay\W{1,9}|(?:retry|try again) (?:in|after) )"
    rf"((?:{_NUMBER} ?(?:ms|s|m|h))+)",
    re.IGNORECASE,
)
# An error that came with the status 200 has this one, unless it names another.
_UNSTATED = 422


class Refusal(Exception):
    """A client's call failed. Where there is no status, no HTTP answer came."""

    def __init__(
        self,
        status: int | None,
        message: str,
        headers: Mapping[str, str] | None = None,
        body: str = "",
    ) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}
        # This is all that the server sent. It may repeat a key, so it is never shown.
        self.body = body

    @property
    def wait(self) -> float | None:
        """Return the seconds that the provider asks us to wait, in a header or in the body."""
        in_header = _wait_in_headers(self.headers)
        in_body = _longest_wait_in(f"{self.message} {self.body}")
        waits = [wait for wait in (in_header, in_body) if wait is not None]
        return max(waits, default=None)


def refusal_of(status: int, headers: Mapping[str, str], body: str) -> Refusal:
    """Read an answer that holds an error. Some gateways send one with the status 200."""
    error = _error_in(body)
    if status < 300:
        status = status_in(error.get("code"))
    return Refusal(status, _message_of(error) or body, headers, body)


def status_in(code: Any) -> int:
    """Return the HTTP status that an error's own code stands for."""
    if re.fullmatch(r"[45]\d\d", str(code)):
        return int(code)
    return _UNSTATED


def _error_in(body: str) -> dict[str, Any]:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    # Gemini puts its error in a list.
    if isinstance(found, list) and found:
        found = found[0]
    error = found.get("error", found) if isinstance(found, dict) else None
    return error if isinstance(error, dict) else {}


def _message_of(error: dict[str, Any]) -> str:
    if "message" not in error:
        return ""
    message = str(error["message"])
    # OpenRouter says "Provider returned error", and passes the real error on here.
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"
    if isinstance(error.get("code"), str):
        message += f" [{error['code']}]"
    return message


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    milliseconds = headers.get("retry-after-ms", "").strip()
    if re.fullmatch(_NUMBER, milliseconds):
        return float(milliseconds) / 1000
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(_NUMBER, value):
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _longest_wait_in(text: str) -> float | None:
    # Gemini tells it twice, and rounds one of the two down.
    waits = []
    for told in _WAIT_IN_BODY.findall(text):
        parts = _PART_OF_A_WAIT.findall(told)
        waits.append(sum(float(amount) * _SECONDS_IN[unit.lower()] for amount, unit in parts))
    if not waits:
        return None
    # "0s" is less than a second, rounded down. Asking again at once would use up the attempts.
    return max(waits) or 1.0
