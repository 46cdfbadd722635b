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
# Each holds a variant of the same 200 scenarios.
CATEGORIES = {
    "base": "typical",
    "long_context": "edge",
    "miss_func": "adversarial",
    "miss_param": "adversarial",
}
SCENARIOS = 200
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
    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    elif uv := shutil.which("uv"):
        installer = [uv, "pip", "install", "--python", sys.executable]
    else:
        raise InputError("This takes pip in skilleval's environment, or uv on the PATH.")
    folder().parent.mkdir(parents=True, exist_ok=True)
    # Moved into place whole, so that an interrupted one leaves nothing.
    with tempfile.TemporaryDirectory(dir=folder().parent) as name:
        (pins := Path(name, "pins.txt")).write_text(_PINS, encoding="utf-8")
        flags = ["--quiet", "--no-deps", "--require-hashes", "--target", f"{name}/site", "-r", pins]
        done = subprocess.run([*installer, *map(str, flags)], capture_output=True, check=False)
        if done.returncode:
            said = shorten(done.stderr.decode(errors="replace")[-300:], 300)
            raise InputError(f"bfcl-eval could not be installed: {said} Check your connection.")
        if not is_installed():
            Path(name, "site").replace(folder())


def suite_text() -> str:
    """References to all its tasks. The variants of one scenario count as one case."""
    head = "format: 1\nname: bfcl-multi-turn\nversion: 1\nenvironment: bfcl\ncases:\n"
    return head + "".join(
        f"  - {{id: {kind}_{n}, input: multi_turn_{kind}_{n}, stratum: {stratum}, group: {n}}}\n"
        for kind, stratum in CATEGORIES.items()
        for n in range(SCENARIOS)
    )
