"""Put the difference between two versions of a skill into words and tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from skilleval.analysis.difference import Difference
from skilleval.analysis.flips import Flip
from skilleval.analysis.measurement import Parts
from skilleval.analysis.report import Comparison
from skilleval.core.text import count, listing, points, shorten
from skilleval.render.blocks import TONES, Answer, Block, Bullets, Note, Tone
from skilleval.render.figures import percent

_FLIPS_SHOWN = 4
_MOST_FLIPS = 50
_LONGEST_CHECK = 110
_FIRMNESS = {"clear": "clear", "likely": "likely real", "may be luck": "may be luck"}


def when(started: float) -> str:
    """Write a moment in the reader's own time zone."""
    try:
        return f"{datetime.fromtimestamp(started).astimezone():%Y-%m-%d %H:%M}"
    except (OverflowError, OSError, ValueError):
        return "an unknown time"


def what_happened(found: Difference, margin: float, noun: str = "skill") -> tuple[str, Tone]:
    """Say how the score moved between two comparable runs, and which claim that supports."""
    row = found.overall
    assert row is not None
    scores = f"from {percent(row.baseline_score)} to {percent(row.arm_score)}"
    if found.case_changes.names:
        scores += f" on the {count(found.shared_cases, 'case')} that the runs share"
    if not found.skill_changed:
        return f"The {noun} is the same. The score went {scores}. {_without_an_edit(row)}", "plain"
    verb = {"better": "rose", "worse": "fell"}.get(row.firmest, "went")
    return f"The score {verb} {scores}. {claim(row, margin)}", TONES[row.firmest]


def claim(row: Comparison, margin: float) -> str:
    """Say whether a difference is real, in general or on these cases only."""
    size = f"{points(row.delta, sign=False)} points"
    if row.firmest in ("better", "worse"):
        change = f"That {'gain' if row.firmest == 'better' else 'drop'} of {size}"
        if row.is_clear_only_here:
            return f"{change} is unlikely to be luck on these cases. On others it is not settled."
        return f"{change} is unlikely to be luck, and should hold on other cases like these."
    if row.firmest == "equivalent":
        scope = "on these cases" if row.is_clear_only_here else "also on other cases like these"
        return f"The two versions are within {points(margin, sign=False)} points, {scope}."
    if row.held_back_by == "unscored":
        return "That is not settled, because some trials were unscored or cut off."
    if row.delta == 0:
        return "No change is shown, though these cases could miss a small one."
    return f"No change is shown: a difference of {size} may be luck."


def _without_an_edit(row: Comparison) -> str:
    if row.firmest in ("better", "worse"):
        return "Luck seldom moves it so far, so the model or the judge may have changed."
    return "Any difference is luck." if row.delta else "Nothing changed."


def parts_in_words(parts: Parts, noun: str = "") -> str:
    """Write "edited a and b; added c". With a `noun`, each list is counted too."""
    clauses = []
    for verb, names in (
        ("edited", parts.edited),
        ("added", parts.added),
        ("removed", parts.removed),
    ):
        if names and noun:
            clauses.append(f"{verb} {count(len(names), noun)} ({listing(names)})")
        elif names:
            clauses.append(f"{verb} {listing(names)}")
    return "; ".join(clauses)


def flipped_checks(flips: Sequence[Flip], row: Comparison, full: bool) -> Iterator[Block]:
    """List the checks that broke and those that were fixed, each with how firm that is."""
    for status in ("broken", "fixed"):
        chosen = [flip for flip in flips if flip.status == status]
        if not chosen:
            continue
        heading = f"{status.title()} checks:" if _is_firm(chosen) else f"Perhaps {status}:"
        yield Answer(heading, f"{_tally(chosen)}.")
        shown = chosen[:_MOST_FLIPS] if full else _worth_showing(chosen, row)
        if shown:
            yield Bullets([_flip_in_words(flip, full) for flip in shown])
        if full and len(shown) < len(chosen):
            yield Note(f"These are the firmest {len(shown)}. The JSON has them all.")


def _is_firm(flips: Sequence[Flip]) -> bool:
    return flips[0].firmness != "may be luck"


def _tally(flips: Sequence[Flip]) -> str:
    if not _is_firm(flips):
        return f"{count(len(flips), 'check')} flipped, which may be luck"
    totals = Counter(flip.firmness for flip in flips)
    parts = [f"{totals[each]:,} {_FIRMNESS[each]}" for each in ("clear", "likely") if totals[each]]
    if unsure := totals["may be luck"]:
        parts.append(f"{unsure:,} more that may be luck")
    return listing(parts)


def _worth_showing(flips: Sequence[Flip], row: Comparison) -> Sequence[Flip]:
    """Choose the firmest. Against a clear change, a short page only counts what may be luck."""
    opposite = "better" if flips[0].status == "broken" else "worse"
    if row.firmest == opposite:
        flips = [flip for flip in flips if flip.firmness != "may be luck"]
    return flips[:_FLIPS_SHOWN]


def _flip_in_words(flip: Flip, full: bool) -> str:
    check = flip.check if full else shorten(flip.check, _LONGEST_CHECK)
    before = "{} of {}".format(*flip.before)
    after = "{} of {}".format(*flip.after)
    case = flip.case_name or flip.case
    return f'Case {case}, "{check}": passed {before}, then {after} ({_FIRMNESS[flip.firmness]})'
