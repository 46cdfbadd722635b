"""Judge from a server's count of prompt tokens whether it may have dropped part of the prompt.

Ollama does so without a word. Depending on its version, it keeps a full window of tokens, or one
token fewer, or half a window and two. Before that, it drops the oldest messages of a conversation.
A low count alone proves nothing, since some servers leave out what their prefix cache held.
"""

import re
from functools import lru_cache

from skilleval.core.calls import Reply, Request
from skilleval.models.text_tools import as_plain_text

# A prompt of fewer tokens than this is taken to fit in any window.
SMALLEST_WINDOW = 1024
# Tokenizers split text into pieces like these first, and then spend a token or more on each.
_PIECE = re.compile(
    r"""
    [\u3040-\u30ff]{1,5}   # Japanese kana
    | [\u3100-\u9fff\uac00-\ud7af]{1,2}   # Chinese characters, or Korean
    | [\u0900-\u0eff]{1,16}   # scripts of South Asia, whose vowel signs are not letters
    | (?:[^\w\s]|_)? [^\W\d_\u3040-\u9fff\uac00-\ud7af]{1,16}   # a word, and the mark before it
    | \d{1,3}
    | (?:[^\w\s]|_){1,80}
    """,
    re.VERBOSE,
)


def tokens_read(reply: Reply) -> int | None:
    """Return the server's count of the prompt's tokens, or None where it gave none."""
    count = reply.usage.input_tokens
    if count is not None and reply.usage.cached_tokens > count:
        # The cached tokens cannot be part of a count that is smaller than they are.
        return count + reply.usage.cached_tokens
    return count


def fewest_tokens(request: Request) -> int:
    """Return a low estimate of the prompt's tokens, which holds for the usual tokenizers."""
    return sum(_pieces_in(message.content) for message in request.messages)


@lru_cache(maxsize=256)
def _pieces_in(text: str) -> int:
    return len(_PIECE.findall(text))


def tokens_by_length(request: Request) -> int:
    """Return the common estimate of one token for every four characters."""
    return sum(len(message.content) for message in request.messages) // 4


def may_be_truncated(request: Request, reply: Reply) -> bool:
    """Return whether the count leaves enough doubt to be worth a request to the server."""
    count = tokens_read(reply)
    if count is None or _counts_by_length(request, reply):
        return False
    if fills_a_window(reply):
        return True
    # The loss of one short, old message shows only as a window that is nearly full.
    is_conversation = any(message.role == "assistant" for message in request.messages)
    next_window = 2 ** count.bit_length()
    if is_conversation and next_window >= 2048 and count > 0.75 * next_window:
        return True
    fewest = fewest_tokens(request)
    if max(fewest, tokens_by_length(request)) < SMALLEST_WINDOW:
        return False
    return count < 0.95 * fewest


def looks_truncated(request: Request, reply: Reply) -> bool:
    """Return whether the count is that of a full window, for a prompt that is longer than that.

    This judges cached replies. The server cannot be asked about those, since its window may have
    been raised, so it takes stronger signs than `may_be_truncated` does.
    """
    windows = [count for count in _readings(reply) if _is_a_window(count)]
    if not windows or _counts_by_length(request, reply):
        return False
    count = windows[0]
    if _is_a_usual_window(count):
        return count < max(fewest_tokens(request), 0.95 * tokens_by_length(request))
    return count < max(0.95 * fewest_tokens(request), 0.75 * tokens_by_length(request))


def fills_a_window(reply: Reply) -> bool:
    return any(_is_a_window(count) for count in _readings(reply))


def _readings(reply: Reply) -> list[int]:
    """Return the count with and without the cached tokens added, since servers differ in that."""
    count = tokens_read(reply)
    if count is None:
        return []
    return [count, (reply.usage.input_tokens or 0) + reply.usage.cached_tokens]


def _counts_by_length(request: Request, reply: Reply) -> bool:
    """Return whether the count is the whole prompt's, from a server that has no tokenizer."""
    estimates = [tokens_by_length(request)]
    if request.tools or any(message.tool_calls for message in request.messages):
        estimates.append(tokens_by_length(as_plain_text(request)))
    return any(abs(count - each) <= 2 for count in _readings(reply) for each in estimates)


def _is_a_usual_window(count: int) -> bool:
    """Return whether Ollama gives this count when its window is a power of two."""
    sizes = (count, count + 1, count - 2)
    return any(size >= SMALLEST_WINDOW and size.bit_count() == 1 for size in sizes)


def _is_a_window(count: int) -> bool:
    """Return whether the count is within a few tokens of a size that a person would choose."""
    if count < SMALLEST_WINDOW - 1:
        return False
    sizes = (round(count / step) * step for step in (1000, 1024))
    return any(abs(count - size) <= 4 for size in sizes)
