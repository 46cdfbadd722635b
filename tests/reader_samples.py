"""Writes out the small projects of data/reader_samples.yaml, of which each reader has one."""

from pathlib import Path

import yaml

SAMPLES = yaml.load(
    (Path(__file__).parent / "data/reader_samples.yaml").read_text(encoding="utf-8"),
    getattr(yaml, "CSafeLoader", yaml.SafeLoader),
)


def files_of(name):
    return {path: text for path, text in SAMPLES[name].items() if text is not None}


def write_sample(name, folder):
    """Writes a project into a folder, and returns the path that a user would name."""
    for path, text in files_of(name).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return folder / next(iter(SAMPLES[name]))
