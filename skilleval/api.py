"""The commands as functions. Each returns what its command prints with --json."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.cache.codec import encode
from skilleval.core.observer import Observer
from skilleval.core.settings import Settings
from skilleval.runs.runner import Lab
from skilleval.studies import check as checking
from skilleval.studies import compare as comparing
from skilleval.studies import demo as demoing
from skilleval.studies.arms import DEFAULT_ARMS
from skilleval.studies.subject import load_subject


def _plain(record: Any) -> dict[str, Any]:
    return dict(json.loads(encode(record)))


def compare(
    skill: str | Path,
    suite: str | Path,
    settings: Settings,
    *,
    arms: Sequence[str] = DEFAULT_ARMS,
    confirm: bool = False,
) -> dict[str, Any]:
    """Compare a skill with its baselines. An incomplete run returns too, with `complete` false."""
    subject = load_subject(Path(skill), Path(suite))
    return _plain(comparing.compare(Lab(settings, Observer()), subject, arms, confirm))


def demo(settings: Settings | None = None) -> dict[str, Any]:
    """Compare the bundled invoice skill, by default on the embedded model."""
    settings = settings or Settings(**demoing.DEFAULTS)
    lab = Lab(settings, Observer())
    return _plain(comparing.compare(lab, demoing.demo_subject(settings.seed)))


def check(*paths: str | Path) -> dict[str, Any]:
    """Validate skills and suites. What is wrong in a file is returned, not raised."""
    return _plain({"files": checking.check([Path(path) for path in paths])})
