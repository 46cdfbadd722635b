"""Write a starter skill and suite, or draft a suite for a skill."""

from pathlib import Path
from typing import Any

from skilleval.commands.init.starter import write_starter
from skilleval.core.options import check_range
from skilleval.core.settings import Settings
from skilleval.experiment.entry import entry, open_context


@entry
def init(
    folder: str | Path = ".",
    settings: Settings | None = None,
    *,
    draft: str | Path | None = None,
    cases: int = 40,
    extend: bool = False,
) -> dict[str, Any]:
    """Return the `files` that were written, and for a draft, the number of `cases` in it."""
    check_range("--cases", cases, 1, 1000)
    if draft is None:
        return {"files": [str(path) for path in write_starter(Path(folder))]}
    from skilleval.commands.init.draft import draft_suite

    context = open_context(settings or Settings())
    path, written = draft_suite(context, Path(draft), cases, Path(folder), extend)
    return {"files": [str(path)], "cases": written}
