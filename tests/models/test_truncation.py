"""A server that drops part of a long prompt without a word gives no verdict."""

import json
import re
import threading

import pytest
from server import MARK, Answer, calls, openai_reply

from skilleval.cache.store import default_folder, open_store

SMALL = ("--repeats", 1, "--arms", "bare,skill")
SENTENCE = "Check the label on each parcel before you choose a route for it. "
TOKENIZERS = {
    "length": lambda text: re.findall(r".{1,4}", text, re.DOTALL),
    # Like a real one, it spends little on runs of spaces or marks, and much on digits and kanji.
    "words": lambda text: re.findall(r" ?[A-Za-z-]{1,40}|\s{1,60}|.", text, re.DOTALL),
}


def prose(tokens, tokenizer="words"):
    each = len(TOKENIZERS[tokenizer](SENTENCE * 100)) / 100
    return SENTENCE * round(tokens / each)


def shared_start(tokens, old):
    """Returns how many tokens a prefix cache holds. One is always read again."""
    differing = (n for n, (a, b) in enumerate(zip(tokens, old, strict=False)) if a != b)
    return next(differing, min(len(tokens) - 1, len(old)))


class Ollama:
    """This script for the server fits prompts to a window in the ways that Ollama does."""

    def __init__(self, window=4096, tokenizer="words", keep=None, cache=None, drop_messages=True):
        self.window = window
        self.tokenize = TOKENIZERS[tokenizer]
        # How many tokens of a prompt that is too long are kept, if not a full window.
        self.keep = keep
        # With a prefix cache: "silent", or the field that tells what the count leaves out.
        self.cache = cache
        self.drop_messages = drop_messages
        self.answer = lambda call, seen: "yes" if MARK in seen else "no"
        self.prompts = []
        self._lock = threading.Lock()

    def __call__(self, call):
        tokens = self._fitted(call.body["messages"])
        answer = self.answer(call, "".join(tokens))
        reply = openai_reply(call, Answer(answer) if isinstance(answer, str) else answer)
        cached = self._cached(tokens)
        reply["usage"] = {"prompt_tokens": len(tokens) - cached, "completion_tokens": 1}
        if self.cache == "cached_tokens":
            reply["usage"]["prompt_tokens_details"] = {"cached_tokens": cached}
        if self.cache == "cache_read_input_tokens":
            reply["usage"]["cache_read_input_tokens"] = cached
        return reply

    def _fitted(self, messages):
        system = [m for m in messages if m["role"] == "system"]
        turns = [m for m in messages if m["role"] != "system"]
        while self.drop_messages and turns[1:] and len(self._tokens(system + turns)) > self.window:
            turns.pop(0)
        tokens = self._tokens(system + turns)
        if len(tokens) > self.window:
            return tokens[-(self.keep or self.window) :]
        return tokens

    def _tokens(self, messages):
        return self.tokenize("".join(message.get("content") or "" for message in messages))

    def _cached(self, tokens):
        if not self.cache:
            return 0
        with self._lock:
            shared = [shared_start(tokens, old) for old in self.prompts]
            self.prompts.append(tokens)
        return max(shared, default=0)


def serve(project, text, **behaviour):
    project.suite(8)
    project.skill(rule=f"Follow the {MARK}.", more=text)
    project.server.script = Ollama(**behaviour)
    return project.server.script


def assert_stopped(result):
    assert result.code == 3
    assert result.json["comparisons"] == []
    for fix in ("OLLAMA_CONTEXT_LENGTH", "num_ctx", "-c"):
        assert fix in result.json["stopped"]


def probes(project):
    return [call for call in project.server.calls if call.body.get("max_tokens")]


@pytest.mark.parametrize(
    ("text", "behaviour"),
    [
        (prose(20_000), {}),
        (prose(4200), {}),
        (prose(5000, "length"), {"tokenizer": "length"}),
        (prose(2500), {"window": 2048}),
        (prose(9000), {"window": 8192}),
        (prose(5000), {"window": 3500}),
        (prose(5000), {"keep": 2050}),
        (prose(5000), {"cache": "silent"}),
        (prose(5000), {"cache": "cached_tokens"}),
        ("荷物の宛先を確認する。" * 450, {}),
        ("1234567890" * 500, {}),
    ],
    ids=lambda value: str(value if isinstance(value, dict) else len(value)),
)
def test_a_truncated_prompt_stops_the_run_until_the_window_is_raised(project, text, behaviour):
    ollama = serve(project, text, **behaviour)
    assert_stopped(project.compare(*SMALL))
    ollama.window = 32768
    assert project.compare(*SMALL).row()["delta"] == 1


def test_truncation_is_found_through_litellm(project):
    serve(project, prose(5000))
    assert_stopped(project.compare(*SMALL, "--client", "litellm"))


def test_a_warm_prefix_cache_does_not_hide_truncation(project):
    serve(project, prose(5000), cache="silent")
    project.suite(1)
    project.compare(*SMALL)
    assert_stopped(project.compare(*SMALL))


