"""Where files are read from."""

from pathlib import Path


class Disk:
    def read(self, path: Path, most: int) -> bytes:
        with path.open("rb") as file:
            return file.read(most)
