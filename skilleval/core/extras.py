"""Say how to get one of skilleval's optional extras."""

from importlib.util import find_spec


def has_local_extra() -> bool:
    """Tell whether the embedded models can run, without importing their libraries."""
    return all(map(find_spec, ("onnx", "onnxruntime", "tokenizers", "huggingface_hub")))


def needs_extra(what: str, extra: str) -> str:
    """Return advice that holds for pipx and uv too, where a plain `pip install` would miss."""
    return (
        f"{what} needs the `{extra}` extra. Install skilleval again as you did before, with "
        f'[{extra}] after its path or name, as in: pipx install --force ".[{extra}]"'
    )
