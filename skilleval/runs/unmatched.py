"""Find a trial's calls that no mocked response matched, whichever agent made them."""

from collections.abc import Mapping, Sequence
from typing import Any

from skilleval.core.mocks import MockTool
from skilleval.core.patterns import PatternTooSlow
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Transcript, Trial
from skilleval.core.values import as_text
from skilleval.scoring.calls import arguments_of, calls_made

_LENGTH_KEPT = 100


def with_unmatched_calls(trial: Trial, transcript: Transcript, mocks: Sequence[MockTool]) -> Trial:
    """Record each such call as its tool's name and its arguments."""
    if not mocks:
        return trial
    by_name = {mock.name: mock for mock in mocks}
    unmatched = []
    is_matched = True
    for call in calls_made(transcript):
        if call.name not in by_name:
            continue
        arguments = arguments_of(call)
        is_matched = _has_response(by_name[call.name], arguments)
        if not is_matched:
            label = f"{call.name} {as_text(arguments)}"
            unmatched.append(encodable(shorten(label, _LENGTH_KEPT)))
    return replace(trial, unmatched=tuple(unmatched), ended_unmatched=not is_matched)


def _has_response(mock: MockTool, arguments: Mapping[str, Any]) -> bool:
    try:
        return mock.first_match(arguments) is not None
    except PatternTooSlow:
        return False
