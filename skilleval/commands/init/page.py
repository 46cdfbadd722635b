"""Say what `init` wrote, and what to do next."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.core.text import count


def lines(result: Mapping[str, Any], cases_wanted: int) -> Iterator[str]:
    if "cases" not in result:
        files = shlex.join(result["files"])
        yield f"Wrote {files}. Run them as they are, then make them your own:"
        yield f"  skilleval compare {files} --model local"
        return
    written = result["cases"]
    if written < cases_wanted:
        yield f"The model repeated itself, so there are {written} cases and not {cases_wanted}."
    yield f"Wrote {count(written, 'model-written case')} to {result['files'][0]}."
    yield "Review each: mend or delete it, and remove its `drafted` mark."
