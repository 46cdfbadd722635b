"""Read prices and context sizes from the table that litellm ships, without importing it."""

import json
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import MsgspecError, Raw, Struct, field
from msgspec.json import decode

from skilleval.core.attachments import Kind
from skilleval.core.model_spec import Prices

# For other providers, the table often leaves out that a model has vision.
_LISTED_IN_FULL = ("openai", "anthropic", "deepseek")


class Facts(Struct, frozen=True):
    known: dict[str, Any] = field(default_factory=dict)

    @property
    def context(self) -> int | None:
        return int(self.known.get("max_input_tokens") or 0) or None

    @property
    def prices(self) -> Prices | None:
        """Return the list prices. Some unpriced models stand at 0, which does not mean free."""
        input_price = self.known.get("input_cost_per_token") or 0
        output_price = self.known.get("output_cost_per_token") or 0
        if not (input_price or output_price):
            return None
        return 1e6 * input_price, 1e6 * output_price

    @property
    def is_plain(self) -> bool:
        """Tell whether it takes a chat request as it stands. For others, litellm rewrites it."""
        return self.known.get("mode", "chat") == "chat" and not self.known.get("supports_reasoning")

    def reads(self, kind: Kind) -> bool | None:
        """Tell whether it takes images or PDFs, or return None where the table leaves that open."""
        has_vision: bool | None = self.known.get("supports_vision")
        if has_vision is None and self.known.get("litellm_provider") in _LISTED_IN_FULL:
            has_vision = False
        if kind == "image":
            return has_vision
        takes_pdfs: bool | None = self.known.get("supports_pdf_input")
        # The table is silent on PDFs for most models with vision, though many of those take them.
        if takes_pdfs is None and has_vision is False:
            return False
        return takes_pdfs

    def saving(self, read: int, written: int) -> float:
        """Return the dollars that the provider's prompt cache saved. Writing may cost extra."""
        usual = self.known.get("input_cost_per_token") or 0
        to_read = self.known.get("cache_read_input_token_cost") or usual
        to_write = self.known.get("cache_creation_input_token_cost") or usual
        return float(read * (usual - to_read) + written * (usual - to_write))


def litellm_folder() -> Path:
    spec = find_spec("litellm")
    return Path(spec.origin if spec and spec.origin else "").parent


@cache
def _table() -> dict[str, Raw]:
    with suppress(OSError, MsgspecError):
        data = (litellm_folder() / "model_prices_and_context_window_backup.json").read_bytes()
        return decode(data, type=dict[str, Raw])
    return {}


@cache
def facts_of(model: str) -> Facts:
    provider, _, name = model.partition("/")
    entry = _table().get(model) or _table().get(name)
    known = json.loads(bytes(entry)) if entry else {}
    # Another provider's model of the same name may have other prices.
    is_this_model = model in _table() or str(known.get("litellm_provider")).startswith(provider)
    return Facts(known if is_this_model else {})