def test_a_prefix_cache_that_fills_during_the_test_does_not_hide_truncation(project):
    ollama = serve(project, prose(5000), cache="silent")
    project.suite(1)

    def script(call):
        reply = ollama(call)
        if call.skilled and not probes(project):
            ollama.prompts.clear()
        return reply

    project.server.script = script
    assert_stopped(project.compare(*SMALL, "--concurrency", 1))


def test_a_judges_truncated_prompt_stops_the_run(project):
    project.suite(2, lambda n: {"assertions": ["It is polite"]})
    judge = Ollama()
    grade = {"id": 1, "evidence": "seen", "pass": True}
    judge.answer = lambda call, seen: json.dumps({"grades": [grade]})
    project.server.script = lambda call: judge(call) if call.body["model"] == "j" else prose(5000)
    result = project.compare(*SMALL, "--judge-model", "j")
    assert_stopped(result)
    assert "the judge (j)" in result.json["stopped"]


def read_a_file(project, file_tokens, **behaviour):
    """Runs trials whose question takes 300 tokens, and whose second step holds a file."""
    files = {"notes.txt": "notes.txt"}
    project.write("notes.txt", prose(file_tokens))
    project.suite(2, lambda n: {"input": prose(300) + str(n), "files": list(files)}, workspace=True)
    project.skill(rule=f"Follow the {MARK}.", more=prose(2000))
    ollama = project.server.script = Ollama(**behaviour)
    ollama.answer = lambda call, seen: (
        "yes" if call.results else calls("read_file", path="notes.txt")
    )
    return project.compare(*SMALL, "--no-sandbox")


@pytest.mark.parametrize(
    ("file_tokens", "behaviour"),
    [(2500, {}), (1900, {}), (1900, {"cache": "silent"}), (2500, {"drop_messages": False})],
)
def test_a_file_that_takes_a_later_step_past_the_window_stops_the_run(
    project, file_tokens, behaviour
):
    assert_stopped(read_a_file(project, file_tokens, **behaviour))


def test_a_later_step_that_nearly_fills_the_window_is_accepted(project):
    assert read_a_file(project, 1500).code == 0


@pytest.mark.parametrize(
    "text",
    [
        prose(3900),
        ("Step" + " " * 200 + "\n") * 300,
        ("-" * 79 + "\n") * 400,
        "荷物の宛先を確認する。" * 300,
        "def route(parcel_id):\n        return ROUTES[parcel_id % 7]\n" * 150,
    ],
    ids=["prose", "spaces", "rules", "japanese", "code"],
)
def test_a_prompt_that_fits_takes_no_extra_request(project, text):
    serve(project, text)
    assert project.compare(*SMALL).row()["delta"] == 1
    assert probes(project) == []


@pytest.mark.parametrize(
    ("cache", "extra"), [("silent", 1), ("cached_tokens", 0), ("cache_read_input_tokens", 0)]
)
def test_a_count_without_the_cached_tokens_is_accepted(project, cache, extra):
    serve(project, prose(5500), window=32768, cache=cache)
    result = project.compare(*SMALL)
    assert result.row()["delta"] == 1
    assert len(probes(project)) == extra
    assert result.json["calls"]["made"] == len(project.server.calls)


def report_count(project, count):
    """Makes the server read every prompt whole, and report this count for it."""

    def script(call):
        reply = openai_reply(call, Answer("yes" if call.skilled else "no"))
        return reply | {"usage": {"prompt_tokens": count, "completion_tokens": 1}}

    project.server.script = script


@pytest.mark.parametrize("count", [0, 20, 1000, 4096])
def test_a_constant_count_is_accepted_and_cached(project, count):
    serve(project, prose(5000))
    report_count(project, count)
    assert project.compare(*SMALL).row()["delta"] == 1
    assert len(probes(project)) <= 3
    assert project.compare(*SMALL, "--offline").row()["delta"] == 1


def cache_untested(project, count, text):
    """Leaves the skill's replies as a version with no test for truncation would have."""
    project.compare(*SMALL, "--out", "run")
    store = open_store(default_folder() / "calls")
    for trial in project.trials("run"):
        if trial["arm"] == "skill":
            (key,) = trial["keys"]
            reply = json.loads(store.text(key))
            reply["text"] = text
            reply["usage"]["input_tokens"] = count
            store.set_text(key, json.dumps(reply))
    store.close()
    project.server.calls.clear()


@pytest.mark.parametrize("count", [4096, 4095, 2050, 3000])
def test_a_truncated_reply_in_the_cache_is_asked_again(project, count):
    serve(project, prose(5500), window=32768)
    cache_untested(project, count, "no")
    assert project.compare(*SMALL).row()["delta"] == 1
    assert len(project.server.calls) == 8


def test_a_truncated_reply_in_the_cache_stops_an_offline_run(project):
    serve(project, prose(5500), window=32768)
    cache_untested(project, 4096, "no")
    assert_stopped(project.compare(*SMALL, "--offline"))


@pytest.mark.parametrize("count", [None, 3, 20, 1000, 1500, 5500])
def test_a_sound_reply_in_the_cache_needs_no_call(project, count):
    serve(project, prose(5500), window=32768)
    cache_untested(project, count, "yes")
    assert project.compare(*SMALL).row()["delta"] == 1
    assert project.server.calls == []
