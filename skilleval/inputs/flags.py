"""The shared flags as they were typed. This module is light, so that --help starts quickly."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.settings import Settings


class Flags(Struct, frozen=True):
    """Holds only the flags that were typed, so that skilleval.toml can fill in the rest."""

    given: Mapping[str, Any]

    def settings(self) -> Settings:
        from skilleval.inputs.config import load_defaults, settings_from

        return settings_from(load_defaults(Path.cwd()), self.given)
