"""What `setup` asks of a benchmark's module, and what it gets back."""

from pathlib import Path

from msgspec import Struct


class SetupRequest(Struct, frozen=True):
    # The local copy of the data. None asks for a download.
    data: Path | None
    # Where the suite will be written.
    out: Path
    # Which of ALFWorld's games the suite gets. None means the unseen ones.
    games: str | None = None


class Installed(Struct, frozen=True):
    title: str
    folder: Path
    suite_text: str
    licence: str
    credit: str
    # Sentences for the user, such as which tasks were left out, and why.
    notes: tuple[str, ...] = ()
