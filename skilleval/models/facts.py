"""Prices and context sizes, from the table that litellm ships, read without importing litellm."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec


@dataclass(frozen=True)
class Facts:
    known: dict[str, Any] = field(default_factory=dict)

    @property
    def context(self) -> int | None:
        return int(self.known.get("max_input_tokens") or 0) or None

    @property
    def prices(self) -> tuple[float, float] | None:
        """For a million tokens. Some unpriced models stand at 0, which is not free."""
        given, taken = (
            self.known.get(f"{side}_cost_per_token") or 0 for side in ("input", "output")
        )
        return (1e6 * given, 1e6 * taken) if given or taken else None

    @property
    def is_plain(self) -> bool:
        """Whether it takes a chat request as it stands. For others, litellm rewrites it."""
        return self.known.get("mode", "chat") == "chat" and not self.known.get("supports_reasoning")

    def saving(self, read: int, written: int) -> float:
        """By the provider's prompt cache, in dollars. Writing to it may cost extra."""
        usual = self.known.get("input_cost_per_token") or 0
        return float(
            read * (usual - (self.known.get("cache_read_input_token_cost") or usual))
            + written * (usual - (self.known.get("cache_creation_input_token_cost") or usual))
        )


def litellm_folder() -> Path:
    spec = find_spec("litellm")
    return Path(spec.origin if spec and spec.origin else "").parent


@cache
def _table() -> dict[str, msgspec.Raw]:
    with suppress(OSError, msgspec.MsgspecError):
        data = (litellm_folder() / "model_prices_and_context_window_backup.json").read_bytes()
        return msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    return {}


def facts_of(model: str) -> Facts:
    provider, _, name = model.partition("/")
    entry = _table().get(model) or _table().get(name)
    known = json.loads(bytes(entry)) if entry else {}
    ours = model in _table() or str(known.get("litellm_provider")).startswith(provider)
    return Facts(known if ours else {})
