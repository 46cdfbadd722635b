"""Download and convert an embedded model, once. An interruption leaves nothing half done."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from skilleval.cache.store import default_folder
from skilleval.core.errors import RunStopped
from skilleval.core.text import shorten
from skilleval.models.local.catalog import RUNTIME, Checkpoint


def install(checkpoint: Checkpoint, say: Callable[[str], None]) -> Path:
    """Return the folder of the converted model. It exists only once it is whole."""
    models = Path(os.environ.get("SKILLEVAL_MODELS") or default_folder() / "models")
    folder = models / f"{checkpoint.name}-{checkpoint.revision[:7]}-{RUNTIME}"
    if folder.is_dir():
        return folder
    models.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say(f"Waiting for another skilleval that is setting up {checkpoint.name}.")
        lock.acquire()
    try:
        if not folder.is_dir():
            _build(checkpoint, folder, say)
    finally:
        lock.release()
    return folder


def _build(checkpoint: Checkpoint, folder: Path, say: Callable[[str], None]) -> None:
    from skilleval.models.local.convert import convert

    downloads = Path(f"{folder}.download")
    staged = Path(f"{folder}.part")
    say(f"Downloading {checkpoint.name} ({checkpoint.megabytes} MB, once) to {folder.parent}")
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        _download(checkpoint, name, downloads)
    weights = downloads / "model.safetensors"
    with weights.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != checkpoint.weights_sha256:
        shutil.rmtree(downloads)
        raise RunStopped(f"The download of {checkpoint.name} was damaged. Run the command again.")

    say("Converting it to 8 bits (once, under a minute).")
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    config = json.loads((downloads / "config.json").read_bytes())
    convert(weights, config, staged / "model.onnx")
    shutil.copy(downloads / "tokenizer.json", staged)
    staged.rename(folder)
    shutil.rmtree(downloads, ignore_errors=True)


def _download(checkpoint: Checkpoint, name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(
            checkpoint.repository, name, revision=checkpoint.revision, local_dir=folder, token=False
        )
    except Exception as error:  # Its HTTP client's errors share no base with its own.
        raise RunStopped(
            f"Could not download {name} of {checkpoint.repository}: {shorten(str(error), 200)} "
            "Check the connection and the free space, or set HF_ENDPOINT to a mirror, and run "
            "the command again."
        ) from error
