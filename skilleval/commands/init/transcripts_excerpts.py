"""Turn the chosen moments into excerpts, which are all of a log that a model is ever sent."""

from collections.abc import Sequence

from msgspec import Struct

from skilleval.commands.init.transcripts_choice import Moment
from skilleval.commands.init.transcripts_secrets import BLANK, Secrets
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.text import visible
from skilleval.core.values import digest

# A longer text loses its middle. These are in characters.
_LONGEST_REQUEST = 4000
_LONGEST_OTHER_TEXT = 800
# Of a pasted file, only so much is searched for secrets. What lies between is never sent.
_LONGEST_SEARCHED = 100_000


class Excerpts(Struct, frozen=True):
    # These have no secrets, and are cut to length.
    moments: list[Moment]
    # These count the moments that were left out.
    repeats: int
    beyond_the_number: int

    @property
    def blanks(self) -> int:
        return sum(text.count(BLANK) for moment in self.moments for text in moment.texts)


def group_of(excerpt: Moment) -> str:
    """Name the conversation in its case, so that a later draft does not use it again."""
    return f"log-{digest([excerpt.earlier, excerpt.request])[:8]}"


def excerpts_of(
    moments: Sequence[Moment], most: int, existing: Sequence[Case], secrets: Secrets
) -> Excerpts:
    """Take the first moments that neither repeat each other nor have a case already."""
    # A password that one conversation gives away may stand unmarked in another.
    for moment in moments:
        secrets.learn(map(_searched_part, moment.texts))
    groups = {case.group for case in existing}
    inputs = {case.input for case in existing}
    taken: list[Moment] = []
    repeats = 0
    for moment in moments:
        if len(taken) == most:
            break
        excerpt = _excerpt(moment, secrets)
        if group_of(excerpt) in groups or excerpt.request in inputs:
            repeats += 1
        else:
            groups.add(group_of(excerpt))
            taken.append(excerpt)
    return Excerpts(taken, repeats, len(moments) - len(taken) - repeats)


def _excerpt(moment: Moment, secrets: Secrets) -> Moment:
    def cleaned(text: str, longest: int = _LONGEST_OTHER_TEXT) -> str:
        # The secrets go first, since half of one would no longer be recognised.
        without_secrets = secrets.removed_from(_searched_part(text))
        # Control characters are spelled out now, so that the model gets what a terminal shows.
        return _cut(visible(without_secrets), longest)

    return replace(
        moment,
        earlier=tuple((speaker, cleaned(text)) for speaker, text in moment.earlier),
        request=cleaned(moment.request, _LONGEST_REQUEST),
        correction=cleaned(moment.correction),
    )


def _searched_part(text: str) -> str:
    return _cut(text, _LONGEST_SEARCHED)


def _cut(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]}\n[the middle is left out]\n{text[-half:]}"
