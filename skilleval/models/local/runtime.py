"""Generate text from a converted model, one call at a time."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from skilleval.core.calls import Message

_CHUNK = 512
# Attention state is kept for the starts of prompts. A token takes 80 kB on the larger model.
_KEPT_TOKENS = 12_000
# The state after an input of more tokens than this is worth keeping too.
_LONG_INPUT = 500
_TOP_K = 50

Floats = NDArray[np.float32]


class Runtime:
    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        past = [put for put in self._session.get_inputs() if put.name.startswith("past.")]
        self._states = len(past)
        self._heads = past[0].shape[1]
        self._head_size = past[0].shape[3]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._start = self._tokenizer.encode("<|im_start|>").ids
        self._end = self._tokenizer.encode("<|im_end|>").ids
        # A turn marker typed in a case is text, not the start of a turn.
        self._tokenizer.encode_special_tokens = True
        self._kept: OrderedDict[tuple[int, ...], Floats] = OrderedDict()

    def prompt(self, messages: Sequence[Message]) -> tuple[list[int], list[int]]:
        """Return the tokens of the system turn, and of the rest.

        The model's own template invents a system turn where there is none. We do not: only the
        bare arm would get it.
        """
        system: list[int] = []
        rest: list[int] = []
        for message in messages:
            body = self._encode(f"{message.role}\n{message.content}")
            turn = self._start + body + self._end + self._encode("\n")
            if message.role == "system":
                system += turn
            else:
                rest += turn
        return system, rest + self._start + self._encode("assistant\n")

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def generate(
        self,
        system: list[int],
        rest: list[int],
        *,
        most: int,
        temperature: float,
        seed: int,
        cancelled: threading.Event,
    ) -> tuple[list[int], bool]:
        """Return the new tokens, and whether the model ended its turn by itself."""
        length = len(system) + len(rest)
        state = np.zeros((self._states, 1, self._heads, length + most, self._head_size), np.float32)
        binding = self._session.io_binding()
        for n, buffer in enumerate(state):
            shared = onnxruntime.OrtValue.ortvalue_from_numpy(buffer)
            binding.bind_ortvalue_input(f"past.{n}", shared)
            binding.bind_ortvalue_output(f"present.{n}", shared)
        logits = np.zeros((1, 1, self._tokenizer.get_vocab_size()), np.float32)
        binding.bind_ortvalue_output("logits", onnxruntime.OrtValue.ortvalue_from_numpy(logits))

        def feed(tokens: list[int], position: int) -> None:
            for start in range(0, len(tokens), _CHUNK):
                if cancelled.is_set():
                    raise InterruptedError
                chunk = tokens[start : start + _CHUNK]
                end = position + start + len(chunk)
                binding.bind_cpu_input("tokens", np.array([chunk], np.int64))
                binding.bind_cpu_input("last_position", np.array([end - 1], np.int32))
                binding.bind_cpu_input("length", np.array(end, np.int32))
                self._session.run_with_iobinding(binding)

        self._prefill(system, rest, state, feed)
        random = np.random.default_rng(seed)
        new: list[int] = []
        while len(new) < most:
            token = _sample(logits[0, 0], temperature, random)
            if token in self._end:
                return new, True
            feed([token], length + len(new))
            new.append(token)
        return new, False

    def _prefill(
        self,
        system: list[int],
        rest: list[int],
        state: Floats,
        feed: Callable[[list[int], int], None],
    ) -> None:
        """Fill in the prompt's attention state, from the longest start of it that was kept.

        A prompt is always fed in the same parts, so a kept state equals a computed one.
        """
        whole = tuple(system + rest)
        ends = self._parts(system, rest)
        kept_ends = [end for end in ends[:-1] if whole[:end] in self._kept]
        start = max(kept_ends, default=0)
        # The system turn counts as used too, so that it is not the next to be dropped.
        for end in (len(system), start):
            if whole[:end] in self._kept:
                self._kept.move_to_end(whole[:end])
                state[:, :, :, :end] = self._kept[whole[:end]]
        for end in ends:
            if end <= start:
                continue
            feed(list(whole[start:end]), start)
            start = end
            if end == len(system):
                self._keep(tuple(system), state[:, :, :, :end].copy())
        is_later_step = len(ends) > 2
        if is_later_step:
            # This step's state takes the place of the last one's.
            self._kept.pop(whole[: ends[-2]], None)
        if is_later_step or len(rest) > _LONG_INPUT:
            self._keep(whole, state[:, :, :, : len(whole)].copy())

    def _parts(self, system: list[int], rest: list[int]) -> list[int]:
        """Return where the system turn ends, and where each of the assistant's turns begins."""
        cue = self._start + self._encode("assistant\n")
        ends = [n for n in range(len(cue), len(rest)) if rest[n - len(cue) : n] == cue]
        return [len(system) + end for end in (0, *ends, len(rest))]

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def _keep(self, key: tuple[int, ...], state: Floats) -> None:
        self._kept[key] = state
        while sum(map(len, self._kept)) > _KEPT_TOKENS:
            self._kept.popitem(last=False)


def _sample(logits: Floats, temperature: float, random: np.random.Generator) -> int:
    if temperature == 0:
        return int(logits.argmax())
    best = np.sort(np.argpartition(logits, -_TOP_K)[-_TOP_K:])
    weights = np.exp((logits[best].astype(np.float64) - logits.max()) / temperature)
    return int(random.choice(best, p=weights / weights.sum()))
