"""Install BFCL apart from skilleval: it declares 32 heavy dependencies, and needs one of them."""

import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from skilleval.cache.store import default_folder
from skilleval.core.errors import InputError
from skilleval.core.text import shorten

RELEASE = "2026.3.23"
# Each category holds a variant of the same scenarios, and is given a stratum here.
CATEGORIES = {
    "base": "typical",
    "long_context": "edge",
    "miss_func": "adversarial",
    "miss_param": "adversarial",
}
SCENARIOS = 200
_ERROR_LENGTH = 300
_PINS = f"""\
bfcl-eval=={RELEASE} --hash=sha256:3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a
mpmath==1.3.0 --hash=sha256:a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
"""


def folder() -> Path:
    return default_folder().resolve() / f"bfcl-{RELEASE}"


def is_installed() -> bool:
    return (folder() / "bfcl_eval").is_dir()


def install() -> None:
    if is_installed():
        return
    installer = _installer()
    folder().parent.mkdir(parents=True, exist_ok=True)
    # It is moved into place whole, so that an interrupted install leaves nothing.
    with tempfile.TemporaryDirectory(dir=folder().parent) as scratch:
        pins = Path(scratch, "pins.txt")
        pins.write_text(_PINS, encoding="utf-8")
        site = Path(scratch, "site")
        flags = ["--quiet", "--no-deps", "--require-hashes", "--target", str(site), "-r", str(pins)]
        done = subprocess.run([*installer, *flags], capture_output=True, check=False)
        if done.returncode:
            errors = done.stderr.decode(errors="replace")
            cause = shorten(errors[-_ERROR_LENGTH:], _ERROR_LENGTH)
            raise InputError(f"bfcl-eval could not be installed: {cause} Check your connection.")
        if not is_installed():
            site.replace(folder())


def _installer() -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    uv = shutil.which("uv")
    if uv is None:
        raise InputError("Installing BFCL needs pip beside skilleval, or uv on the PATH.")
    return [uv, "pip", "install", "--python", sys.executable]


def suite_text() -> str:
    """Return a suite of all BFCL's tasks, in which the variants of a scenario form one group."""
    lines = ["format: 1", "name: bfcl-multi-turn", "version: 1", "environment: bfcl", "cases:"]
    for category, stratum in CATEGORIES.items():
        for scenario in range(SCENARIOS):
            name = f"{category}_{scenario}"
            keys = f"id: {name}, input: multi_turn_{name}, stratum: {stratum}, group: {scenario}"
            lines.append(f"  - {{{keys}}}")
    return "\n".join(lines) + "\n"
